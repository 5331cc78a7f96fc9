// libFuzzer's way in, built once for each function of targets.h.
#include <cstdint>

#include "suites/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  perfrig::harness::fuzz::PERFRIG_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
