// Sandy Bridge's metrics on a made-up machine. perf has them built in; `perfrig stat` is given a
// metric file with the same names.
#pragma once

#include <string>

#include "harness/check/perf/made_up.h"

namespace perfrig::harness::conformance {

struct SandyBridge {
  // Makes the lab's machine one. Skips the check if the build has no metrics for it.
  SandyBridge(Lab& lab, Layout layout);

  // The options of `stat` that select `metrics`.
  Words select(const std::string& metrics) const { return file_options + Words{"-M", metrics}; }

  // This build's name for the metric of a core's clocks.
  std::string core_clocks;
  // Its names for three metrics of the same two events: instructions and cycles.
  std::string three_metrics;
  Words file_options;
};

}  // namespace perfrig::harness::conformance
