// The rows of `compare --before --after`: the verdict, each metric, and the syscalls by name.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "harness/report/chart.h"
#include "harness/report/sections.h"
#include "harness/report/text_format.h"
#include "harness/results/run_file.h"
#include "harness/results/variant.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kNamedCallPrefix = "syscalls:";

// In the order of the table.
constexpr std::array<std::pair<const char*, const char*>, 7> kCommandMetrics = {{
    {"time_ns", "wall time"},
    {"cpu_time_ns", "CPU time"},
    {"syscalls", "syscalls"},
    {"ipis", "IPIs"},
    {"idle_ipis", "IPIs while idle"},
    {"event_operations", "event operations"},
    {"away_operations", "operations away"},
}};

struct CommandRow {
  const Measurement* before = nullptr;
  const Measurement* after = nullptr;
  const Verdict* verdict = nullptr;

  bool measured() const { return before != nullptr && after != nullptr; }
};

// By metric.
using CommandRows = std::map<std::string, CommandRow>;
// By what is left of a key without its subject and metric.
using CommandCases = std::map<Key, CommandRows>;

CommandCases command_cases_of(const Run& run) {
  CommandCases cases;
  const auto row_of = [&](Key key) -> CommandRow& {
    const std::string metric = std::exchange(key.metric, "");
    key.subject.clear();
    // Only a guest's times have this tag, and they belong with its counts.
    key.variant = without_tag(key.variant, kEmulatedTag);
    return cases[key][metric];
  };
  for (const Measurement& measurement : run.measurements) {
    if (measurement.key.subject == "before") row_of(measurement.key).before = &measurement;
    if (measurement.key.subject == "after") row_of(measurement.key).after = &measurement;
  }
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.key.subject == "after") row_of(verdict.key).verdict = &verdict;
  }
  return cases;
}

std::string command_case_title(const Key& key) {
  return fmt::format("{}, {}, {}{}{}", name(key.on),
                     count_of(static_cast<std::size_t>(key.cpus), "CPU"), key.load,
                     key.variant.empty() ? "" : ", ", key.variant);
}

std::string command_metric_title(const std::string& metric) {
  if (metric.starts_with(kNamedCallPrefix)) {
    return metric.substr(kNamedCallPrefix.size()) + " calls";
  }
  for (const auto& [known, title] : kCommandMetrics) {
    if (metric == known) return title;
  }
  return metric;
}

bool has_exact_interval(const Verdict& verdict) {
  return verdict.interval && (*verdict.interval)[0] == (*verdict.interval)[1];
}

std::string command_value(const Measurement* measurement) {
  return measurement == nullptr ? "" : format_value(measurement->key.metric, measurement->value);
}

std::string command_change(double ratio) {
  return ratio >= 2 ? format_ratio(ratio) : format_change(ratio);
}

std::string command_interval(const Verdict& verdict) {
  if (!verdict.interval) return "";
  if (has_exact_interval(verdict)) return "exact";
  return command_change((*verdict.interval)[0]) + " to " + command_change((*verdict.interval)[1]);
}

Table command_metrics_table(const CommandRows& rows) {
  Table table{.columns = {{"Metric"},
                          {"Before", true},
                          {"After", true},
                          {"Change", true},
                          {"Interval", true},
                          {"Verdict"},
                          {"Pairs", true}}};
  for (const auto& [metric, title] : kCommandMetrics) {
    const auto found = rows.find(metric);
    if (found == rows.end()) continue;
    const auto [before, after, verdict] = found->second;
    std::vector<Cell> cells = {{title},
                               {command_value(before)},
                               {command_value(after)},
                               {},
                               {},
                               {},
                               {std::to_string(after == nullptr ? 0 : after->samples.size())}};
    if (verdict != nullptr) {
      cells[3].text = verdict->ratio ? command_change(*verdict->ratio) : "";
      cells[4].text = command_interval(*verdict);
      cells[5] = {fmt::format("{}{}", name(verdict->outcome), verdict->gate ? "" : " (no gate)"),
                  tone_of(verdict->outcome)};
    } else if (after != nullptr && has_tag(after->key.variant, kEmulatedTag)) {
      cells[5] = {"emulated", Tone::kMuted};
    }
    table.rows.push_back(std::move(cells));
  }
  return table;
}

double difference_in(const CommandRow& row) { return row.after->value - row.before->value; }

// The greatest differences first.
std::vector<CommandRow> named_calls(const CommandRows& rows, bool only_changed) {
  std::vector<CommandRow> calls;
  for (const auto& [metric, row] : rows) {
    if (!metric.starts_with(kNamedCallPrefix) || !row.measured()) continue;
    if (!only_changed || difference_in(row) != 0) calls.push_back(row);
  }
  std::ranges::stable_sort(calls, std::greater(),
                           [](const CommandRow& row) { return std::abs(difference_in(row)); });
  return calls;
}

