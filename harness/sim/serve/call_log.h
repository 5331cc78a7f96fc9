// What a served program's calls cost in each phase and, on request, the calls themselves.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/sim/open_call.h"
#include "harness/sim/phase_cost.h"
#include "harness/sim/phase_rule.h"

namespace perfrig::harness {

// An event as a program asked for it, even if it was refused. Threads and events are numbered from
// 1 in the order of their making, so that two runs give the same numbers.
struct AskedEvent {
  // 0 if it was refused.
  int number = 0;
  // Its thread and its leader are such numbers; 0 stands for one that does not exist.
  OpenCall call;
  std::string pmu;
};

struct ServedCall {
  // As strace spells it. The end of a process, which closes its events, is "exit".
  std::string_view name;
  CallRole role = CallRole::kOther;
  Phase phase = Phase::kStartUp;
  // False for an exit, exec or dup2, which is here only for the events that it closed.
  bool counted = true;
  int thread = 0;
  // Where that thread was before the call.
  Cpu from{};
  // Null if the call names none.
  std::shared_ptr<const AskedEvent> event;
  // Of an ioctl.
  std::uint32_t request = 0;
  bool whole_group = false;
  // The words that a read gave.
  std::vector<std::uint64_t> words;
  // The mask that was set or asked for.
  CpuMap mask;
  // The errno, or 0.
  int error = 0;
  std::uint64_t ipis = 0;
  std::uint64_t moves = 0;
};

class CallLog {
 public:
  static constexpr std::size_t kMostTraced = 2'000'000;

  explicit CallLog(bool tracing);
  CallLog(const CallLog&) = delete;
  CallLog& operator=(const CallLog&) = delete;

  void add(ServedCall call);
  // Settles the phases of the last calls.
  void finish() { rule_.finish(); }

  bool trace_is_cut() const { return cut_; }
  // Start-up has the calls on the machine's files. What moves cost is not among the IPIs.
  const CostByPhase& costs() const { return costs_; }
  // The calls on events and on affinity, in order.
  std::vector<ServedCall> take_trace() { return std::move(trace_); }

 private:
  struct Unsettled {
    std::string_view name;
    bool counted;
    std::uint64_t ipis;
    std::uint64_t moves;
    std::optional<std::size_t> place_in_trace;
  };

  void settle(const Unsettled& call, Phase phase);

  bool tracing_;
  bool cut_ = false;
  PhaseRule<Unsettled> rule_;
  CostByPhase costs_;
  std::vector<ServedCall> trace_;
};

}  // namespace perfrig::harness
