#include "harness/check/perf/sandy_bridge.h"

#include <fmt/format.h>

#include "embedded/sandy_bridge_metrics.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::conformance {

SandyBridge::SandyBridge(Lab& lab, Layout layout) {
  const MadeUpSysfs sysfs(lab, layout);
  // Every field lands outside `config`, which stays 0: cpu-clock.
  const std::map<std::string, std::string> fields{
      {"event", "config1:0-7"},   {"umask", "config1:8-15"},      {"edge", "config1:18"},
      {"pc", "config1:19"},       {"any", "config1:21"},          {"inv", "config1:23"},
      {"cmask", "config1:24-31"}, {"offcore_rsp", "config2:0-63"}};
  sysfs.set(kPmuFolder + "/cpu/type", "1");
  for (const auto& [name, bits] : fields)
    sysfs.set(fmt::format("{}/cpu/format/{}", kPmuFolder, name), bits);
  const Words states{"c2-residency", "c3-residency", "c6-residency", "c7-residency"};
  for (const auto& [pmu, events] : std::map<std::string, Words>{
           {"msr", {"tsc"}}, {"cstate_core", states}, {"cstate_pkg", states}}) {
    const std::string folder = fmt::format("{}/{}/", kPmuFolder, pmu);
    sysfs.set(folder + "type", "1");
    sysfs.set(folder + "format/event", "config1:0-63");
    for (const std::string& event : events)
      sysfs.set(fmt::format("{}events/{}", folder, event), "event=1");
  }
  lab.set_variable("PERF_CPUID", "GenuineIntel-6-2A-0");
  if (lab.subject().self) {
    lab.write("metrics.json", embedded::sandy_bridge_metrics());
    file_options = {"--metrics-file", "metrics.json"};
  }
  for (const auto& [name, ratios] :
       {std::pair{"CORE_CLKS", "IPC,CPI,CLKS"},
        {"tma_info_core_core_clks", "tma_info_thread_ipc,tma_info_thread_cpi,tma_info_thread_clks"},
        {"tma_info_core_clks", "tma_info_ipc,tma_info_cpi,tma_info_clks"}}) {
    core_clocks = name;
    three_metrics = ratios;
    const Finished tried = lab.attempt(Words{"stat", "-a"} + select(name) + Words{"--", kWorkload});
    if (!contains(tried.err, "Cannot find metric or group")) return;
  }
  require_feature(false, "metrics for Sandy Bridge");
}

}  // namespace perfrig::harness::conformance
