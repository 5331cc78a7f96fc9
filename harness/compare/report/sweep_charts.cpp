// The charts of a comparison of strategies.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/compare/report/sweep_parts.h"
#include "harness/report/chart.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"

namespace perfrig::harness {
namespace {

// The simulator is a dashed line, and what real kernels did is marks on it.
ChartSeries count_series_for(const RowIndex& rows, const Side& side, Place on) {
  const bool modelled = on == Place::kSim;
  return {.name = fmt::format("{} ({})", side.label(), name(on)),
          .line = modelled,
          .dashed = modelled,
          .marker = modelled             ? Marker::kRing
                    : on == Place::kHost ? Marker::kCircle
                                         : Marker::kSquare,
          .colour = colour_of(rows, side)};
}

XyChart count_chart(const RowIndex& rows, const std::vector<const Scenario*>& scenarios,
                    const Quantity& metric) {
  XyChart chart{.x = {.title = "CPUs", .scale = AxisScale::kLog},
                .y = {.title = capitalised(in_words(metric)) + " from open to close",
                      .scale = AxisScale::kLog}};
  for (const Scenario* scenario : scenarios) {
    for (const Side& side : scenario->sides) {
      const std::optional<double> count = rows.value(scenario->key(side, Phase::kTotal, metric));
      if (!count) continue;
      const ChartSeries wanted = count_series_for(rows, side, scenario->on);
      auto series = std::ranges::find(chart.series, wanted.name, &ChartSeries::name);
      if (series == chart.series.end()) series = chart.series.insert(series, wanted);
      series->points.push_back(
          {.x = static_cast<double>(scenario->cpus),
           .y = *count,
           .tooltip = fmt::format("{}, {}: {} {}", wanted.name, label(*scenario),
                                  format_count(*count), in_words(metric))});
      std::ranges::sort(series->points, {}, &ChartPoint::x);
    }
  }
  return chart;
}

}  // namespace

void add_count_charts(const RowIndex& rows, const Scenario& first, Section& section) {
  std::map<std::pair<bool, std::string>, std::vector<const Scenario*>> by_workload;
  for (const Scenario* it : sweep_scenarios(rows)) {
    by_workload[{workload(*it) != workload(first), workload(*it)}].push_back(it);
  }
  for (const auto& [counting, scenarios] : by_workload) {
    // A workload that only stands beside the main one at a count or two is left to the tables.
    const std::size_t builds = builds_in(*scenarios.front()).size();
    const std::size_t least = builds == scenarios.front()->sides.size() ? 1
                              : by_workload.size() == 1                 ? 2
                                                                        : 4;
    if (scenarios.size() < least) continue;
    for (const Quantity metric : {Quantity::kIpis, Quantity::kSyscalls}) {
      const XyChart chart = count_chart(rows, scenarios, metric);
      if (chart.series.empty() || (metric == Quantity::kSyscalls && builds == 0)) continue;
      const char* key =
          " Dashed lines are the simulator's; solid marks are measured on real kernels. Equal "
          "counts lie on one another.";
      section.blocks.emplace_back(
          Figure{fmt::format("{} for {}.{}", capitalised(in_words(metric)), counting.second,
                             section.blocks.empty() ? key : ""),
                 draw_chart(chart)});
    }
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
           .colour = colour_of(rows, side)});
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
