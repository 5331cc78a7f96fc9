#include "harness/compare/strategies/trial.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "harness/compare/probes/all_open.h"
#include "harness/statistics/robust.h"
#include "harness/system/interrupt.h"
#include "perfrig/counting/counters.h"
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

TrialPhase cost_of(const TrialRig& rig, const auto& phase) {
  throw_if_interrupted();
  TrialPhase cost;
  const std::optional<std::uint64_t> ipis_before = rig.count_ipis();
  const std::chrono::nanoseconds start = rig.kernel.now();
  phase();
  if (rig.timed) cost.time_ns = static_cast<double>((rig.kernel.now() - start).count());
  const std::optional<std::uint64_t> ipis_after = rig.count_ipis();
  if (ipis_before && ipis_after) cost.ipis = static_cast<double>(*ipis_after - *ipis_before);
  cost.syscalls = rig.tally.take();
  return cost;
}

TrialPhase sum_of(TrialPhase sum, const TrialPhase& more) {
  for (std::size_t call = 0; call < sum.syscalls.size(); ++call) {
    sum.syscalls[call] += more.syscalls[call];
  }
  for (const auto figure : {&TrialPhase::ipis, &TrialPhase::time_ns}) {
    sum.*figure = sum.*figure && more.*figure ? std::optional(*(sum.*figure) + *(more.*figure))
                                              : std::nullopt;
  }
  return sum;
}

}  // namespace

EventList software_events(int events, int group) {
  constexpr std::array<std::pair<const char*, std::uint64_t>, 4> kCycle{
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

Trial run_trial(const TrialRig& rig, const Scenario& scenario, const Side& side,
                const CpuMap& cpus) {
  SkewKernel kernel(rig.kernel, rig.tally);
  EventList events = software_events(scenario.events, scenario.group);
  const Target target{.cpus = cpus};
  const CountingOptions options{.strategy = side.subject,
                                .merge_groups = !side.unmerged,
                                .open_enabled = scenario.variant.opened_enabled};
  std::optional<Counters> counters;
  rig.tally.take();

  Trial trial;
  auto& [open, enable, read, disable, close, total] = trial;
  open = cost_of(
      rig, [&] { counters.emplace(std::move(events), target, options, kernel, rig.executor); });
  require_all_open(*counters);
  enable = cost_of(rig, [&] { counters->enable(); });
  read = cost_of(rig, [&] { counters->read(); });
  if (rig.timed) read.skew_ns = kernel.skew();
  disable = cost_of(rig, [&] { counters->disable(); });
  close = cost_of(rig, [&] { counters->close(); });
  if (const CpuMap lost = counters->lost_cpus(); !lost.empty()) {
    throw Error("CPU " + lost.to_string() + " went offline during the measurement");
  }
  total = std::accumulate(&enable, &total, open, sum_of);
  return trial;
}

std::vector<Measurement> rows_of_trials(const Scenario& scenario, const Side& side,
                                        const std::vector<Trial>& trials) {
  std::vector<Measurement> rows;
  for (std::size_t phase = 0; phase < kPhases.size(); ++phase) {
    const auto add = [&](const Quantity& metric, auto figure_of, bool even_if_zero = true) {
      std::vector<double> samples;
      for (const Trial& trial : trials) {
        const std::optional<double> figure = std::invoke(figure_of, trial.at(phase));
        if (!figure) return;
        samples.push_back(*figure);
      }
      if (!even_if_zero && std::ranges::max(samples) == 0) return;
      rows.push_back(row_of_samples(scenario.key(side, kPhases.at(phase), metric), samples));
    };
    add(Quantity::kSyscalls, [](const TrialPhase& cost) {
      return static_cast<double>(std::reduce(cost.syscalls.begin(), cost.syscalls.end()));
    });
    for (std::size_t call = 0; call < kSyscallNames.size(); ++call) {
      add(
          {Quantity::kCall, std::string(kSyscallNames.at(call))},
          [&](const TrialPhase& cost) { return static_cast<double>(cost.syscalls.at(call)); },
          false);
    }
    add(Quantity::kIpis, &TrialPhase::ipis);
    add(Quantity::kTime, &TrialPhase::time_ns);
    add(Quantity::kSkew, &TrialPhase::skew_ns);
  }
  return rows;
}

}  // namespace perfrig::harness
