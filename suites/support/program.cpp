#include "suites/support/support.h"

namespace perfrig::harness {

Finished run_perfrig(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), perfrig_program());
  // Just within CTest's limit. Unoptimised and with a sanitizer, a run takes several times as long.
  const std::chrono::seconds limit(PERFRIG_RELEASE_BUILD ? 280 : 1180);
  return run_command({.arguments = std::move(arguments), .limit = limit});
}

}  // namespace perfrig::harness
