// libFuzzer's way in. PERFRIG_FUZZ names the target.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "suites/fuzz/targets.h"

namespace {

perfrig::harness::fuzz::Target chosen_target() {
  using perfrig::harness::fuzz::kTargets;
  const char* name = std::getenv("PERFRIG_FUZZ");
  const auto found = kTargets.find(name != nullptr ? name : "");
  if (found != kTargets.end()) return found->second;
  std::fputs("PERFRIG_FUZZ must name a target of suites/fuzz/targets.h\n", stderr);
  std::_Exit(2);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = chosen_target();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
