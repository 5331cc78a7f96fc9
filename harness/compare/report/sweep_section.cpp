// The tables of a comparison of strategies.
#include <fmt/format.h>

#include <algorithm>

#include "harness/compare/report/sections.h"
#include "harness/compare/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"

namespace perfrig::harness {
namespace {

Table sides_table(const char* first, Place on, const std::string& reference) {
  return {.columns = {{first},
                      {"Subject"},
                      {"Syscalls", true, "n/a"},
                      {on == Place::kSim ? "Predicted IPIs" : "IPIs", true, "n/a"},
                      {"Cross-CPU calls", true, "n/a"},
                      {"Moves", true, "n/a"},
                      {"Time", true, "not timed"},
                      {"÷ " + reference, true, "not compared"},
                      {"Verdict", false, "not judged"}}};
}

// A row for each side. Skew is a time that has no counts of its own.
void add_sides(Table& table, const RowIndex& rows, const Scenario& scenario,
               const std::string& title, Phase phase, const Quantity& time = Quantity::kTime) {
  const Side& reference = scenario.sides.front();
  const auto verdict_on = [&](const Side& side) {
    return rows.verdict(scenario.key(side, phase, time), reference.subject);
  };
  for (const Side& side : scenario.sides) {
    if (is_build(side.subject) ? time == Quantity::kSkew : phase == Phase::kStartUp) continue;
    std::vector<Cell>& row = table.rows.emplace_back(std::vector<Cell>{{title}, {side.label()}});
    for (const Quantity::Kind count :
         {Quantity::kSyscalls, Quantity::kIpis, Quantity::kCrossCalls, Quantity::kMoves}) {
      row.push_back(time == Quantity::kTime ? figure_cell(rows, scenario.key(side, phase, count))
                                            : Cell{});
    }
    row.push_back(figure_cell(rows, scenario.key(side, phase, time)));
    if (const Verdict* verdict = verdict_on(side)) {
      row.insert(row.end(), {{format_estimate(*verdict)}, outcome_cell(verdict->outcome)});
    } else if (side == reference && std::ranges::any_of(scenario.sides, verdict_on)) {
      row.insert(row.end(), {{"1×", Tone::kMuted}, {"reference", Tone::kMuted}});
    }
    row.resize(table.columns.size());
  }
}

std::string controls_in_words(const RowIndex& rows, const Scenario& scenario) {
  std::string text;
  const Side twin{.subject = scenario.sides.front().subject, .control = true};
  const Verdict* control =
      rows.verdict(scenario.key(twin, Phase::kTotal, Quantity::kTime), twin.subject);
  if (control != nullptr && control->interval) {
    text = fmt::format("A/A control: {} took {} its own total time. ", twin.subject,
                       format_estimate(*control));
  }
  const Side idle{.subject = kIdleWindow, .control = true};
  const auto ipis = rows.value(scenario.key(idle, Phase::kTotal, Quantity::kIpis));
  const auto window = rows.value(scenario.key(idle, Phase::kTotal, Quantity::kTime));
  if (ipis && window) {
    text += fmt::format("Idle control: {} IPIs in {} of doing nothing.", format_count(*ipis),
                        format_duration(*window));
  }
  return text;
}

Section phases_section(const RowIndex& rows, const Scenario& scenario, bool detail) {
  Section section{"By phase: " + placed_label(scenario), {}, detail};
  add_time_chart(rows, scenario, section);
  const Side& first = scenario.sides.front();
  Table table = sides_table("Phase", scenario.on, first.subject);
  for (const Phase phase : kPhasesAndStartUp)
    add_sides(table, rows, scenario, in_words(phase), phase);
  if (rows.value(scenario.key(first, Phase::kRead, Quantity::kSkew))) {
    add_sides(table, rows, scenario, "read skew", Phase::kRead, Quantity::kSkew);
  }
  drop_empty_columns(table);
  section.blocks.emplace_back(std::move(table));
  if (const std::string text = controls_in_words(rows, scenario); !text.empty()) {
    section.blocks.emplace_back(Paragraph{text, Tone::kMuted});
  }
  return section;
}

Table totals_table(const RowIndex& rows, const std::vector<const Scenario*>& real) {
  Table table = sides_table("Measured", Place::kHost, real.front()->sides.front().subject);
  for (const Scenario* it : real) add_sides(table, rows, *it, placed_label(*it), Phase::kTotal);
  drop_empty_columns(table);
  return table;
}

// A row for each simulated scenario, and a column for each strategy.
Table simulated_table(const RowIndex& rows, std::vector<const Scenario*> simulated,
                      const Quantity& metric) {
  Scenario all;
  for (const Scenario* scenario : simulated) {
    for (const Side& side : scenario->sides) {
      if (!all.has(side)) all.sides.push_back(side);
    }
  }
  std::ranges::stable_sort(all.sides, {}, [&](const Side& side) {
    return is_build(side.subject) ? SIZE_MAX : colour_of(rows, side);
  });
  std::ranges::stable_sort(simulated, {}, &Scenario::cpus);
  Table table{.columns = {{"CPUs", true}, {"Counting"}}};
  for (const Side& side : all.sides) table.columns.push_back({side.label(), true, "not run"});
  for (const Scenario* scenario : simulated) {
    std::vector<Cell> row{{format_count(scenario->cpus)}, {workload(*scenario)}};
    for (const Side& side : all.sides) {
      row.push_back(figure_cell(rows, scenario->key(side, Phase::kTotal, metric)));
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

// Of each build, and of each scenario's first strategy, which sends IPIs enough to tell.
Table model_error_table(const RowIndex& rows, const std::vector<const Scenario*>& real) {
  Table table{.columns = {{"Measured"},
                          {"Subject"},
                          {"IPIs", true},
                          {"Predicted", true},
                          {"Moves, which add some", true, "n/a"},
                          {"Error", true, "no ratio of 0"}}};
  for (const Scenario* scenario : real) {
    for (const Side& side : scenario->sides) {
      Key key = scenario->key(side, Phase::kTotal, Quantity::kIpis);
      const std::optional<double> seen = rows.value(key);
      key.on = Place::kSim;
      key.variant.kernel = key.variant.shape = "";
      const std::optional<double> predicted = rows.value(key);
      if (!seen || !predicted || (side != scenario->sides.front() && !is_build(side.subject)))
        continue;
      key.metric = Quantity::kMoves;
      table.rows.push_back(
          {{placed_label(*scenario)},
           {side.label()},
           {format_count(*seen)},
           {format_count(*predicted)},
           figure_cell(rows, key),
           {*seen > 0 && *predicted > 0 ? format_change(*predicted / *seen) : ""}});
    }
  }
  drop_empty_columns(table);
  return table;
}

}  // namespace

void describe_sweep(const Run& run, Document& document) {
  const RowIndex rows(run);
  const std::vector<const Scenario*> all = sweep_scenarios(rows);
  if (all.empty()) return;
  std::vector<const Scenario*> real;
  std::vector<const Scenario*> simulated;
  for (const Scenario* it : all) (it->on == Place::kSim ? simulated : real).push_back(it);
  const Scenario* most_changed = add_builds_findings(rows, document);
  add_sweep_findings(rows, document);
  // One scenario is shown phase by phase: where builds differ most, or the largest of the most real
  // place.
  const Scenario* largest = largest_scenario(rows, std::ranges::min(all, {}, &Scenario::on)->on);
  const Scenario* shown = most_changed != nullptr ? most_changed : largest;

  Section chart{"IPIs and system calls by CPU count"};
  add_count_charts(rows, *shown, chart);
  if (const Table errors = model_error_table(rows, real); !errors.rows.empty()) {
    chart.blocks.insert(chart.blocks.end(),
                        {Paragraph{"The simulator against real kernels:"}, errors});
  }
  if (!simulated.empty()) {
    chart.blocks.insert(chart.blocks.end(),
                        {Paragraph{"Predicted IPIs from open to close, in the simulator:"},
                         simulated_table(rows, simulated, Quantity::kIpis),
                         Paragraph{"System calls, in the simulator:"},
                         simulated_table(rows, simulated, Quantity::kSyscalls)});
  }
  if (std::ranges::any_of(simulated, [](const Scenario* it) { return !builds_in(*it).empty(); })) {
    Table moves = simulated_table(rows, simulated, Quantity::kMoves);
    drop_empty_columns(moves);
    chart.blocks.insert(
        chart.blocks.end(),
        {Paragraph{"Moves from CPU to CPU, in the simulator. A real kernel sends up to a few IPIs "
                   "for each, which are not among those predicted:"},
         moves});
  }
  if (!chart.blocks.empty()) document.sections.push_back(std::move(chart));

  document.sections.push_back(phases_section(rows, *shown, false));
  if (largest != shown && largest->on == Place::kHost) {
    document.sections.push_back(phases_section(rows, *largest, false));
  }
  if (real.size() > 1) {
    document.sections.push_back(
        {"From open to close, on real kernels", {totals_table(rows, real)}});
  }
  add_published_figures(rows, document);
  for (const Scenario* it : all) {
    if (it != shown && (it != largest || it->on != Place::kHost))
      document.sections.push_back(phases_section(rows, *it, true));
  }
}

}  // namespace perfrig::harness
