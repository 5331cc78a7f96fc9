#include "harness/check/machine/workloads.h"

#include <utility>

#include "harness/compare/probes/all_open.h"
#include "harness/system/interrupt.h"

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
  require_all_open(counters);
  return counters;
}

}  // namespace perfrig::harness::machine_checks
