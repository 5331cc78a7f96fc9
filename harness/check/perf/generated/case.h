// One run of `stat` on a simulated machine: its command, and all that the command asks for.
#pragma once

#include <string>
#include <vector>

#include "harness/check/perf/generated/known_metrics.h"
#include "harness/check/perf/generated/recipes.h"

namespace perfrig::harness::generated {

// Of -I and of -r. With three, a mean, a last value and a sum all differ.
inline constexpr std::size_t kRounds = 3;
// A case of -p or -t starts this many tasks, and prints their ids first on standard error.
inline constexpr std::size_t kTasks = 2;

struct Case {
  Features features;
  Build build;
  const Hardware* hardware = nullptr;
  // Those of -e in their order, then the implied ones.
  std::vector<WantedEvent> events;
  std::vector<KnownMetric> metrics;
  // What follows the braces.
  std::string group_modifiers;
  // How many events or metrics Recipe::only can choose from.
  std::size_t choices = 0;
  // The CPUs that are counted, or that the tasks may run on.
  CpuMap cpus;
  // The CPUs that the subject starts with.
  CpuMap affinity;
  // The one that the fault strikes, if it is not all.
  std::optional<Cpu> faulty_cpu;
  std::string separator;
  // As --fault takes them.
  std::vector<std::string> faults;
  // From `stat` on, but for the tasks' ids.
  std::vector<std::string> arguments;
  // The reference's default strategy hands CPUs to workers as the host's timing has it, so half of
  // its cases ask for the one that moves as perf does.
  bool has_workers = false;
  // A metric file on standard input.
  std::string input;

  bool has(Feature feature) const { return features.has(feature); }
  // Where an event must count. The newest perf counts an uncore event on the CPU that -C names,
  // whatever its PMU's mask, and the reference on one such CPU for each box.
  CpuMap cpus_of(const Part& part) const;

  // What runs on the machine.
  std::vector<std::string> command(const std::string& program) const;
  // One line for a shell, which needs only perfrig in its PATH and perf in $PERF.
  std::string reproducer(bool with_trace) const;
};

Case make_case(const Recipe& recipe, const Build& build);

}  // namespace perfrig::harness::generated
