#include "harness/stat/tally.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "perfrig/counting/per_package.h"

namespace perfrig::harness {
namespace {

using CellState = StatCell::State;

StatCell cell_of_time(std::chrono::nanoseconds value, std::chrono::nanoseconds elapsed) {
  const auto time = static_cast<double>(elapsed.count());
  return {.state = time > 0 ? CellState::kCounted : CellState::kNotCounted,
          .value = static_cast<long double>(value.count()),
          .enabled = time,
          .running = time,
          .sites = 1};
}

// The sites of one row, and the CPU time of the CPUs or tasks that it stands for.
struct TimedAggregate {
  Aggregate aggregate;
  CpuTimes cpu;
  std::size_t timed_sites = 1;
};

// Each CPU or thread of the target has CPU time, also where no counter is open.
std::vector<TimedAggregate> timed_parts_of_target(const ToolTimes& times, const StatSetup& setup,
                                                  const StatOptions& options) {
  std::vector<Site> sites;
  for (const Cpu cpu : setup.target.cpus) sites.push_back({.cpu = cpu});
  for (const auto& [thread, label] : setup.thread_labels) sites.push_back({.thread = thread});
  std::vector<TimedAggregate> rows;
  for (const Aggregate& part : stat_aggregates(setup, options, sites)) {
    rows.push_back({.aggregate = {.label = part.label}, .timed_sites = part.sites.size()});
    for (const std::size_t at : part.sites) {
      const auto found = times.cpu.find(sites[at].cpu ? number(*sites[at].cpu) : *sites[at].thread);
      if (found != times.cpu.end()) rows.back().cpu += found->second;
    }
  }
  return rows;
}

std::vector<TimedAggregate> timed_aggregates(const std::vector<Site>& sites, const ToolTimes& times,
                                             const StatSetup& setup, const StatOptions& options) {
  std::vector<TimedAggregate> rows;
  if (options.breakdown != StatBreakdown::kNone &&
      std::any_of(setup.events.begin(), setup.events.end(), is_cpu_time_event)) {
    rows = timed_parts_of_target(times, setup, options);
  }
  std::map<std::string, std::size_t> row_of_label;
  for (std::size_t row = 0; row < rows.size(); ++row) row_of_label[rows[row].aggregate.label] = row;
  for (Aggregate& counted : stat_aggregates(setup, options, sites)) {
    const auto row = row_of_label.find(counted.label);
    (row == row_of_label.end() ? rows.emplace_back() : rows[row->second]).aggregate =
        std::move(counted);
  }
  if (options.breakdown == StatBreakdown::kNone) {
    for (const auto& [id, spent] : times.cpu) rows.front().cpu += spent;
  }
  return rows;
}

StatCell cell_of_tool_event(const Event& event, const TimedAggregate& row,
                            std::chrono::nanoseconds elapsed) {
  const ToolEvent tool = event.tool.value();
  if (tool == ToolEvent::kConstant) {
    if (!event.constant) return {.state = CellState::kNotCounted, .sites = 1};
    StatCell cell = cell_of_time({}, elapsed);
    cell.value = *event.constant;
    return cell;
  }
  if (tool == ToolEvent::kDuration) return cell_of_time(elapsed, elapsed);
  if (event.cgroup || event.chosen_cpus) return {.state = CellState::kNotSupported, .sites = 1};
  StatCell cell =
      cell_of_time(tool == ToolEvent::kUserTime ? row.cpu.user : row.cpu.system, elapsed);
  cell.sites = row.timed_sites;
  return cell;
}

// A PMU that counts on none of the requested CPUs is no part of what was asked for.
void drop_unrequested_pmus(StatLine& line, const EventList& events, const CpuMap& requested) {
  const auto elsewhere = [&](std::size_t at) {
    return events[at].cpus && intersect(*events[at].cpus, requested).empty();
  };
  if (!std::all_of(line.events.begin(), line.events.end(), elsewhere)) {
    std::erase_if(line.events, elsewhere);
  }
}

StatCell cell_of_events(const Readings& readings, const Counters& counters,
                        std::span<const std::size_t> events, const Aggregate& aggregate,
                        Scaling scaling) {
  // Where one of several PMUs is missing, the others' sum would pass for the whole.
  for (const std::size_t event : events) {
    const EventStatus::State state = counters.status(event).state;
    if (state == EventStatus::State::kOpen) continue;
    const bool refused = state == EventStatus::State::kNotSupported;
    return {.state = refused ? CellState::kNotSupported : CellState::kNotCounted,
            .sites = aggregate.sites.size()};
  }
  const Count count = add_up(readings, events, aggregate, scaling);
  if (count.sites == 0) return {};
  return {.state = count.value ? CellState::kCounted : CellState::kNotCounted,
          .value = static_cast<long double>(count.value.value_or(0)),
          .enabled = static_cast<double>(count.enabled),
          .running = static_cast<double>(count.running),
          .sites = count.sites};
}

Aggregate core_around(const Aggregate& cpu, const std::vector<Aggregate>& cores) {
  const auto found = std::ranges::find_if(cores, [&](const Aggregate& core) {
    return !cpu.sites.empty() && std::ranges::count(core.sites, cpu.sites.front()) > 0;
  });
  return found == cores.end() ? Aggregate{} : *found;
}

// A `slots` that was added is at the end of the list, and is shown before what needed it.
void show_slots_first(std::vector<StatLine>& lines, const EventList& events) {
  const auto has = [&](TopdownRole role) {
    return [&events, role](const StatLine& line) { return events[line.events[0]].topdown == role; };
  };
  const auto fraction = std::ranges::find_if(lines, has(TopdownRole::kFraction));
  const auto slots = std::ranges::find_if(lines, has(TopdownRole::kSlots));
  if (slots != lines.end() && slots > fraction) std::rotate(fraction, slots, slots + 1);
}

}  // namespace

std::vector<StatLine> stat_lines(const EventList& events, bool merge_pmus) {
  std::vector<StatLine> lines;
  std::size_t next_column = events.size();
  for (std::vector<std::size_t>& set : merged_events(events)) {
    if (merge_pmus && set.size() > 1) {
      lines.push_back({std::move(set), next_column++});
    } else {
      for (const std::size_t event : set) lines.push_back({{event}, event});
    }
  }
  show_slots_first(lines, events);
  return lines;
}

StatTally tally_readings(Readings readings, const Counters& counters, const ToolTimes& times,
                         const StatSetup& setup, const StatOptions& options) {
  const EventList& events = counters.events();
  if (setup.topology) {
    drop_package_duplicates(readings, events, *setup.topology, counters.lost_cpus());
  }
  StatTally tally{.elapsed = cell_of_time(times.elapsed, times.elapsed)};
  const bool any_merge =
      std::ranges::any_of(events, [](const Event& event) { return event.merge_key.has_value(); });
  auto lines = any_merge ? stat_lines(events, options.merge_pmus) : std::vector<StatLine>();
  std::erase_if(lines, [&](const StatLine& line) { return line.column < events.size(); });
  for (StatLine& line : lines) drop_unrequested_pmus(line, events, setup.target.cpus);
  std::vector<Aggregate> cores;
  if (options.breakdown == StatBreakdown::kCpu && setup.topology) {
    cores = aggregate_by_unit(readings.sites(), setup.topology->cores);
  }
  for (const auto& row : timed_aggregates(readings.sites(), times, setup, options)) {
    const Aggregate& aggregate = tally.aggregates.emplace_back(row.aggregate);
    std::vector<StatCell>& cells = tally.cells.emplace_back();
    const Aggregate& core = tally.cores.emplace_back(core_around(aggregate, cores));
    const auto cell_of = [&](std::span<const std::size_t> line) {
      const Event& event = events[line.front()];
      if (event.tool) return cell_of_tool_event(event, row, times.elapsed);
      const bool by_core = event.per_core && !core.sites.empty();
      return cell_of_events(readings, counters, line, by_core ? core : aggregate, options.scaling);
    };
    cells.reserve(events.size() + lines.size());
    for (std::size_t event = 0; event < events.size(); ++event)
      cells.push_back(cell_of({&event, 1}));
    for (const StatLine& line : lines) cells.push_back(cell_of(line.events));
  }
  return tally;
}

void StatMean::Spread::add(StatCell& mean, const StatCell& sample) {
  if (samples == 0 && sample.state >= mean.state) mean = sample;
  if (sample.state != CellState::kCounted) return;
  const auto count = static_cast<double>(++samples);
  const long double step = sample.value - mean.value;
  mean.value += step / count;
  squares += step * (sample.value - mean.value);
  mean.enabled += (sample.enabled - mean.enabled) / count;
  mean.running += (sample.running - mean.running) / count;
}

double StatMean::Spread::noise(const StatCell& mean) const {
  if (samples < 2 || mean.value == 0) return 0;
  const auto count = static_cast<double>(samples);
  return static_cast<double>(std::sqrt(squares / (count - 1) / count) / mean.value);
}

void StatMean::add(const StatTally& run) {
  if (mean_) {
    ++mean_->runs;
  } else {
    mean_ = run;
    spreads_.assign(run.cells.size(), std::vector<Spread>(run.cells.front().size()));
  }
  elapsed_.add(mean_->elapsed, run.elapsed);
  mean_->each_elapsed.push_back(static_cast<double>(run.elapsed.value));
  for (std::size_t row = 0; row < spreads_.size(); ++row) {
    for (std::size_t column = 0; column < spreads_[row].size(); ++column) {
      spreads_[row][column].add(mean_->cells[row][column], run.cells.at(row).at(column));
    }
  }
}

StatTally StatMean::result() const {
  StatTally mean = mean_.value();
  mean.elapsed.noise = elapsed_.noise(mean.elapsed);
  for (std::size_t row = 0; row < spreads_.size(); ++row) {
    for (std::size_t column = 0; column < spreads_[row].size(); ++column) {
      mean.cells[row][column].noise = spreads_[row][column].noise(mean.cells[row][column]);
    }
  }
  return mean;
}

}  // namespace perfrig::harness
