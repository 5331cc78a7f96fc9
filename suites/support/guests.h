// What the suites that boot guests share.
#pragma once

#include "harness/guest/kernel_image.h"
#include "harness/guest/qemu.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {

// Why `guest` cannot be booted here, if it cannot.
inline std::optional<std::string> why_no_guest(const Guest& guest = {}) {
  if (!find_program("busybox")) return "busybox is not installed";
  try {
    require_qemu(guest);
    kernel_image(guest);
  } catch (const Unavailable& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace perfrig::harness

#define SKIP_WITHOUT_GUEST(...) \
  if (const auto why = ::perfrig::harness::why_no_guest(__VA_ARGS__)) GTEST_SKIP() << *why
