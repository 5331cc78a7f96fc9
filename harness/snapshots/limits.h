// How large a snapshot may be. Linux's largest machine, of 8,192 CPUs, fits with every mask.
#pragma once

#include <cstddef>

#include "perfrig/support/file.h"

namespace perfrig::harness {

// Counts what a snapshot unpacks to, and throws InputError once that is too much.
class SnapshotBudget {
 public:
  static constexpr std::size_t kMostEntries = 1'000'000;
  static constexpr std::size_t kMostBytes = 512 * kMebibyte;
  // Of a text snapshot, before its sections are expanded.
  static constexpr std::size_t kMostTextBytes = 64 * kMebibyte;

  void spend(std::size_t entries, std::size_t bytes_each);

 private:
  std::size_t entries_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace perfrig::harness
