#include "harness/checks/machine/workloads.h"

#include <utility>

#include "harness/system/interrupt.h"
#include "perfrig/support/error.h"

namespace perfrig::harness::machine_checks {

Judgement with_retries(const LiveMachine& machine, const std::function<Judgement()>& attempt) {
  constexpr int kFewest = 2;
  constexpr int kMost = 4;
  Judgement kept;
  for (int tried = 0; tried < kMost; ++tried) {
    const bool needs_proof = tried < kFewest && kept.result == Result::kFail;
    if (tried > 0 && !needs_proof && std::chrono::steady_clock::now() > machine.deadline) break;
    throw_if_interrupted();
    Judgement judgement = attempt();
    if (judgement.result == Result::kPass) return judgement;
    if (tried == 0 || judgement.result != Result::kFail) kept = std::move(judgement);
  }
  return kept;
}

Counters open_all(const LiveMachine& machine, EventList events, const Target& target) {
  Counters counters(std::move(events), target, {.strategy = "grouped"}, machine.kernel);
  for (std::size_t event = 0; event < counters.events().size(); ++event) {
    const EventStatus& status = counters.status(event);
    if (status.state != EventStatus::State::kOpen) throw Unavailable(status.reason, status.code);
  }
  return counters;
}

Pinning::Pinning(Kernel& kernel) : kernel_(kernel) {
  const int result = kernel_.get_affinity(allowed_);
  if (result != 0) throw Unavailable(with_errno("cannot ask for this thread's CPUs", -result));
}

Pinning::~Pinning() { kernel_.set_affinity({allowed_.begin(), allowed_.end()}); }

void Pinning::move_to(const CpuMap& cpus) {
  const int result = kernel_.set_affinity({cpus.begin(), cpus.end()});
  if (result != 0) throw Unavailable(with_errno("cannot move to CPU " + cpus.to_string(), -result));
}

}  // namespace perfrig::harness::machine_checks
