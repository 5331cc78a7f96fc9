#include "harness/compare/programs/samples.h"

#include <algorithm>
#include <functional>

namespace perfrig::harness {
namespace {

template <typename OneRun, typename Metric>
PairedValues values_of_pairs(const std::vector<BeforeAfter<OneRun>>& pairs, Metric metric) {
  PairedValues values;
  for (const auto& pair : pairs) {
    const std::optional<double> before = std::invoke(metric, pair.before);
    const std::optional<double> after = std::invoke(metric, pair.after);
    if (!before || !after) continue;
    values.before.push_back(*before);
    values.after.push_back(*after);
  }
  return values;
}

}  // namespace

PairedValues CommandSamples::wall_ns() const { return values_of_pairs(timed, &TimedRun::wall_ns); }

PairedValues CommandSamples::cpu_ns() const { return values_of_pairs(timed, &TimedRun::cpu_ns); }

PairedValues CommandSamples::ipis() const { return values_of_pairs(timed, &TimedRun::ipis); }

PairedValues CommandSamples::cross_calls() const {
  return values_of_pairs(timed, &TimedRun::cross_calls);
}

PairedValues CommandSamples::reported(const Quantity& figure) const {
  return values_of_pairs(timed, [&](const TimedRun& run) {
    const auto found = run.figures.find(figure);
    return found == run.figures.end() ? std::nullopt : std::optional(found->second.value);
  });
}

ReportedFigures CommandSamples::figures() const {
  ReportedFigures all = warm_up.before.figures;
  all.insert(warm_up.after.figures.begin(), warm_up.after.figures.end());
  return all;
}

PairedValues CommandSamples::syscalls() const {
  return values_of_pairs(traced, [](const TracedRun& run) {
    double total = 0;
    for (const auto& call : run.calls) total += static_cast<double>(call.second);
    return total;
  });
}

PairedValues CommandSamples::syscalls(const std::string& name) const {
  return values_of_pairs(traced, [&](const TracedRun& run) {
    const auto found = run.calls.find(name);
    return found == run.calls.end() ? 0 : static_cast<double>(found->second);
  });
}

std::set<std::string> CommandSamples::syscall_names() const {
  std::set<std::string> names;
  for (const auto& pair : traced) {
    for (const auto& call : pair.before.calls) names.insert(call.first);
    for (const auto& call : pair.after.calls) names.insert(call.first);
  }
  return names;
}

PairedValues CommandSamples::event_operations() const {
  return values_of_pairs(traced, &TracedRun::event_operations);
}

PairedValues CommandSamples::remote_operations() const {
  return values_of_pairs(traced, &TracedRun::remote_operations);
}

bool CommandSamples::uses_perf_events() const {
  return std::ranges::any_of(traced, [](const auto& pair) {
    return pair.before.event_operations > 0 || pair.after.event_operations > 0;
  });
}

}  // namespace perfrig::harness
