#include "suites/support/support.h"

namespace perfrig::harness {

Finished run_perfrig(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), perfrig_program());
  return run_command({.arguments = std::move(arguments), .limit = std::chrono::seconds(280)});
}

}  // namespace perfrig::harness
