// Decides where a comparison of strategies runs, and says what was left out.
#include <fmt/core.h>

#include <set>
#include <utility>

#include "harness/cli/compare_arguments.h"
#include "harness/guest/guest_compare.h"
#include "harness/guest/guest_run.h"
#include "harness/measure/strace.h"
#include "harness/measure/strategies/baseline.h"
#include "harness/measure/strategies/break_even.h"
#include "harness/measure/strategies/on_sim.h"
#include "harness/results/exit_status.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness {
namespace {

void study_break_even(const CompareArguments& arguments, Run& run) {
  if (arguments.names("sim") || arguments.names("guest")) {
    throw InputError("--break-even is a matter of time on this machine; leave out --on");
  }
  const HostStage stage;
  const std::set<int> counts(arguments.sweep.cpus.begin(), arguments.sweep.cpus.end());
  for (const int cpus : counts.empty() ? std::set{2} : counts) {
    if (cpus < 2) throw InputError("--break-even needs --cpus 2 or more");
    if (std::cmp_greater(cpus, stage.usable().size())) {
      throw Unavailable(fmt::format("--break-even needs {} CPUs, and this process may use {}", cpus,
                                    stage.usable().size()));
    }
    const std::vector<std::string>& loads = arguments.sweep.loads;
    for (const char* load : {"idle", "busy"}) {
      if (!loads.empty() && std::ranges::count(loads, load) == 0) continue;
      measure_break_even(stage, cpus, load, arguments.rounds.pairs, run);
    }
  }
}

// Gives the cells that it measured.
std::vector<SweepCell> sweep_host(const CompareArguments& arguments, Run& run) {
  const HostStage stage;
  const auto usable = static_cast<int>(stage.usable().size());
  // One round has no interval for a control to vouch for.
  std::vector<SweepCell> cells = host_cells(arguments.sweep, usable, arguments.rounds.pairs != 1);
  const std::string shortfall = fmt::format(
      "this process may use only {} of this machine's CPUs; --on guest or --on sim "
      "gives more",
      usable);
  if (cells.empty()) throw Unavailable(shortfall);
  if (arguments.untimed) {
    run_untimed(cells.front(), stage, *arguments.untimed);
    return cells;
  }
  if (const auto why = arguments.strace ? why_no_strace() : std::nullopt) throw Unavailable(*why);
  measure_on_host(cells, stage, arguments.rounds, run);
  if (arguments.strace) attach_strace_tables(cells, run);
  if (std::ranges::any_of(arguments.sweep.cpus, [&](int cpus) { return cpus > usable; })) {
    run.notes.push_back("The larger CPU counts were not measured on the host: " + shortfall + ".");
  }
  return cells;
}

void sweep_everywhere(const CompareArguments& arguments, Run& run) {
  const bool by_default = arguments.sources.empty();
  const bool on_host = by_default ? !arguments.machine : arguments.names("host");
  const bool on_sim = by_default || arguments.names("sim");
  if (arguments.machine && !on_sim) throw InputError("--machine is for --on sim");
  if (arguments.strace && !on_host && !arguments.names("guest")) {
    throw InputError("--strace is for --on host and --on guest");
  }

  const CpuMap online =
      arguments.machine ? load_topology(*open_snapshot(*arguments.machine)).online : CpuMap();
  const auto simulated = [&](const std::vector<SweepCell>& real) {
    return sim_cells(
        arguments.sweep, real,
        online.empty() ? std::nullopt : std::optional(static_cast<int>(online.size())));
  };
  // A mistake shows before anything is measured.
  if (on_sim) simulated({});
  std::vector<GuestSweep> guests;
  if (arguments.names("guest")) guests = plan_guest_sweeps(arguments.guests, arguments.sweep);

  std::vector<SweepCell> real;
  try {
    if (on_host) real = sweep_host(arguments, run);
  } catch (const Unavailable& error) {
    if (!by_default || arguments.strace) throw;
    run.notes.push_back(fmt::format(
        "{} was not measured: {}.",
        run.measurements.empty() ? "The host" : "Part of the host's sweep", error.what()));
  }
  for (const GuestSweep& planned : guests) {
    add_guest_runs(
        run, planned.guest,
        sweep_job(planned, arguments.sweep, arguments.rounds, arguments.strace, run.context.seed));
    real.insert(real.end(), planned.cells.begin(), planned.cells.end());
  }
  if (on_sim) measure_on_sim(simulated(real), online, run);
  if (arguments.machine) {
    run.notes.push_back(fmt::format("The simulator ran on the online CPUs of {}: {}.",
                                    *arguments.machine, online.to_string()));
  }
}

}  // namespace

int run_strategy_comparison(const CompareArguments& arguments) {
  if (arguments.threshold && !arguments.baseline) {
    throw InputError("--threshold is for a gate: give --baseline, or --before and --after");
  }
  const std::optional<Run> baseline =
      arguments.baseline ? std::optional(load_sweep_baseline(*arguments.baseline)) : std::nullopt;
  Run run = begin_run("compare", arguments.outputs,
                      {arguments.baseline.value_or(""), arguments.machine.value_or("")});
  run.context.seed = *arguments.seed;
  if (arguments.untimed) {
    sweep_host(arguments, run);
    return kExitOk;
  }
  if (arguments.break_even) {
    study_break_even(arguments, run);
  } else {
    keep_what_is_measured(run, arguments.outputs, [&] { sweep_everywhere(arguments, run); });
  }
  if (baseline) {
    judge_against_baseline(
        *baseline, arguments.threshold ? *arguments.threshold / 100 : kBaselineThreshold, run);
  }
  return finish_run(run, arguments.outputs);
}

}  // namespace perfrig::harness
