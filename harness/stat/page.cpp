#include "harness/stat/page.h"

#include <algorithm>
#include <utility>

namespace perfrig::harness {
namespace {

StatRow row_of_figures(const Aggregate& aggregate, std::vector<StatFigure> figures) {
  return {.place = aggregate.label, .cpus = aggregate.sites.size(), .figures = std::move(figures)};
}

StatRow row_of_line(const Event& event, const StatLine& line, const StatCell& cell,
                    const Aggregate& aggregate) {
  const bool one_of_several = event.merge_key && line.events.size() == 1;
  return {.place = aggregate.label,
          .cpus = cell.sites,
          .count = cell,
          .event = one_of_several ? event.name + " [" + event.pmu + "]" : event.name,
          .unit = event.unit,
          .scale = event.scale};
}

// A row, and its line; figures of no line come after the last.
using LineRow = std::pair<std::size_t, StatRow>;

void add_aggregate_rows(std::vector<LineRow>& rows, const StatTally& tally, std::size_t aggregate,
                        const std::vector<StatLine>& lines, const EventList& events,
                        std::vector<StatFigure> figures) {
  std::vector<std::vector<StatFigure>> beside(lines.size() + 1);
  for (StatFigure& figure : figures) {
    beside[figure.line.value_or(lines.size())].push_back(std::move(figure));
  }
  for (std::size_t line = 0; line < lines.size(); ++line) {
    const Event& event = events[lines[line].events.front()];
    const StatCell& cell = tally.cells[aggregate][lines[line].column];
    const bool repeated = event.tool == ToolEvent::kDuration && aggregate > 0;
    if (cell.state == StatCell::State::kAbsent || repeated) continue;
    rows.emplace_back(line, row_of_line(event, lines[line], cell, tally.aggregates[aggregate]));
    rows.back().second.figures = std::move(beside[line]);
  }
  if (beside.back().empty()) return;
  rows.emplace_back(lines.size(), row_of_figures(tally.aggregates[aggregate], beside.back()));
}

}  // namespace

StatPage lay_out_page(const StatTally& tally, const StatSetup& setup, const StatOptions& options) {
  StatPage page{.subject = setup.subject, .runs = tally.runs, .elapsed = tally.elapsed};
  const std::vector<StatLine> lines = stat_lines(setup.events, options.merge_pmus);
  const StatFigures figures(setup, lines, options.metric_only);
  std::vector<LineRow> rows;
  for (std::size_t aggregate = 0; aggregate < tally.aggregates.size(); ++aggregate) {
    if (options.metric_only) {
      rows.emplace_back(0,
                        row_of_figures(tally.aggregates[aggregate], figures.of(tally, aggregate)));
    } else {
      add_aggregate_rows(rows, tally, aggregate, lines, setup.events, figures.of(tally, aggregate));
    }
  }
  const bool by_thread = options.breakdown == StatBreakdown::kThread;
  if (by_thread && options.processes.empty() && options.threads.empty()) {
    // Most of a machine's threads sleep.
    std::erase_if(rows, [](const LineRow& row) {
      const StatCell& count = row.second.count;
      return count.state >= StatCell::State::kNotCounted && count.value == 0;
    });
  }
  if (by_thread || options.breakdown == StatBreakdown::kCpu) {
    std::stable_sort(rows.begin(), rows.end(), [&](const LineRow& a, const LineRow& b) {
      if (a.first != b.first) return a.first < b.first;
      return by_thread && a.second.count.value > b.second.count.value;
    });
  }
  page.rows.reserve(rows.size());
  for (auto& [line, row] : rows) page.rows.push_back(std::move(row));
  return page;
}

}  // namespace perfrig::harness
