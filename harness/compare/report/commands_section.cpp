// The rows of `compare --before --after`: the verdict, each metric, and the syscalls by name.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "harness/compare/report/sections.h"
#include "harness/compare/report/sweep_parts.h"
#include "harness/report/chart.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"
#include "harness/results/row_index.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

struct CommandRow {
  const Measurement* before = nullptr;
  const Measurement* after = nullptr;
  const Verdict* verdict = nullptr;

  bool measured() const { return before != nullptr && after != nullptr; }
};

struct CommandCase {
  std::string title;
  std::map<Quantity, CommandRow> rows;
};

std::vector<CommandCase> command_cases_of(const RowIndex& index) {
  std::vector<CommandCase> cases;
  for (const Scenario& scenario : index.scenarios()) {
    if (!scenario.has({kBefore}) && !scenario.has({kAfter})) continue;
    auto& rows = cases.emplace_back(CommandCase{placed_label(scenario)}).rows;
    for (const Measurement* row : index.rows_beside(scenario.key({}))) {
      if (row->key.subject == kBefore) rows[row->key.metric].before = row;
      if (row->key.subject == kAfter) rows[row->key.metric].after = row;
    }
    for (const Verdict* verdict : index.verdicts_beside(scenario.key({}))) {
      if (verdict->key.subject == kAfter) rows[verdict->key.metric].verdict = verdict;
    }
  }
  return cases;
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

// Reported figures come first, and of those the worst.
std::vector<std::pair<Quantity, CommandRow>> rows_by_weight(const CommandCase& one) {
  std::vector<std::pair<Quantity, CommandRow>> rows(one.rows.begin(), one.rows.end());
  std::ranges::stable_sort(rows, {}, [](const auto& row) {
    constexpr std::array kOrder{Outcome::kRegressed, Outcome::kInconclusive, Outcome::kImproved,
                                Outcome::kUnchanged};
    const Verdict* verdict = row.second.verdict;
    if (row.first.kind != Quantity::kReported || verdict == nullptr)
      return std::pair(std::ssize(kOrder), 0.0);
    return std::pair(std::ranges::find(kOrder, verdict->outcome) - kOrder.begin(),
                     -std::abs(std::log(verdict->ratio.value_or(0))));
  });
  return rows;
}

Table command_metrics_table(const CommandCase& one) {
  Table table{.columns = {{"Metric"},
                          {"Before", true, "not measured"},
                          {"After", true, "not measured"},
                          {"Change", true, "n/a"},
                          {"Interval", true, "n/a"},
                          {"Verdict", false, "not judged"},
                          {"Pairs", true}}};
  for (const auto& [metric, row] : rows_by_weight(one)) {
    if (metric.kind == Quantity::kCall) continue;
    const auto [before, after, verdict] = row;
    std::vector<Cell>& cells = table.rows.emplace_back(table.columns.size());
    cells[0].text = in_words(metric);
    cells[1].text = command_value(before);
    cells[2].text = command_value(after);
    if (verdict != nullptr) {
      cells[3].text = verdict->ratio ? command_change(*verdict->ratio) : "";
      cells[4].text = command_interval(*verdict);
      cells[5] = outcome_cell(verdict->outcome);
      if (!verdict->gate) cells[5].text += " (no gate)";
    } else if (after != nullptr && after->key.variant.emulated) {
      cells[5] = {"emulated", Tone::kMuted};
    }
    cells[6].text = std::to_string(after == nullptr ? 0 : after->samples.size());
  }
  return table;
}

double difference_in(const CommandRow& row) { return row.after->value - row.before->value; }

// The greatest differences first.
std::vector<CommandRow> named_calls(const CommandCase& one, bool only_changed) {
  std::vector<CommandRow> calls;
  for (const auto& [metric, row] : one.rows) {
    if (metric.kind != Quantity::kCall || !row.measured()) continue;
    if (!only_changed || difference_in(row) != 0) calls.push_back(row);
  }
  std::ranges::stable_sort(calls, std::greater(),
                           [](const CommandRow& row) { return std::abs(difference_in(row)); });
  return calls;
}

Table command_calls_table(const CommandCase& one, bool only_changed) {
  const auto varies = [](const Measurement* side) {
    return std::ranges::any_of(side->samples, [&](double count) { return count != side->value; });
  };
  Table table{
      .columns = {
          {"Syscall"}, {"Before", true}, {"After", true}, {"Difference", true}, {"Between runs"}}};
  for (const CommandRow& row : named_calls(one, only_changed)) {
    table.rows.push_back(
        {{row.after->key.metric.name},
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

// Such as "wall time from 10.1 ms to 11.2 ms (+8.0% to +12.1%)".
std::string command_clause(const CommandRow& row) {
  const Verdict& verdict = *row.verdict;
  std::string clause = in_words(verdict.key.metric);
  if (verdict.outcome == Outcome::kInconclusive) return clause + " (" + verdict.detail + ")";
  if (verdict.outcome == Outcome::kUnchanged || !row.measured()) return clause;
  clause += fmt::format(" from {} to {}", command_value(row.before), command_value(row.after));
  if (!verdict.interval || has_exact_interval(verdict)) return clause;
  return clause + " (" + command_interval(verdict) + ")";
}

// The rows of a case whose gates have that outcome.
std::vector<CommandRow> gates_with(const CommandCase& one, Outcome outcome) {
  std::vector<CommandRow> gates;
  for (const auto& [metric, row] : rows_by_weight(one)) {
    if (metric.kind != Quantity::kCall || !row.measured()) gates.push_back(row);
  }
  std::ranges::copy(named_calls(one, false), std::back_inserter(gates));
  std::erase_if(gates, [&](const CommandRow& row) {
    return row.verdict == nullptr || !row.verdict->gate || row.verdict->outcome != outcome;
  });
  // A few names explain the total; more than that are the table's to show.
  constexpr std::size_t kMostClauses = 5;
  gates.resize(std::min(gates.size(), kMostClauses));
  return gates;
}

std::size_t figures_left_out(const CommandCase& one, Outcome outcome) {
  const auto counts = [&](const CommandRow& row) {
    return row.verdict != nullptr && row.verdict->key.metric.kind == Quantity::kReported &&
           row.verdict->outcome == outcome;
  };
  return static_cast<std::size_t>(
      std::ranges::count_if(one.rows, counts, [](const auto& row) { return row.second; }) -
      std::ranges::count_if(gates_with(one, outcome), counts));
}

// More pairs only narrow the interval of a ratio.
std::string advice_on(const std::vector<CommandRow>& undecided) {
  const auto has_ratio = [](const CommandRow& row) { return row.verdict->ratio.has_value(); };
  return std::ranges::any_of(undecided, has_ratio)
             ? " More pairs (--budget) may settle it; --gate leaves a metric out."
             : " --gate leaves a metric out.";
}

// Cases in which the same metrics have that outcome share a sentence, with the last one's figures.
void add_command_sentences(const std::vector<CommandCase>& cases, Outcome outcome,
                           Document& document) {
  std::map<std::set<Quantity>, std::vector<const CommandCase*>> alike;
  for (const CommandCase& one : cases) {
    std::set<Quantity> metrics;
    for (const CommandRow& row : gates_with(one, outcome)) metrics.insert(row.verdict->key.metric);
    if (!metrics.empty()) alike[metrics].push_back(&one);
  }
  for (const auto& [metrics, group] : alike) {
    const CommandCase& shown = *group.back();
    std::vector<std::string> clauses;
    std::ranges::transform(gates_with(shown, outcome), std::back_inserter(clauses), command_clause);
    if (const std::size_t more = figures_left_out(shown, outcome); more > 0) {
      clauses.push_back("and " + count_of(more, "more figure"));
    }
    std::string text = fmt::format("{} ({}): {}.", capitalised(name(outcome)), shown.title,
                                   join(clauses, outcome == Outcome::kUnchanged ? ", " : "; "));
    if (group.size() > 1)
      text += " Likewise in " + count_of(group.size() - 1, "other scenario") + ".";
    if (outcome == Outcome::kInconclusive) text += advice_on(gates_with(shown, outcome));
    document.findings.push_back({text, tone_of(outcome)});
    if (document.summary.rows.empty()) document.summary = command_metrics_table(shown);
  }
}

}  // namespace

void describe_commands(const Run& run, Document& document) {
  const std::vector<CommandCase> cases = command_cases_of(RowIndex(run));
  if (cases.empty()) return;
  for (const Outcome outcome :
       {Outcome::kRegressed, Outcome::kInconclusive, Outcome::kImproved, Outcome::kUnchanged}) {
    add_command_sentences(cases, outcome, document);
  }
  const auto before = run.versions.find(command_entry(kBefore));
  const auto after = run.versions.find(command_entry(kAfter));
  if (before != run.versions.end() && after != run.versions.end()) {
    document.sections.push_back(
        {"Commands",
         {Preformatted{fmt::format("before  {}\nafter   {}", before->second, after->second)}}});
  }
  for (const CommandCase& one : cases) {
    Section section{"Before and after: " + one.title, {command_metrics_table(one)}};
    if (Table changed = command_calls_table(one, true); !changed.rows.empty()) {
      section.blocks.emplace_back(std::move(changed));
    }
    if (const auto times = one.rows.find(Quantity::kTime);
        times != one.rows.end() && times->second.measured()) {
      section.blocks.emplace_back(command_times_figure(times->second));
    }
    document.sections.push_back(std::move(section));
    if (Table all = command_calls_table(one, false); !all.rows.empty()) {
      document.sections.push_back({"All syscalls: " + one.title, {std::move(all)}, true});
    }
  }
}

}  // namespace perfrig::harness
