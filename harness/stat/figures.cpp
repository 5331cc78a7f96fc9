#include "harness/stat/figures.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "perfrig/events/generic.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kPerSecond = "/sec";
constexpr std::uint64_t kCacheMissBit = std::uint64_t{PERF_COUNT_HW_CACHE_RESULT_MISS} << 16;

struct RatioRule {
  std::uint64_t config;
  std::uint64_t divisor;
  double factor;
  const char* unit;
};

constexpr std::array<RatioRule, 3> kHardwareRatios{
    {{PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1, "insn per cycle"},
     {PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100, "of all branches"},
     {PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100, "of all cache refs"}}};

std::optional<RatioRule> ratio_rule_of(const Event& event) {
  const std::uint64_t config = event.config & kGenericEventBits;
  if (event.type == PERF_TYPE_HW_CACHE && (config & kCacheMissBit) != 0) {
    return RatioRule{config, config & ~kCacheMissBit, 100, "of all accesses"};
  }
  for (const RatioRule& rule : kHardwareRatios) {
    if (event.type == PERF_TYPE_HARDWARE && config == rule.config) return rule;
  }
  return std::nullopt;
}

bool count_the_same_tasks(const Event& one, const Event& other) {
  return one.cgroup == other.cgroup && one.chosen_cpus == other.chosen_cpus &&
         one.per_core == other.per_core;
}

bool is_divisor_of(const Event& divisor, const Event& event, const RatioRule& rule) {
  const bool other_cores = divisor.cpus && event.cpus && divisor.cpus != event.cpus;
  return !divisor.tool && divisor.type == event.type && !other_cores &&
         count_the_same_tasks(divisor, event) && divisor.sides == event.sides &&
         divisor.config == ((event.config & ~kGenericEventBits) | rule.divisor) &&
         divisor.exclude_user == event.exclude_user &&
         divisor.exclude_kernel == event.exclude_kernel && divisor.exclude_hv == event.exclude_hv;
}

// duration_time and constants have a row in the first aggregate only, so others are preferred.
std::optional<std::size_t> anchor_of_metric(const BoundMetric& bound, const EventList& events) {
  std::optional<std::size_t> anchor;
  for (std::size_t at = 0; at < bound.metric.events.size(); ++at) {
    const std::vector<std::size_t>& positions = bound.events[at].positions;
    if (!positions.empty() &&
        (!anchor || (events[*anchor].tool && !is_cpu_time_event(events[*anchor])))) {
      anchor = positions.front();
    }
  }
  return anchor;
}

std::string title_of_metric(const ResolvedMetric& metric) {
  const std::string suffix = metric.choice.modifiers.empty() ? "" : ":" + metric.choice.modifiers;
  return (metric.unit.empty() ? "" : metric.unit + "  ") + metric.name +
         (metric.name.ends_with(suffix) ? "" : suffix);
}

std::string cgroup_suffix(const Event& event) {
  return event.cgroup ? " in " + event.cgroup->name : "";
}

void shorten_rate(StatFigure& figure) {
  for (const char* prefix : {"K", "M", "G"}) {
    if (figure.value < 1000) return;
    figure.value /= 1000;
    figure.unit = prefix + std::string(kPerSecond);
  }
}

}  // namespace

