#include "harness/check/perf/sandy_bridge.h"

#include "embedded/sandy_bridge_metrics.h"

namespace perfrig::harness::conformance {

SandyBridge::SandyBridge(Lab& lab, Layout layout) {
  MadeUpSysfs(lab, layout).add_sandy_bridge();
  if (lab.subject().self) {
    lab.write("metrics.json", embedded::sandy_bridge_metrics());
    file_options = {"--metrics-file", "metrics.json"};
  }
  for (const char* name : {"CORE_CLKS", "tma_info_core_core_clks", "tma_info_core_clks"}) {
    core_clocks = name;
    const Finished tried = lab.attempt(Words{"stat", "-a"} + select(name) + Words{"--", kWorkload});
    if (!contains(tried.err, "Cannot find metric or group")) return;
  }
  throw Lacking(Lacking::Who::kBuild, "metrics for Sandy Bridge");
}

}  // namespace perfrig::harness::conformance
