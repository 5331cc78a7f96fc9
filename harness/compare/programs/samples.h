// What runs of two commands gave, pair by pair.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/compare/probes/strace_log.h"
#include "harness/compare/programs/reported.h"
#include "harness/results/key.h"

namespace perfrig::harness {

enum class CommandSide { kBefore, kAfter };

constexpr const char* name(CommandSide side) {
  return side == CommandSide::kBefore ? kBefore : kAfter;
}

template <typename T>
struct BeforeAfter {
  T before{};
  T after{};

  T& operator[](CommandSide side) { return side == CommandSide::kBefore ? before : after; }
  const T& operator[](CommandSide side) const {
    return side == CommandSide::kBefore ? before : after;
  }
};

struct TimedRun {
  double wall_ns = 0;
  double cpu_ns = 0;
  // The whole machine's, if it shows them.
  std::optional<double> ipis;
  // The command's own, if the kernel can tell.
  std::optional<double> cross_calls;
  int status = 0;
  // Of every run if they are judged, and else only of the first.
  ReportedFigures figures;
  // The reader's, on the text of those.
  std::vector<std::string> notes;
};

struct TracedRun {
  SyscallCounts calls;
  // On perf events, and those of them made by a thread that was not pinned to the event's CPU.
  double event_operations = 0;
  double remote_operations = 0;
};

// One metric of each pair.
using PairedValues = BeforeAfter<std::vector<double>>;

struct CommandSamples {
  // No verdict rests on it.
  BeforeAfter<TimedRun> warm_up;
  std::vector<BeforeAfter<TimedRun>> timed;
  std::vector<BeforeAfter<TracedRun>> traced;
  // What the machine sends in the time of one run while neither command runs.
  std::vector<double> idle_ipis;
  // Why tracing stopped, if it could not go on.
  std::string tracing_trouble;

  PairedValues wall_ns() const;
  PairedValues cpu_ns() const;
  // Of the pairs that have both counts.
  PairedValues ipis() const;
  PairedValues cross_calls() const;
  PairedValues reported(const Quantity& figure) const;
  // What either command printed in its first run.
  ReportedFigures figures() const;
  PairedValues syscalls() const;
  PairedValues syscalls(const std::string& name) const;
  std::set<std::string> syscall_names() const;
  PairedValues event_operations() const;
  PairedValues remote_operations() const;
  bool uses_perf_events() const;
};

}  // namespace perfrig::harness
