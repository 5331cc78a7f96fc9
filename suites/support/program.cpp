#include "suites/support/support.h"

namespace perfrig::harness {

std::chrono::seconds test_limit() { return std::chrono::seconds(PERFRIG_TEST_SECONDS); }

Finished run_perfrig(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), perfrig_program());
  // Just within CTest's, so that the test can still say what hung.
  const std::chrono::seconds limit = test_limit() - std::chrono::seconds(20);
  return run_command({.arguments = std::move(arguments), .limit = limit});
}

}  // namespace perfrig::harness
