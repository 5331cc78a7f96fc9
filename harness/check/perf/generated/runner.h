// Runs a case on its simulated machine.
#pragma once

#include <chrono>
#include <string>

#include "harness/check/perf/generated/case.h"
#include "harness/sim/serve/serve.h"

namespace perfrig::harness::generated {

struct Runner {
  // Absolute.
  std::string program;
  // Its home and working folder.
  std::string folder;
  std::chrono::milliseconds limit = std::chrono::seconds(15);

  // With the trace. Several threads may call this at once. Throws as serve() does.
  Served run(const Case& made) const;
};

}  // namespace perfrig::harness::generated