Table command_calls_table(const CommandRows& rows, bool only_changed) {
  const auto varies = [](const Measurement* side) {
    return std::ranges::any_of(side->samples, [&](double count) { return count != side->value; });
  };
  Table table{
      .columns = {
          {"Syscall"}, {"Before", true}, {"After", true}, {"Difference", true}, {"Between runs"}}};
  for (const CommandRow& row : named_calls(rows, only_changed)) {
    table.rows.push_back(
        {{row.after->key.metric.substr(kNamedCallPrefix.size())},
         {command_value(row.before)},
         {command_value(row.after)},
         {(difference_in(row) > 0 ? "+" : "") + format_count(difference_in(row)),
          row.verdict != nullptr ? tone_of(row.verdict->outcome) : Tone::kPlain},
         {varies(row.before) || varies(row.after) ? "varies" : "steady", Tone::kMuted}});
  }
  return table;
}

Figure command_times_figure(const CommandRow& times) {
  XyChart chart{.x = {.title = "Pair"}, .y = {.title = "Wall time", .label = format_duration}};
  for (const Measurement* side : {times.before, times.after}) {
    ChartSeries series{.name = side->key.subject,
                       .line = false,
                       .marker = side == times.before ? Marker::kRing : Marker::kDiamond};
    constexpr std::size_t kMostPoints = 300;
    const std::size_t step = 1 + side->samples.size() / kMostPoints;
    for (std::size_t pair = 0; pair < side->samples.size(); pair += step) {
      series.points.push_back({.x = static_cast<double>(pair + 1),
                               .y = side->samples[pair],
                               .tooltip = format_duration(side->samples[pair])});
    }
    chart.series.push_back(std::move(series));
  }
  return {"Wall time of each run. The two runs of a pair are made in random order.",
          draw_chart(chart)};
}

// Such as "wall time 10.1 ms to 11.2 ms (+8.0% to +12.1%)".
std::string command_clause(const std::string& metric, const CommandRow& row) {
  std::string clause = command_metric_title(metric);
  const Verdict& verdict = *row.verdict;
  if (verdict.outcome == Outcome::kInconclusive) return clause + " (" + verdict.detail + ")";
  if (verdict.outcome == Outcome::kUnchanged || !row.measured()) return clause;
  clause += fmt::format(" from {} to {}", command_value(row.before), command_value(row.after));
  if (!verdict.interval || has_exact_interval(verdict)) return clause;
  return clause + " (" + command_interval(verdict) + ")";
}

void add_command_sentences(const Key& key, const CommandRows& rows, Outcome outcome,
                           Document& document) {
  std::vector<std::string> clauses;
  const auto add = [&](const std::string& metric) {
    const auto found = rows.find(metric);
    if (found == rows.end()) return;
    const Verdict* verdict = found->second.verdict;
    if (verdict == nullptr || !verdict->gate || verdict->outcome != outcome) return;
    clauses.push_back(command_clause(metric, found->second));
  };
  for (const auto& known : kCommandMetrics) add(known.first);
  // A few names explain the total; more than that are the table's to show.
  constexpr std::size_t kMostClauses = 5;
  for (const CommandRow& row : named_calls(rows, false)) {
    if (clauses.size() < kMostClauses) add(row.after->key.metric);
  }
  if (clauses.empty()) return;
  const bool open = outcome == Outcome::kInconclusive;
  std::string lead(name(outcome));
  lead[0] = static_cast<char>(lead[0] - 'a' + 'A');
  document.findings.push_back(
      {fmt::format("{} ({}): {}.{}", lead, command_case_title(key),
                   join(clauses, outcome == Outcome::kUnchanged ? ", " : "; "),
                   open ? " More pairs (--budget) may settle it; --gate leaves a metric out." : ""),
       tone_of(outcome)});
}

}  // namespace

void describe_commands(const Run& run, Document& document) {
  const CommandCases cases = command_cases_of(run);
  if (cases.empty()) return;
  for (const Outcome outcome :
       {Outcome::kRegressed, Outcome::kInconclusive, Outcome::kImproved, Outcome::kUnchanged}) {
    for (const auto& [key, rows] : cases) add_command_sentences(key, rows, outcome, document);
  }
  const auto& versions = run.context.versions;
  if (versions.contains("command before") && versions.contains("command after")) {
    document.sections.push_back(
        {"Commands",
         {Preformatted{fmt::format("before  {}\nafter   {}", versions.at("command before"),
                                   versions.at("command after"))}}});
  }
  for (const auto& [key, rows] : cases) {
    const std::string title = command_case_title(key);
    Section section{"Before and after: " + title, {command_metrics_table(rows)}};
    if (Table changed = command_calls_table(rows, true); !changed.rows.empty()) {
      section.blocks.emplace_back(std::move(changed));
    }
    if (const auto times = rows.find("time_ns"); times != rows.end() && times->second.measured()) {
      section.blocks.emplace_back(command_times_figure(times->second));
    }
    document.sections.push_back(std::move(section));
    if (Table all = command_calls_table(rows, false); !all.rows.empty()) {
      document.sections.push_back({"All syscalls: " + title, {std::move(all)}, true});
    }
  }
}

}  // namespace perfrig::harness
