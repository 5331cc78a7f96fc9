#include "harness/snapshots/limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "perfrig/support/error.h"

namespace perfrig::harness {

void SnapshotBudget::spend(std::size_t entries, std::size_t bytes_each) {
  entries_ += entries;
  if (entries_ > kMostEntries) {
    throw InputError(fmt::format("more files than the limit of {}", kMostEntries));
  }
  bytes_ += entries * std::min(bytes_each, kMostBytes + 1);
  if (bytes_ > kMostBytes) {
    throw InputError(fmt::format("unpacks to more than the limit of {} MiB; give only its sys/",
                                 kMostBytes / kMebibyte));
  }
}

}  // namespace perfrig::harness
