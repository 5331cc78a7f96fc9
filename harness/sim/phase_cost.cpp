#include "harness/sim/phase_cost.h"

#include <algorithm>

#include "harness/statistics/robust.h"

namespace perfrig::harness {
namespace {

using FiguresByPhase = std::map<Phase, std::map<Quantity, double>>;

FiguresByPhase figures_of(const CostByPhase& run) {
  const bool has_calls =
      std::ranges::any_of(run, [](const auto& phase) { return !phase.second.calls.empty(); });
  FiguresByPhase figures;
  for (const auto& [phase, cost] : run) {
    figures[phase] = cost.figures;
    for (const auto& [name, count] : cost.calls) {
      figures[phase][{Quantity::kCall, name}] = static_cast<double>(count);
      figures[phase][Quantity::kSyscalls] += static_cast<double>(count);
    }
  }
  std::map<Quantity, std::size_t> phases_with;
  std::map<Quantity, double>& total = figures[Phase::kTotal];
  for (const Phase phase : kPhases) {
    if (phase == Phase::kTotal) continue;
    if (has_calls) figures[phase].try_emplace(Quantity::kSyscalls, 0);
    for (const auto& [metric, value] : figures[phase]) {
      total[metric] += value;
      ++phases_with[metric];
    }
  }
  std::erase_if(total, [&](const auto& sum) {
    return sum.first.kind != Quantity::kCall && phases_with[sum.first] < kPhases.size() - 1;
  });
  return figures;
}

}  // namespace

Measurement row_of_samples(Key key, std::vector<double> samples) {
  const double value = median(samples);
  return {std::move(key), value, std::move(samples)};
}

std::vector<Measurement> cost_rows(std::span<const CostByPhase> runs, const Key& key) {
  std::map<std::pair<Phase, Quantity>, std::vector<double>> samples;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const auto& [phase, figures] : figures_of(runs[run])) {
      for (const auto& [metric, value] : figures) {
        std::vector<double>& row = samples[{phase, metric}];
        // A call that some run did not make was made 0 times.
        if (metric.kind == Quantity::kCall) row.resize(run);
        row.push_back(value);
      }
    }
  }
  std::vector<Measurement> rows;
  for (auto& [which, row] : samples) {
    if (which.second.kind == Quantity::kCall) row.resize(runs.size());
    if (row.size() < runs.size()) continue;
    rows.push_back(row_of_samples(key, std::move(row)));
    std::tie(rows.back().key.phase, rows.back().key.metric) = which;
  }
  return rows;
}

}  // namespace perfrig::harness
