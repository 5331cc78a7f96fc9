// The tables of a comparison of strategies.
#include <fmt/core.h>

#include <algorithm>

#include "harness/report/sections.h"
#include "harness/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/results/run_file.h"

namespace perfrig::harness {
namespace {

Cell sweep_figure(const SweepView& view, const SweepPlace& place, const SweepSide& side,
                  const std::string& phase, const std::string& metric) {
  const std::optional<double> value = view.value(place, side, phase, metric);
  if (!value) return {};
  if (place.emulated && metric.ends_with("_ns")) {
    return {format_value(metric, *value) + " (emulated)", Tone::kMuted};
  }
  return {format_value(metric, *value)};
}

void append_ratio_cells(std::vector<Cell>& row, const Verdict* verdict) {
  if (verdict == nullptr) return row.resize(row.size() + 3);
  row.push_back({verdict->ratio ? format_ratio(*verdict->ratio) : ""});
  row.push_back({verdict->interval ? format_interval(*verdict->interval) : "", Tone::kMuted});
  row.push_back({std::string(name(verdict->outcome)), tone_of(verdict->outcome)});
}

Table phase_table(const SweepView& view, const SweepPlace& place) {
  const std::string& reference = place.sides.front().strategy;
  Table table{.columns = {{"Phase"},
                          {"Strategy"},
                          {"Syscalls", true},
                          {place.key.on == Source::kSim ? "Predicted IPIs" : "IPIs", true},
                          {"Time", true},
                          {"÷ " + reference, true},
                          {"Interval", true},
                          {"Verdict"}}};
  const auto add = [&](const std::string& title, const char* phase, const std::string& time) {
    for (const SweepSide& side : place.sides) {
      std::vector<Cell> row{{&side == place.sides.data() ? title : ""}, {side.label()}};
      for (const char* count : {"syscalls", "ipis"}) {
        row.push_back(time == "time_ns" ? sweep_figure(view, place, side, phase, count) : Cell{});
      }
      row.push_back(sweep_figure(view, place, side, phase, time));
      append_ratio_cells(row, view.verdict(place, side, reference, phase, time));
      table.rows.push_back(std::move(row));
    }
  };
  for (const char* phase : kPhases) add(phase, phase, "time_ns");
  if (view.value(place, place.sides.front(), "read", "skew_ns"))
    add("read skew", "read", "skew_ns");
  drop_empty_columns(table);
  return table;
}

void add_controls(const SweepView& view, const SweepPlace& place, Section& section) {
  std::string text;
  for (const Verdict* control : view.controls(place)) {
    if (control->key.phase != "total" || !control->ratio || !control->interval) continue;
    text = fmt::format("A/A control: {} took {} ({}) its own total time. ", control->key.subject,
                       format_ratio(*control->ratio), format_interval(*control->interval));
  }
  const std::optional<double> ipis = view.idle(place, "ipis");
  if (const std::optional<double> window = view.idle(place, "time_ns"); ipis && window) {
    text += fmt::format("Idle control: {} IPIs in {} of doing nothing.", format_count(*ipis),
                        format_duration(*window));
  }
  if (!text.empty()) section.blocks.emplace_back(Paragraph{text, Tone::kMuted});
}

Section cell_section(const SweepView& view, const SweepPlace& place, bool detail) {
  Section section{fmt::format("By phase: {}, {}", name(place.key.on), place.label()), {}, detail};
  add_time_chart(view, place, section);
  section.blocks.emplace_back(phase_table(view, place));
  add_controls(view, place, section);
  return section;
}

Table totals_table(const SweepView& view) {
  Table table{.columns = {{"Measured"},
                          {"Strategy"},
                          {"Syscalls", true},
                          {"IPIs", true},
                          {"Time", true},
                          {"÷ " + view.places().front().sides.front().strategy, true},
                          {"Interval", true},
                          {"Verdict"}}};
  for (const SweepPlace& place : view.places()) {
    if (place.key.on == Source::kSim) continue;
    for (const SweepSide& side : place.sides) {
      const std::string where = fmt::format("{}, {}", name(place.key.on), place.label());
      std::vector<Cell> row{{&side == place.sides.data() ? where : ""}, {side.label()}};
      for (const char* metric : {"syscalls", "ipis", "time_ns"}) {
        row.push_back(sweep_figure(view, place, side, "total", metric));
      }
      append_ratio_cells(row, view.verdict(place, side, place.sides.front().strategy, "total"));
      table.rows.push_back(std::move(row));
    }
  }
  drop_empty_columns(table);
  return table;
}

// A row for each simulated cell, and a column for each strategy.
Table simulated_table(const SweepView& view, const std::string& metric) {
  SweepPlace all;
  for (const SweepPlace& place : view.places()) {
    for (const SweepSide& side : place.sides) {
      if (place.key.on == Source::kSim && !all.has(side)) all.sides.push_back(side);
    }
  }
  std::ranges::stable_sort(all.sides, {}, &SweepSide::colour);
  Table table{.columns = {{"CPUs", true}, {"Counting"}}};
  for (const SweepSide& side : all.sides) table.columns.push_back({side.label(), true});
  std::vector<SweepPlace> places = view.places();
  std::ranges::stable_sort(places, {}, [](const SweepPlace& place) { return place.key.cpus; });
  for (const SweepPlace& place : places) {
    if (place.key.on != Source::kSim) continue;
    std::vector<Cell> row{{format_count(place.key.cpus)}, {place.workload()}};
    for (const SweepSide& side : all.sides) {
      row.push_back(sweep_figure(view, place, side, "total", metric));
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

// Of each cell's first strategy, which is the one that sends IPIs enough to tell.
Table model_error_table(const SweepView& view) {
  Table table{
      .columns = {
          {"Measured"}, {"Strategy"}, {"IPIs", true}, {"Predicted", true}, {"Error", true}}};
  for (const SweepPlace& place : view.places()) {
    const SweepPlace* model = view.model_of(place);
    if (model == nullptr) continue;
    const SweepSide& side = place.sides.front();
    const std::optional<double> seen = view.value(place, side, "total", "ipis");
    const std::optional<double> predicted = view.value(*model, side, "total", "ipis");
    if (!seen || !predicted) continue;
    table.rows.push_back({{fmt::format("{}, {}", name(place.key.on), place.label())},
                          {side.label()},
                          {format_count(*seen)},
                          {format_count(*predicted)},
                          {*seen > 0 && *predicted > 0 ? format_change(*predicted / *seen) : ""}});
  }
  return table;
}

}  // namespace

void describe_sweep(const Run& run, Document& document) {
  const SweepView view(run);
  if (view.places().empty()) return;
  add_sweep_findings(view, document);

  Section chart{"IPIs and system calls by CPU count"};
  add_ipi_charts(view, chart);
  if (const Table errors = model_error_table(view); !errors.rows.empty()) {
    chart.blocks.insert(chart.blocks.end(),
                        {Paragraph{"The simulator against real kernels:"}, errors});
  }
  if (view.largest(Source::kSim) != nullptr) {
    chart.blocks.insert(
        chart.blocks.end(),
        {Paragraph{"Predicted IPIs from open to close, in the simulator:"},
         simulated_table(view, "ipis"), Paragraph{"System calls, in the simulator:"},
         simulated_table(view, "syscalls")});
  }

  // One cell is shown phase by phase: the largest of the most real source.
  const SweepPlace* shown = view.largest(Source::kHost);
  if (shown == nullptr) shown = view.largest(Source::kGuest);
  const auto is_real = [](const SweepPlace& place) { return place.key.on != Source::kSim; };
  if (shown == nullptr) shown = view.largest(Source::kSim);
  if (!chart.blocks.empty()) document.sections.push_back(std::move(chart));
  document.sections.push_back(cell_section(view, *shown, false));
  if (std::ranges::count_if(view.places(), is_real) > 1) {
    document.sections.push_back({"From open to close, on real kernels", {totals_table(view)}});
  }
  add_published_figures(view, document);
  for (const SweepPlace& place : view.places()) {
    if (&place != shown) document.sections.push_back(cell_section(view, place, true));
  }
}

}  // namespace perfrig::harness