StatFigures::StatFigures(const StatSetup& setup, const std::vector<StatLine>& lines,
                         bool metric_only)
    : setup_(setup), lines_(lines), metric_only_(metric_only) {
  std::vector<std::size_t> line_of(setup.events.size());
  std::vector<std::size_t> clocks;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (const std::size_t event : lines[line].events) line_of[event] = line;
    if (is_clock_event(event_of(line))) clocks.push_back(line);
  }
  has_metric_.resize(lines.size());
  std::map<std::string, int> uses;
  // In a table of metrics alone there is no column for the cgroup.
  const auto cgroup_of = [&](const BoundMetric& bound) {
    const auto anchor = anchor_of_metric(bound, setup.events);
    return anchor ? cgroup_suffix(setup.events[*anchor]) : "";
  };
  for (const BoundMetric& bound : setup.metrics)
    ++uses[title_of_metric(bound.metric) + cgroup_of(bound)];
  for (const BoundMetric& bound : setup.metrics) {
    StatFigure& figure = metrics_.emplace_back(StatFigure{.unit = title_of_metric(bound.metric)});
    if (uses[figure.unit + cgroup_of(bound)] > 1) figure.unit += " [" + bound.metric.pmu + "]";
    if (metric_only) figure.unit += cgroup_of(bound);
    if (const auto anchor = anchor_of_metric(bound, setup.events)) {
      figure.line = line_of[*anchor];
      has_metric_[*figure.line] = true;
    }
  }
  if (metric_only && !metrics_.empty()) return;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    const auto own = std::ranges::find_if(clocks, [&](std::size_t clock) {
      return count_the_same_tasks(event_of(clock), event_of(line));
    });
    const auto clock = own == clocks.end() ? std::nullopt : std::optional(*own);
    if (auto ratio = has_metric_[line] ? std::nullopt : ratio_for(line, clock)) {
      ratios_.push_back(std::move(*ratio));
    }
  }
}

std::optional<StatFigures::Ratio> StatFigures::ratio_for(std::size_t line,
                                                         std::optional<std::size_t> clock) const {
  const Event& event = event_of(line);
  if (event.tool || event.snapshot) return std::nullopt;
  if (is_clock_event(event)) return Ratio{.line = line, .unit = "CPUs utilized"};
  if (const auto rule = ratio_rule_of(event)) {
    for (std::size_t other = 0; other < lines_.size(); ++other) {
      if (is_divisor_of(event_of(other), event, *rule)) {
        return Ratio{line, other, rule->factor, rule->unit, 2};
      }
    }
  }
  // The clock is the CPUs' or the tasks', and says nothing about a package's counter.
  if (!clock || event.needs_cpu || event.per_package) return std::nullopt;
  if (event.type == PERF_TYPE_HARDWARE && (event.config & kGenericEventBits) == 0) {
    return Ratio{line, clock, 1, "GHz"};
  }
  return Ratio{line, clock, 1e9 * event.scale, std::string(kPerSecond)};
}

StatFigure StatFigures::evaluate(const Ratio& ratio, const StatTally& tally,
                                 std::size_t aggregate) const {
  const std::vector<StatCell>& cells = tally.cells[aggregate];
  const StatCell& count = cells[lines_[ratio.line].column];
  const StatCell& divisor = ratio.divisor ? cells[lines_[*ratio.divisor].column] : tally.elapsed;
  StatFigure figure{ratio.unit, NAN, ratio.decimals, ratio.line};
  if (count.state == StatCell::State::kCounted && divisor.value > 0) {
    figure.value = static_cast<double>(count.value / divisor.value) * ratio.factor;
  }
  const bool is_rate = ratio.unit == kPerSecond;
  if (metric_only_) {
    const Event& event = event_of(ratio.line);
    figure.unit = (is_rate ? event.name : "") + ratio.unit + cgroup_suffix(event);
  } else if (is_rate) {
    shorten_rate(figure);
  }
  return figure;
}

std::vector<StatFigure> StatFigures::of(const StatTally& tally, std::size_t aggregate) const {
  std::vector<StatFigure> figures = metrics_;
  std::vector<std::optional<double>> counts(metrics_.empty() ? 0 : setup_.events.size());
  std::vector<std::size_t> sites(counts.size());
  for (std::size_t event = 0; event < counts.size(); ++event) {
    const StatCell& cell = tally.cells[aggregate][event];
    sites[event] = cell.sites;
    if (cell.state == StatCell::State::kCounted) counts[event] = static_cast<double>(cell.value);
    // Left out, it would let the sum of the event's other PMUs pass for the whole.
    if (cell.state == StatCell::State::kNotSupported) counts[event] = NAN;
  }
  for (std::size_t at = 0; at < metrics_.size(); ++at) {
    figures[at].value = evaluate_metric(setup_.metrics[at], counts, sites).value;
  }
  for (const Ratio& ratio : ratios_) {
    StatFigure figure = evaluate(ratio, tally, aggregate);
    if (metric_only_ || !std::isnan(figure.value)) figures.push_back(std::move(figure));
  }
  return figures;
}

}  // namespace perfrig::harness
