#include "harness/compare/strategies/trial.h"

#include <linux/perf_event.h>

#include <array>
#include <atomic>
#include <utility>

#include "harness/compare/probes/all_open.h"
#include "harness/system/interrupt.h"
#include "perfrig/counting/counters.h"
#include "perfrig/counting/strategy.h"
#include "perfrig/kernel/counting_kernel.h"

namespace perfrig::harness {
namespace {

class SkewKernel final : public CountingKernel {
 public:
  using CountingKernel::CountingKernel;

  long read(int fd, std::span<std::uint64_t> buffer) override {
    const long result = CountingKernel::read(fd, buffer);
    const std::int64_t time = now().count();
    for (auto first = first_.load(); time < first && !first_.compare_exchange_weak(first, time);) {
    }
    for (auto last = last_.load(); time > last && !last_.compare_exchange_weak(last, time);) {
    }
    return result;
  }

  double skew() const { return static_cast<double>(last_ - first_); }

 private:
  std::atomic<std::int64_t> first_ = INT64_MAX;
  std::atomic<std::int64_t> last_ = 0;
};

PhaseCost cost_of(const TrialRig& rig, bool has_threads, const auto& phase) {
  throw_if_interrupted();
  const auto cross_calls = [&] {
    return rig.count_cross_calls && !has_threads ? rig.count_cross_calls() : std::nullopt;
  };
  const std::optional<std::uint64_t> calls_before = cross_calls();
  const std::optional<std::uint64_t> ipis_before = rig.count_ipis();
  const std::chrono::nanoseconds start = rig.kernel.now();
  phase();
  const std::chrono::nanoseconds time = rig.kernel.now() - start;
  const std::optional<std::uint64_t> ipis_after = rig.count_ipis();
  const std::optional<std::uint64_t> calls_after = cross_calls();

  PhaseCost cost;
  if (rig.timed) cost.figures[Quantity::kTime] = static_cast<double>(time.count());
  if (ipis_before && ipis_after)
    cost.figures[Quantity::kIpis] = static_cast<double>(*ipis_after - *ipis_before);
  if (calls_before && calls_after)
    cost.figures[Quantity::kCrossCalls] = static_cast<double>(*calls_after - *calls_before);
  const SyscallTally::Counts counts = rig.tally.take();
  for (std::size_t call = 0; call < counts.size(); ++call) {
    if (counts[call] > 0) cost.calls.emplace(kSyscallNames.at(call), counts[call]);
  }
  return cost;
}

}  // namespace

EventList software_events(int events, int group) {
  constexpr std::array<std::pair<const char*, std::uint64_t>, kKindsOfEvent> kCycle{
      {{"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
       {"cs", PERF_COUNT_SW_CONTEXT_SWITCHES},
       {"cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
       {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN}}};
  EventList list;
  std::vector<Event> members;
  for (int event = 0; event < events; ++event) {
    const auto& [name, config] = kCycle.at(static_cast<std::size_t>(event) % kCycle.size());
    members.push_back({.name = name, .type = PERF_TYPE_SOFTWARE, .config = config});
    if ((event + 1) % group == 0 || event + 1 == events) list.add_group(std::exchange(members, {}));
  }
  return list;
}

CostByPhase run_trial(const TrialRig& rig, const Scenario& scenario, const Side& side,
                      const CpuMap& cpus) {
  SkewKernel kernel(rig.kernel, rig.tally);
  EventList events = software_events(scenario.events, scenario.group);
  const Target target{.cpus = cpus};
  const CountingOptions options{.strategy = side.subject,
                                .merge_groups = !side.unmerged,
                                .open_enabled = scenario.variant.opened_enabled};
  std::optional<Counters> counters;
  rig.tally.take();

  CostByPhase costs;
  const bool has_threads = find_strategy(side.subject).threaded;
  const auto measure = [&](Phase phase, const auto& work) {
    costs[phase] = cost_of(rig, has_threads, work);
  };
  measure(Phase::kOpen,
          [&] { counters.emplace(std::move(events), target, options, kernel, rig.executor); });
  require_all_open(*counters);
  // Stored baselines and histories have this row, and would take its absence for a loss.
  if (!find_strategy(side.subject).asks_ids) costs[Phase::kOpen].calls.try_emplace("ioctl", 0);
  measure(Phase::kEnable, [&] { counters->enable(); });
  measure(Phase::kRead, [&] { counters->read(); });
  if (rig.timed) costs[Phase::kRead].figures[Quantity::kSkew] = kernel.skew();
  measure(Phase::kDisable, [&] { counters->disable(); });
  measure(Phase::kClose, [&] { counters->close(); });
  if (const CpuMap lost = counters->lost_cpus(); !lost.empty()) {
    throw Error("CPU " + lost.to_string() + " went offline during the measurement");
  }
  return costs;
}

}  // namespace perfrig::harness
