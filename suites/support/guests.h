// What the suites that boot guests share.
#pragma once

#include <iostream>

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

// For a step that is a GoogleTest program: it ran some tests, and none failed or was skipped.
inline void expect_all_passed(std::size_t /*step*/, const StepResult& result) {
  std::cout << result.out << result.err << std::flush;
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(result.out.find("[       OK ]") != std::string::npos) << "no test passed";
  EXPECT_TRUE(result.out.find("[  SKIPPED ]") == std::string::npos) << "a test was skipped";
}

}  // namespace perfrig::harness

#define SKIP_WITHOUT_GUEST(...) \
  if (const auto why = ::perfrig::harness::why_no_guest(__VA_ARGS__)) GTEST_SKIP() << *why
