// Runs `perfrig stat` in this process, on a simulated machine whose counts are exact.
#pragma once

#include "harness/sim/simulation.h"
#include "harness/snapshots/generator.h"
#include "harness/stat/stat.h"
#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness {

class SimulatedStat {
 public:
  // `paranoid` is set for a user without privilege.
  explicit SimulatedStat(const MachineShape& shape, std::optional<int> paranoid = {})
      : tree(generate_machine(shape)), sim({.online = online_cpus(tree), .paranoid = paranoid}) {
    // Simulated time passes in one step, just before the first counter is switched off.
    sim.kernel.on_call = [this](const SimCall& call) {
      if (call.kind == SimCall::Kind::kEnable) running_ = true;
      if (call.kind == SimCall::Kind::kDisable && std::exchange(running_, false)) during_run();
      return on_call(call);
    };
  }

  void add_pmu_file(const std::string& path, std::string_view text) {
    tree.set(kPmuFolder + "/" + path, text);
  }

  // The lines printed for these arguments, which hold no spaces, but for comments and empty ones.
  std::vector<std::string> run(std::string_view arguments) {
    const std::string path = scratch / "counts";
    std::vector<std::string> all{"-o", path};
    for (const std::string_view word : words(arguments)) all.emplace_back(word);
    status = run_stat(parse_stat_options(all), {tree, tree, sim.kernel, sim.executor});
    const std::string text = read_file(path, kMebibyte);
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n')) {
      if (!line.empty() && !line.starts_with("# started")) lines.emplace_back(line);
    }
    return lines;
  }

  // What the event of this config counts on this CPU in a run of the usual length.
  static std::uint64_t count(std::uint64_t config, int cpu) {
    return 100 * SimulatedKernel::rate(config, {.cpu = Cpu{cpu}});
  }

  MemorySysfs tree;
  Simulation sim;
  ScratchFolder scratch;
  std::function<void()> during_run = [this] { sim.kernel.run_for(std::chrono::milliseconds(100)); };
  std::function<int(const SimCall&)> on_call = [](const SimCall&) { return 0; };
  int status = 0;

 private:
  bool running_ = false;
};

}  // namespace perfrig::harness
