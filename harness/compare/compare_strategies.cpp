// Decides where a comparison of strategies and builds runs, and says what was left out.
#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <utility>

#include "harness/compare/builds/build.h"
#include "harness/compare/builds/sim_builds.h"
#include "harness/compare/gates.h"
#include "harness/compare/in_guests.h"
#include "harness/compare/probes/strace.h"
#include "harness/compare/request.h"
#include "harness/compare/strategies/baseline.h"
#include "harness/compare/strategies/break_even.h"
#include "harness/compare/strategies/on_sim.h"
#include "harness/guest/guest_run.h"
#include "harness/results/context.h"
#include "harness/results/row_index.h"
#include "harness/results/steps.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness {
namespace {

Results study_break_even(const CompareRequest& request) {
  if (request.places.contains(Place::kSim) || request.places.contains(Place::kGuest)) {
    throw InputError("--break-even is a matter of time on this machine; leave out --on");
  }
  std::set<int> counts(request.sweep.cpus.begin(), request.sweep.cpus.end());
  if (counts.empty()) counts = {2};
  if (*counts.begin() < 2) throw InputError("--break-even needs --cpus 2 or more");
  const std::set<Load>& loads = request.sweep.loads;
  const PreparedHost host;
  return run_in_turn(counts, [&](int cpus) {
    if (std::cmp_greater(cpus, host.usable().size())) {
      throw Unavailable(fmt::format("--break-even needs {} CPUs, and this process may use {}", cpus,
                                    host.usable().size()));
    }
    return run_in_turn(loads.empty() ? std::set{Load::kIdle, Load::kBusy} : loads, [&](Load load) {
      return measure_break_even(host, cpus, load, request.rounds);
    });
  });
}

Results sweep_host(const CompareRequest& request, const HostRounds& rounds) {
  const PreparedHost host;
  const auto usable = static_cast<int>(host.usable().size());
  // One round has no interval for a control to vouch for.
  const std::vector<Scenario> scenarios = host_scenarios(request.sweep, usable, rounds.pairs != 1);
  const std::string shortfall = fmt::format(
      "this process may use only {} of this machine's CPUs; --on guest or --on sim gives more",
      usable);
  if (scenarios.empty()) throw Unavailable(shortfall);
  if (request.untimed) {
    run_untimed(scenarios.front(), host, *request.untimed);
    return {};
  }
  if (const auto why = request.strace ? why_no_strace() : std::nullopt) throw Unavailable(*why);
  Results results = measure_on_host(scenarios, request.sweep.builds, host, rounds);
  if (request.strace && results.unfinished.empty()) {
    results += run_in_turn(scenarios, [&](const Scenario& it) {
      return strace_tables(it, request.sweep.builds, host);
    });
  }
  if (std::ranges::any_of(request.sweep.cpus, [&](int cpus) { return cpus > usable; })) {
    if (request.places == std::set{Place::kHost}) {
      results.unfinished.push_back({Unfinished::Cause::kUnavailable, shortfall});
    } else {
      results.notes.push_back("The larger CPU counts were not measured on the host: " + shortfall +
                              ".");
    }
  }
  return results;
}

// For a host that nobody asked for.
Results noting_what_is_unavailable(Results host) {
  if (host.unfinished.empty() || ended_by(host, Unfinished::Cause::kBadInput)) return host;
  host.notes.push_back(
      fmt::format("{} was not measured: {}.",
                  host.measurements.empty() ? "The host" : "Part of the host's sweep",
                  host.unfinished.front().detail));
  host.unfinished.clear();
  return host;
}

Results sweep_everywhere(const CompareRequest& request, bool needs_host) {
  const std::set<Place>& places = request.places;
  const bool on_host = places.empty() ? !request.machine : places.contains(Place::kHost);
  const bool on_sim = places.empty() || places.contains(Place::kSim);
  if (request.machine && !on_sim) throw InputError("--machine is for --on sim");
  if (request.strace && !on_host && !places.contains(Place::kGuest)) {
    throw InputError("--strace is for --on host and --on guest");
  }
  const std::unique_ptr<Sysfs> machine =
      request.machine ? open_snapshot(*request.machine) : nullptr;
  const CpuMap online = machine ? load_topology(*machine).online : CpuMap();
  const auto simulated = [&](const std::vector<Scenario>& real) {
    return sim_scenarios(
        request.sweep, real,
        online.empty() ? std::nullopt : std::optional(static_cast<int>(online.size())));
  };
  // A mistake shows before anything is measured.
  if (on_sim) sim_scenarios(request.sweep, {});
  std::vector<GuestSweep> guests;
  if (places.contains(Place::kGuest)) guests = plan_guest_sweeps(request.guests, request.sweep);

  // The host and each step in a guest whose times are judged get an equal share.
  std::size_t shares = on_host ? 1 : 0;
  if (request.guests.accelerator == Accelerator::kKvm) {
    for (const GuestSweep& planned : guests) shares += planned.scenarios.size();
  }
  HostRounds rounds = request.rounds;
  rounds.error_rate = request.error_rate.value_or(kSweepErrorRate) /
                      static_cast<double>(std::max<std::size_t>(shares, 1));

  Results results;
  if (on_host) results = attempt([&] { return sweep_host(request, rounds); }, Place::kHost);
  if (!needs_host) results = noting_what_is_unavailable(std::move(results));
  if (must_stop(results)) return results;
  results += run_each(guests, [&](const GuestSweep& planned) {
    return results_from_guest(planned.guest, sweep_job(planned, request, rounds));
  });
  if (places.contains(Place::kGuest))
    results += counts_beyond_guests(request.guests, request.sweep.cpus);
  if (!on_sim || must_stop(results)) return results;
  const auto simulate_each = [&, real = RowIndex(results).scenarios()](const auto& step) {
    return attempt([&] { return run_in_turn(simulated(real), step); }, Place::kSim);
  };
  results +=
      simulate_each([&](const Scenario& it) { return measure_on_sim(it, online, rounds.seed); });
  // Apart, since builds need a seccomp listener and strategies do not.
  if (!must_stop(results)) {
    results += simulate_each(
        [&](const Scenario& it) { return builds_on_sim(it, request.sweep.builds, machine.get()); });
  }
  if (request.machine) {
    results.notes.push_back(fmt::format("The simulator ran on the online CPUs of {}: {}.",
                                        *request.machine, online.to_string()));
  }
  return results;
}

void refuse_what_has_no_effect(const CompareRequest& request, const std::set<Quantity>& gates) {
  if (!gates.empty() && request.perfs.empty())
    throw InputError("--gate is for --perf, or for --before and --after");
  if (request.threshold && !request.baseline && !gates.contains(Quantity::kTime)) {
    throw InputError(
        "--threshold is for a gate on time: give --baseline, --gate time, or --before and --after");
  }
  const GuestJob& extras = request.guest_extras;
  if ((!extras.programs.empty() || !extras.files.empty()) &&
      (request.perfs.empty() || !request.places.contains(Place::kGuest))) {
    throw InputError(
        "--guest-program and --guest-file are for --perf or --before, with --on guest");
  }
}

}  // namespace

