#include "harness/compare/builds/sim_builds.h"

#include <future>

#include "harness/compare/builds/build.h"
#include "harness/compare/builds/growth.h"
#include "harness/report/text_format.h"
#include "harness/sim/serve/serve.h"
#include "harness/snapshots/built_in.h"
#include "harness/system/progress.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness {
namespace {

Served serve_stat(const Subject& build, const Scenario& scenario, const Sysfs* given) {
  const MemorySysfs plain = plain_machine(given == nullptr ? scenario.cpus : 1);
  const Sysfs& sysfs = given == nullptr ? plain : *given;
  SimMachine machine = simulated_machine(sysfs);
  const CpuMap cpus = machine.online.lowest(static_cast<std::size_t>(scenario.cpus));
  Command command = stat_command(build, scenario, cpus == machine.online ? CpuMap() : cpus);
  Served served = serve(std::move(command), sysfs, std::move(machine));
  require_counted(build, scenario, served.finished);
  require_opened(build, scenario, served.costs);
  return served;
}

struct ServedBuild {
  BuildCalls calls;
  std::vector<std::string> notes;
};

ServedBuild serve_build(const Subject& build, const Scenario& scenario, const Sysfs* machine) {
  Served served = serve_stat(build, scenario, machine);
  append(served.notes, as_sentences(served.refusals));
  return {{.subject = build.name,
           .runs = {std::move(served.costs)},
           .smallest = serve_stat(build, smallest_like(scenario), machine).costs},
          std::move(served.notes)};
}

}  // namespace

Results builds_on_sim(const Scenario& scenario, std::span<const Subject> builds,
                      const Sysfs* machine) {
  // No count depends on what else runs. Memory sets the limit.
  constexpr std::size_t kMostAtOnce = 4;
  std::vector<std::future<ServedBuild>> running;
  for (const Subject& build : builds) {
    if (!scenario.has({build.name})) continue;
    if (running.size() >= kMostAtOnce) running[running.size() - kMostAtOnce].wait();
    running.push_back(
        std::async(std::launch::async, [&] { return serve_build(build, scenario, machine); }));
  }
  Results results;
  std::vector<BuildCalls> calls;
  if (!running.empty()) show_progress("sim, builds, " + label(scenario));
  for (std::future<ServedBuild>& future : running) {
    ServedBuild served = future.get();
    calls.push_back(std::move(served.calls));
    results += {.notes = std::move(served.notes)};
    results += call_results(scenario, calls.back(), calls.front());
  }
  return results += {.verdicts = judge_interrupts(scenario, results)};
}

}  // namespace perfrig::harness
