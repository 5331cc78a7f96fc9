#include "harness/sim/serve/call_log.h"

namespace perfrig::harness {

CallLog::CallLog(bool tracing)
    : tracing_(tracing),
      rule_([this](const Unsettled& call, Phase phase) { settle(call, phase); }) {
  for (const Phase phase : {Phase::kOpen, Phase::kEnable, Phase::kRead, Phase::kDisable,
                            Phase::kClose, Phase::kStartUp}) {
    costs_[phase].figures = {{Quantity::kIpis, 0}, {Quantity::kMoves, 0}};
  }
}

void CallLog::add(ServedCall call) {
  Unsettled unsettled{call.name, call.counted, call.ipis, call.moves};
  const int thread = call.thread;
  const CallRole role = call.role;
  if (tracing_ && (role != CallRole::kOther || call.event)) {
    cut_ = trace_.size() == kMostTraced;
    if (!cut_) {
      unsettled.place_in_trace = trace_.size();
      trace_.push_back(std::move(call));
    }
  }
  // The host and a guest see no call in an exit, so it must not draw a move into its phase.
  if (!unsettled.counted) return settle(unsettled, Phase::kClose);
  rule_.add(thread, role, unsettled);
}

void CallLog::settle(const Unsettled& call, Phase phase) {
  if (call.place_in_trace) trace_[*call.place_in_trace].phase = phase;
  PhaseCost& cost = costs_[phase];
  if (call.ipis != 0) cost.figures[Quantity::kIpis] += static_cast<double>(call.ipis);
  if (call.moves != 0) cost.figures[Quantity::kMoves] += static_cast<double>(call.moves);
  if (!call.counted) return;
  auto found = cost.calls.find(call.name);
  if (found == cost.calls.end()) found = cost.calls.emplace(call.name, 0).first;
  ++found->second;
}

}  // namespace perfrig::harness