Results compare_strategies(CompareRequest request) {
  const std::set<Quantity> gates = parse_gates(request.gates);
  refuse_what_has_no_effect(request, gates);
  Sweep& sweep = request.sweep;
  sweep.all_strategies = std::ranges::count(sweep.strategies, kAllStrategies) > 0;
  if (sweep.all_strategies) sweep.strategies.clear();
  sweep.builds = identify_builds(request.perfs);
  if (request.break_even) return study_break_even(request);
  const Run baseline = request.baseline ? load_sweep_baseline(*request.baseline) : Run();
  const bool needs_host = !request.places.empty() || request.strace ||
                          std::ranges::any_of(baseline.measurements, [](const Measurement& row) {
                            return row.key.on == Place::kHost;
                          });
  const std::string machine = std::filesystem::path(request.machine.value_or("")).filename();
  const auto stored = baseline.versions.find(kSimulatedMachine);
  if (request.baseline && !sweep.builds.empty() &&
      machine != (stored == baseline.versions.end() ? "" : stored->second)) {
    throw InputError(*request.baseline +
                     " was recorded with another --machine, on which a build costs otherwise");
  }
  Results results = sweep_everywhere(request, needs_host);
  if (!machine.empty()) results.versions[kSimulatedMachine] = machine;
  results += identities_of(sweep.builds);
  if (!must_stop(results)) {
    results = with_build_gates(
        std::move(results), gates,
        request.threshold ? thresholds_for(*request.threshold / 100) : Thresholds());
  }
  Run run{std::move(results), current_context()};
  if (request.baseline) {
    run += judge_against_baseline(
        baseline, request.threshold ? *request.threshold / 100 : kBaselineThreshold, run);
  }
  return run;
}

}  // namespace perfrig::harness
