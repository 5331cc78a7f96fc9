// What the suites share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/process.h"

namespace perfrig::harness {

// A path in the source tree, such as "fixtures/machines".
std::string source_path(const std::string& relative);

// A path in the folder of public data that PERFRIG_TEST_DATA names, if it is there.
std::optional<std::string> test_data(const std::string& relative);

// How long CTest lets a test of this build run, unless it is a nightly one.
std::chrono::seconds test_limit();

// The perfrig program of this build.
std::string perfrig_program();
Finished run_perfrig(std::vector<std::string> arguments);

// Why this process cannot count CPU-wide on `cpus` CPUs, if it cannot.
std::optional<std::string> why_not_cpu_wide(std::size_t cpus);

// The message of the `Exception` that `action` throws; "nothing was thrown" if it throws none.
template <typename Exception, typename Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace perfrig::harness

#define SKIP_WITHOUT_TEST_DATA(relative)        \
  if (!::perfrig::harness::test_data(relative)) \
  GTEST_SKIP() << "PERFRIG_TEST_DATA does not name a folder with " << (relative)

#define SKIP_WITHOUT_CPU_WIDE(cpus) \
  if (const auto why = ::perfrig::harness::why_not_cpu_wide(cpus)) GTEST_SKIP() << *why

#define SKIP_WITHOUT_PROGRAM(name) \
  if (!::perfrig::harness::find_program(name)) GTEST_SKIP() << (name) << " is not installed"
