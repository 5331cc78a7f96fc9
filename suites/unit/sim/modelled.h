// The simulated kernel of a built-in machine, called as a real program would call it.
#pragma once

#include "harness/sim/simulated_kernel.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {

class Modelled {
 public:
  static constexpr std::uint64_t kSecond = 1'000'000'000;
  using Texts = std::vector<std::string>;

  explicit Modelled(const std::string& name, const Texts& faults = {}, const Texts& rates = {})
      : Modelled(open_snapshot(name), faults, rates) {}
  explicit Modelled(std::unique_ptr<Sysfs> tree, const Texts& faults = {}, const Texts& rates = {})
      : sysfs(std::move(tree)), catalogue_(*sysfs), kernel(machine(*sysfs, faults, rates)) {}

  // On the first PMU that has it.
  perf_event_attr attr(std::string_view name) {
    const Event event = resolve_event(name, catalogue_).front();
    perf_event_attr made{
        .type = event.type,
        .config = event.config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING};
    made.config1 = event.config1;
    made.exclude_user = event.exclude_user;
    made.exclude_kernel = event.exclude_kernel;
    made.pinned = event.pinned;
    return made;
  }

  int open(std::string_view name, int cpu = 0, std::optional<int> leader = {}) {
    return kernel.open(attr(name), {.cpu = Cpu{cpu}}, leader);
  }

  // How many of these join a group before one is refused.
  int room_for(std::string_view name, int leader) {
    int joined = 0;
    while (joined < 100 && open(name, 0, leader) > 0) ++joined;
    return joined;
  }

  Reading read(int fd) {
    std::array<std::uint64_t, 3> words{};
    EXPECT_EQ(kernel.read(fd, words), sizeof words);
    return {words[0], words[1], words[2]};
  }
  std::uint64_t value(int fd) { return read(fd).value; }

  std::unique_ptr<Sysfs> sysfs;

 private:
  static SimMachine machine(const Sysfs& tree, const Texts& faults, const Texts& rates) {
    SimMachine made = simulated_machine(tree);
    for (const std::string& fault : faults) add_fault(made, parse_fault(fault, tree));
    for (const std::string& rate : rates) made.rates.push_back(parse_rate(rate, tree));
    return made;
  }

  EventCatalogue catalogue_;

 public:
  SimulatedKernel kernel;
};

}  // namespace perfrig::harness
