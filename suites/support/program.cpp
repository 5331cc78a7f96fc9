#include "suites/support/support.h"

namespace perfrig::harness {

std::chrono::seconds within_test_limit() { return std::chrono::seconds(PERFRIG_TEST_SECONDS - 20); }

Finished run_perfrig(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), perfrig_program());
  return run_command({.arguments = std::move(arguments), .limit = within_test_limit()});
}

}  // namespace perfrig::harness
