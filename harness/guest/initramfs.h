// Packs a job into the only file system that its guest has.
#pragma once

#include <cstddef>

#include "harness/guest/guest.h"
#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

inline constexpr std::size_t kLargestInitramfsMib = 512;
inline constexpr std::size_t kMostInitramfsFiles = 20'000;

struct Initramfs {
  // A file without a name, so that nothing can leave it behind.
  Descriptor file;
  std::size_t size = 0;
};

// Throws InputError for a program or file that is missing, and past either limit above.
Initramfs build_initramfs(const GuestJob& job);

}  // namespace perfrig::harness
