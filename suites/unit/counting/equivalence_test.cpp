// For random event lists, maps and faults, no strategy can be told from naive by its results, and
// none leaks, closes twice or keeps the caller moved.
#include <rapidcheck.h>

#include "harness/sim/simulation.h"
#include "perfrig/support/error.h"
#include "suites/support/counting.h"

namespace perfrig::harness {
namespace {

std::size_t below(std::size_t end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, end));
}
bool one_in(std::size_t n) { return below(n) == n - 1; }

CpuMap some_of(const CpuMap& cpus) {
  std::vector<Cpu> chosen;
  for (const Cpu cpu : cpus) {
    if (!one_in(3)) chosen.push_back(cpu);
  }
  return chosen.empty() ? cpus.lowest(1) : CpuMap(chosen);
}

struct Scenario {
  SimMachine machine;
  EventList events;
  Target target;
  // The errno that the open of a config always gets.
  std::map<std::uint64_t, int> refused;
  std::optional<Cpu> goes_offline;
};

Event random_event(std::uint64_t config, const CpuMap& possible) {
  Event event = one_in(4) ? hardware_event(config) : software_event(config);
  event.pinned = one_in(12);
  if (one_in(5)) event.cpus = some_of(possible);
  event.needs_cpu = event.cpus && one_in(2);
  return event;
}

Scenario random_scenario() {
  Scenario scenario;
  SimMachine& machine = scenario.machine;
  machine.possible = CpuMap::first(1 + below(6));
  machine.online = some_of(machine.possible);
  machine.cpuset = some_of(machine.online);
  machine.hardware_counters = below(4);
  machine.refuses_group_read_with_inherit = one_in(3);
  machine.descriptors.soft = 3 + below(40);
  scenario.target = one_in(4) ? Target{.threads = one_in(2) ? std::vector{0} : std::vector{41, 42},
                                       .inherit = one_in(2)}
                              : Target{.cpus = some_of(machine.possible)};
  for (std::size_t groups = below(8); groups > 0; --groups) {
    std::vector<Event> group(one_in(2) ? 1 : 1 + below(5));
    std::uint64_t config = scenario.events.size();
    for (Event& event : group) {
      if (one_in(12)) scenario.refused[config] = std::array{ENOENT, EINVAL, EBADF}[below(3)];
      event = random_event(config++, machine.possible);
    }
    scenario.events.add_group(group, one_in(2));
  }
  // Enough work for adaptive to start workers.
  for (std::size_t more = one_in(4) ? 140 : 0; more > 0; --more) {
    scenario.events.add(software_event(scenario.events.size()));
  }
  if (one_in(4) && machine.online.back() != machine.cpuset.front()) {
    scenario.goes_offline = machine.online.back();
    machine.cpuset = subtract(machine.cpuset, CpuMap::of({number(machine.online.back())}));
  }
  return scenario;
}

struct Observed {
  std::vector<Readings> readings;
  std::vector<EventStatus> statuses;
  CpuMap lost;
  bool threw = false;
  std::size_t calls = 0;

  bool same_results_as(const Observed& other) const {
    return readings == other.readings && statuses == other.statuses && lost == other.lost &&
           threw == other.threw;
  }
};

// `once` is the number of a call, and an errno that it gets.
Observed play(const Scenario& scenario, const std::string& strategy,
              std::pair<std::size_t, int> once = {}) {
  Simulation sim(scenario.machine, below(1000));
  Observed seen;
  sim.kernel.on_call = [&](const SimCall& call) {
    if (++seen.calls == once.first) return once.second;
    const auto refusal = scenario.refused.find(call.config);
    return call.kind == SimCall::Kind::kOpen && refusal != scenario.refused.end() ? refusal->second
                                                                                  : 0;
  };
  const CpuMap callers = sim.kernel.affinity();
  try {
    Counters counters = sim.open(scenario.events, scenario.target, {.strategy = strategy});
    counters.enable();
    sim.kernel.run_for(std::chrono::milliseconds(3));
    seen.readings.push_back(counters.read());
    if (scenario.goes_offline) sim.kernel.set_online(*scenario.goes_offline, false);
    sim.kernel.run_for(std::chrono::milliseconds(scenario.goes_offline ? 25 : 2));
    counters.disable();
    sim.kernel.run_for(std::chrono::milliseconds(1));
    seen.readings.push_back(counters.read());
    counters.close();
    for (std::size_t event = 0; event < scenario.events.size(); ++event) {
      seen.statuses.push_back(counters.status(event));
    }
    seen.lost = counters.lost_cpus();
  } catch (const Error&) {
    seen.threw = true;
  }
  RC_ASSERT(sim.kernel.open_descriptors() == 0U);
  RC_ASSERT(sim.kernel.stray_calls() == 0U);
  RC_ASSERT(sim.kernel.affinity().to_string() == callers.to_string());
  return seen;
}

template <typename Property>
bool holds(Property property) {
  // A fixed seed, unless the caller has asked for another.
  ::setenv("RC_PARAMS", "seed=1 max_success=250", 0);
  return rc::check(property);
}

TEST(Strategies, AllGiveNaivesResults) {
  EXPECT_TRUE(holds([] {
    const Scenario scenario = random_scenario();
    const Observed naive = play(scenario, "naive");
    RC_ASSERT(!naive.threw);
    for (const std::string& strategy : strategy_names()) {
      RC_LOG() << strategy << '\n';
      RC_ASSERT(play(scenario, strategy).same_results_as(naive));
    }
  }));
}

TEST(Strategies, FaultAtAnyCallLeavesNothingBehind) {
  EXPECT_TRUE(holds([] {
    const Scenario scenario = random_scenario();
    const std::string strategy = *rc::gen::elementOf(strategy_names());
    const Observed clean = play(scenario, strategy);
    const std::size_t call = 1 + below(clean.calls + 1);
    play(scenario, strategy,
         {call, *rc::gen::element(EINVAL, EBADF, ENODEV, ESRCH, EMFILE, EACCES, E2BIG, EINTR)});
    // This one cannot be taken for an answer about an event: it is reported, or does no harm.
    const Observed faulty = play(scenario, strategy, {call, ENOMEM});
    RC_ASSERT(faulty.threw || faulty.same_results_as(clean));
  }));
}

}  // namespace
}  // namespace perfrig::harness
