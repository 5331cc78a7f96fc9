// A simulated machine for one test, which must end with nothing leaked, nothing closed twice, and
// the caller's affinity as it was.
#pragma once

#include "harness/sim/simulation.h"
#include "perfrig/support/error.h"
#include "suites/support/counting.h"

namespace perfrig::harness {

using Call = SimCall::Kind;
using State = EventStatus::State;
using testing::ElementsAre;
using testing::HasSubstr;

class Scene : public Simulation {
 public:
  explicit Scene(const char* online) : Scene({.online = CpuMap::parse(online)}) {}
  explicit Scene(const SimMachine& machine)
      : Simulation(machine), target{.cpus = machine.online}, callers(kernel.affinity()) {
    kernel.on_call = [this](const SimCall& call) {
      calls.push_back(call);
      return fault ? fault(call) : 0;
    };
  }
  ~Scene() {
    EXPECT_EQ(kernel.open_descriptors(), 0);
    EXPECT_EQ(kernel.stray_calls(), 0);
    EXPECT_EQ(kernel.affinity(), callers);
  }

  Counters start(EventList events, const std::string& strategy) {
    Counters counters = open(std::move(events), target, {.strategy = strategy});
    counters.enable();
    return counters;
  }

  // For each event, the CPUs on which it read exactly its own count for `milliseconds`; a site
  // with any other reading fails the test.
  static std::vector<std::string> counted(Counters& counters, std::uint64_t milliseconds = 10) {
    const Readings& readings = counters.read();
    EXPECT_EQ(readings.events(), counters.events().size());
    std::vector<std::string> found;
    for (std::size_t event = 0; event < readings.events(); ++event) {
      std::vector<Cpu> cpus;
      for (std::size_t site = 0; site < readings.sites().size(); ++site) {
        const Site& where = readings.sites()[site];
        if (!readings.at(event, site)) continue;
        EXPECT_EQ(readings.at(event, site)->value,
                  SimulatedKernel::rate(counters.events()[event].config, where) * milliseconds);
        cpus.push_back(where.cpu.value_or(Cpu{where.thread.value_or(0)}));
      }
      found.push_back(CpuMap(cpus).to_string());
    }
    return found;
  }

  // A whole run of 10 ms.
  std::vector<std::string> count(EventList events, const std::string& strategy) {
    Counters counters = start(std::move(events), strategy);
    kernel.run_for(std::chrono::milliseconds(10));
    return counted(counters);
  }

  auto made(Call kind) const { return std::ranges::count(calls, kind, &SimCall::kind); }

  void fail_on_cpu(Call kind, int cpu, int code) {
    fault = [=](const SimCall& call) {
      return call.kind == kind && call.site.cpu == Cpu{cpu} ? code : 0;
    };
  }

  void refuse(std::uint64_t config, int code) {
    fault = [=](const SimCall& call) {
      return call.kind == Call::kOpen && call.config == config ? code : 0;
    };
  }

  Target target;
  CpuMap callers;
  std::function<int(const SimCall&)> fault;
  std::vector<SimCall> calls;
};

}  // namespace perfrig::harness
