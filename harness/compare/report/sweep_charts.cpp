// The charts of a comparison of strategies.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/compare/report/sweep_parts.h"
#include "harness/report/chart.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"

namespace perfrig::harness {
namespace {

// The simulator is a dashed line, and what real kernels did is marks on it.
ChartSeries ipi_series_for(const Side& side, Place on) {
  const bool modelled = on == Place::kSim;
  return {.name = fmt::format("{} ({})", side.label(), name(on)),
          .line = modelled,
          .dashed = modelled,
          .marker = modelled             ? Marker::kRing
                    : on == Place::kHost ? Marker::kCircle
                                         : Marker::kSquare,
          .colour = colour_of(side)};
}

}  // namespace

void add_ipi_charts(const RowIndex& rows, Section& section) {
  std::map<std::string, std::vector<const Scenario*>> by_workload;
  for (const Scenario* it : sweep_scenarios(rows)) by_workload[workload(*it)].push_back(it);
  for (const auto& [counting, scenarios] : by_workload) {
    XyChart chart{.x = {.title = "CPUs", .scale = AxisScale::kLog},
                  .y = {.title = "IPIs from open to close", .scale = AxisScale::kLog}};
    std::set<std::pair<Place, int>> points;
    for (const Scenario* scenario : scenarios) {
      points.emplace(scenario->on, scenario->cpus);
      for (const Side& side : scenario->sides) {
        const std::optional<double> ipis =
            rows.value(scenario->key(side, Phase::kTotal, Quantity::kIpis));
        if (!ipis) continue;
        const ChartSeries wanted = ipi_series_for(side, scenario->on);
        auto series = std::ranges::find(chart.series, wanted.name, &ChartSeries::name);
        if (series == chart.series.end()) series = chart.series.insert(series, wanted);
        series->points.push_back({.x = static_cast<double>(scenario->cpus),
                                  .y = *ipis,
                                  .tooltip = fmt::format("{}, {}: {} IPIs", wanted.name,
                                                         label(*scenario), format_count(*ipis))});
        std::ranges::sort(series->points, {}, &ChartPoint::x);
      }
    }
    // A workload that only stands beside the main one at a count or two is left to the tables.
    const std::size_t least = by_workload.size() == 1 ? 2 : 4;
    if (points.size() < least || chart.series.empty()) continue;
    section.blocks.emplace_back(
        Figure{fmt::format(
                   "IPIs for {}. Dashed lines are the simulator's predictions; solid marks "
                   "are measured on real kernels. Strategies with equal counts lie on one another.",
                   counting),
               draw_chart(chart)});
  }
}

void add_time_chart(const RowIndex& rows, const Scenario& scenario, Section& section) {
  const std::string& reference = scenario.sides.front().subject;
  CategoryChart chart{.axis = {.title = "Time as a ratio to " + reference,
                               .scale = AxisScale::kLog,
                               .label = format_ratio},
                      .marks = {{.x = 1, .label = reference}}};
  for (const Phase phase : kPhases) {
    ChartCategory category{name(phase)};
    for (const Side& side : scenario.sides) {
      const Key key = scenario.key(side, phase, Quantity::kTime);
      const Verdict* verdict = rows.verdict(key, reference);
      const std::optional<double> time = rows.value(key);
      if (verdict == nullptr || !verdict->ratio || !time) continue;
      category.values.push_back(
          {.series = side.label(),
           .value = *verdict->ratio,
           .interval = verdict->interval,
           .label = format_duration(*time),
           .tooltip = fmt::format("{}: {}, {}", side.label(), format_ratio(*verdict->ratio),
                                  name(verdict->outcome)),
           .colour = colour_of(side)});
    }
    const std::optional<double> own =
        rows.value(scenario.key(scenario.sides.front(), phase, Quantity::kTime));
    if (category.values.empty() || !own) continue;
    category.name += fmt::format(" ({} {})", reference, format_duration(*own));
    chart.categories.push_back(std::move(category));
  }
  if (chart.categories.empty()) return;
  section.blocks.emplace_back(
      Figure{fmt::format("Time by phase {}, with each ratio's interval. Further left is faster.",
                         in_words(scenario.on)),
             draw_chart(chart)});
}

}  // namespace perfrig::harness
