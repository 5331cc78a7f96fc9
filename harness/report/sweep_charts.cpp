// The charts of a comparison of strategies.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/report/chart.h"
#include "harness/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/results/run_file.h"

namespace perfrig::harness {
namespace {

// The simulator is a dashed line, and what real kernels did is marks on it.
ChartSeries ipi_series_for(const SweepSide& side, Source on) {
  const bool modelled = on == Source::kSim;
  return {.name = fmt::format("{} ({})", side.label(), name(on)),
          .line = modelled,
          .dashed = modelled,
          .marker = modelled              ? Marker::kRing
                    : on == Source::kHost ? Marker::kCircle
                                          : Marker::kSquare,
          .colour = side.colour()};
}

}  // namespace

void add_ipi_charts(const SweepView& view, Section& section) {
  std::map<std::string, std::vector<const SweepPlace*>> by_workload;
  for (const SweepPlace& place : view.places()) by_workload[place.workload()].push_back(&place);
  for (const auto& [workload, places] : by_workload) {
    XyChart chart{.x = {.title = "CPUs", .scale = AxisScale::kLog},
                  .y = {.title = "IPIs from open to close", .scale = AxisScale::kLog}};
    std::set<std::pair<Source, int>> points;
    for (const SweepPlace* place : places) {
      points.emplace(place->key.on, place->key.cpus);
      for (const SweepSide& side : place->sides) {
        const std::optional<double> ipis = view.value(*place, side, "total", "ipis");
        if (!ipis) continue;
        const ChartSeries wanted = ipi_series_for(side, place->key.on);
        auto series = std::ranges::find(chart.series, wanted.name, &ChartSeries::name);
        if (series == chart.series.end()) series = chart.series.insert(series, wanted);
        series->points.push_back({.x = static_cast<double>(place->key.cpus),
                                  .y = *ipis,
                                  .tooltip = fmt::format("{}, {}: {} IPIs", wanted.name,
                                                         place->label(), format_count(*ipis))});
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
                   workload),
               draw_chart(chart)});
  }
}

void add_time_chart(const SweepView& view, const SweepPlace& place, Section& section) {
  const std::string& reference = place.sides.front().strategy;
  CategoryChart chart{.axis = {.title = "Time as a ratio to " + reference,
                               .scale = AxisScale::kLog,
                               .label = format_ratio},
                      .marks = {{.x = 1, .label = reference}}};
  for (const char* phase : kPhases) {
    ChartCategory category{phase};
    for (const SweepSide& side : place.sides) {
      const Verdict* verdict = view.verdict(place, side, reference, phase);
      const std::optional<double> time = view.value(place, side, phase, "time_ns");
      if (verdict == nullptr || !verdict->ratio || !time) continue;
      category.values.push_back(
          {.series = side.label(),
           .value = *verdict->ratio,
           .interval = verdict->interval,
           .label = format_duration(*time),
           .tooltip = fmt::format("{}: {}, {}", side.label(), format_ratio(*verdict->ratio),
                                  name(verdict->outcome)),
           .colour = side.colour()});
    }
    const std::optional<double> own = view.value(place, place.sides.front(), phase, "time_ns");
    if (category.values.empty() || !own) continue;
    category.name += fmt::format(" ({} {})", reference, format_duration(*own));
    chart.categories.push_back(std::move(category));
  }
  if (chart.categories.empty()) return;
  section.blocks.emplace_back(Figure{
      fmt::format("Time by phase on the {}, with each ratio's interval. Further left is faster.",
                  name(place.key.on)),
      draw_chart(chart)});
}

}  // namespace perfrig::harness
