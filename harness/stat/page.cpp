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
          .cgroup = event.cgroup ? event.cgroup->name : "",
          .scale = event.scale};
}

// No counter of this thread ever ran.
bool slept_through(const std::vector<StatCell>& cells, const EventList& events) {
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (!events[event].tool && cells[event].state == StatCell::State::kCounted) return false;
  }
  return true;
}

void add_aggregate_rows(std::vector<StatRow>& rows, const StatTally& tally, std::size_t aggregate,
                        const std::vector<StatLine>& lines, const EventList& events,
                        std::vector<StatFigure> figures) {
  std::vector<std::vector<StatFigure>> beside(lines.size() + 1);
  for (StatFigure& figure : figures) {
    beside[figure.line.value_or(lines.size())].push_back(std::move(figure));
  }
  for (std::size_t line = 0; line < lines.size(); ++line) {
    const Event& event = events[lines[line].events.front()];
    const StatCell& cell = tally.cells[aggregate][lines[line].column];
    const Aggregate& own = tally.aggregates[aggregate];
    const Aggregate& core = tally.cores[aggregate];
    const bool of_core = event.per_core && !core.sites.empty();
    const bool repeated = of_core ? core.sites.front() != own.sites.front()
                                  : event.tool && !is_cpu_time_event(event) && aggregate > 0;
    if (cell.state == StatCell::State::kAbsent || repeated) continue;
    rows.push_back(row_of_line(event, lines[line], cell, of_core ? core : own));
    rows.back().line = line;
    rows.back().of_core = of_core;
    rows.back().figures = std::move(beside[line]);
  }
  if (beside.back().empty()) return;
  rows.push_back(row_of_figures(tally.aggregates[aggregate], beside.back()));
  rows.back().line = lines.size();
}

// A metric may stand beside a count of 0, and is still wanted.
void hide_zero_rows(std::vector<StatRow>& rows, const StatFigures& figures) {
  std::erase_if(rows, [&](const StatRow& row) {
    const StatCell& count = row.count;
    return count.state == StatCell::State::kCounted && count.value == 0 &&
           !figures.has_metric_beside(row.line);
  });
}

}  // namespace

StatLayout::StatLayout(const StatSetup& setup, const StatOptions& options)
    : setup_(setup),
      options_(options),
      lines_(stat_lines(setup.events, options.merge_pmus)),
      figures_(setup, lines_, options.metric_only) {}

StatPage StatLayout::page_of(const StatTally& tally) const {
  StatPage page{.subject = setup_.subject,
                .runs = tally.runs,
                .elapsed = tally.elapsed,
                .has_cgroups = !setup_.cgroups.empty()};
  if (options_.table) page.each_elapsed = tally.each_elapsed;
  const bool by_thread = options_.breakdown == StatBreakdown::kThread;
  // Most of a machine's threads sleep, and get no row.
  const bool all_threads = by_thread && options_.processes.empty() && options_.threads.empty();
  const auto slept = [&](const auto& cells) { return slept_through(cells, setup_.events); };
  const bool hides_sleepers = all_threads && !std::ranges::all_of(tally.cells, slept);
  std::vector<StatRow>& rows = page.rows;
  rows.reserve(lines_.size());
  for (std::size_t aggregate = 0; aggregate < tally.aggregates.size(); ++aggregate) {
    if (options_.metric_only) {
      if (hides_sleepers && slept(tally.cells[aggregate])) continue;
      rows.push_back(row_of_figures(tally.aggregates[aggregate], figures_.of(tally, aggregate)));
    } else {
      add_aggregate_rows(rows, tally, aggregate, lines_, setup_.events,
                         figures_.of(tally, aggregate));
    }
  }
  if (all_threads) {
    std::erase_if(rows, [](const StatRow& row) {
      const StatCell& count = row.count;
      return count.state >= StatCell::State::kNotCounted && count.value == 0;
    });
  }
  if (options_.hide_zeros) hide_zero_rows(rows, figures_);
  if (by_thread || options_.breakdown == StatBreakdown::kCpu) {
    std::stable_sort(rows.begin(), rows.end(), [&](const StatRow& a, const StatRow& b) {
      if (a.line != b.line) return a.line < b.line;
      return by_thread && a.count.value > b.count.value;
    });
  }
  return page;
}

}  // namespace perfrig::harness
