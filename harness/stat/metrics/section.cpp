#include "harness/stat/metrics/section.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/report/text_format.h"
#include "perfrig/metrics/event_name.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string metric_label(const MetricResult& metric) {
  return metric.name + (metric.modifiers.empty() ? "" : ":" + metric.modifiers) +
         (metric.pmu.empty() ? "" : " [" + metric.pmu + "]");
}

Cell metric_value_cell(const MetricResult& metric) {
  if (!metric.evaluated && !metric.value) return {};
  if (!metric.missing.empty()) return {"needs " + join(metric.missing, ", "), Tone::kWarning};
  if (!metric.value) return {"NaN", Tone::kWarning};
  const bool past = metric.past_threshold.value_or(false);
  return {fmt::format("{:.10g}{}{}{}", *metric.value, metric.unit.empty() ? "" : " ", metric.unit,
                      past ? " (past threshold)" : ""),
          past ? Tone::kWarning : Tone::kPlain};
}

Cell metric_events_cell(const MetricResult& metric) {
  if (metric.events.empty()) return {"none", Tone::kMuted};
  return {join(metric.events, " ") + (metric.ungrouped ? " (not grouped)" : "")};
}

// One table for each file, in the order of the run.
Section metrics_by_file(const std::vector<MetricResult>& metrics) {
  const bool values = std::ranges::any_of(
      metrics, [](const MetricResult& metric) { return metric.evaluated || metric.value; });
  Section section{.title = "Metrics"};
  const std::string* file = nullptr;
  for (const MetricResult& metric : metrics) {
    if (file == nullptr || *file != metric.file) {
      file = &metric.file;
      if (!file->empty()) section.blocks.emplace_back(Heading{*file});
      Table table{.columns = {{"metric"}, {"count", true}, {"events"}}};
      if (values)
        table.columns.insert(table.columns.begin() + 1, {"value", false, "not evaluated"});
      section.blocks.emplace_back(std::move(table));
    }
    std::vector<Cell> row = {
        {metric_label(metric)}, {std::to_string(metric.events.size())}, metric_events_cell(metric)};
    if (values) row.insert(row.begin() + 1, metric_value_cell(metric));
    std::get<Table>(section.blocks.back()).rows.push_back(std::move(row));
  }
  return section;
}

Section metric_descriptions(const std::vector<MetricResult>& metrics) {
  Table table{
      .columns = {{"metric"}, {"groups", false, "none"}, {"description", false, "none given"}}};
  for (const MetricResult& metric : metrics) {
    table.rows.push_back(
        {{metric_label(metric)}, {join(metric.groups, " ")}, {metric.description}});
  }
  return {.title = "What the metrics mean", .blocks = {std::move(table)}, .detail = true};
}

Table metric_data(const std::vector<MetricResult>& metrics) {
  Table table{.columns = {{"name"},
                          {"value", true},
                          {"unit"},
                          {"past_threshold"},
                          {"events"},
                          {"modifiers"},
                          {"pmu"},
                          {"groups"},
                          {"file"}}};
  for (const MetricResult& metric : metrics) {
    const char* past = metric.past_threshold.value_or(false) ? "true" : "false";
    table.rows.push_back({{metric.name},
                          {metric.value ? format_exact(*metric.value) : ""},
                          {metric.unit},
                          {metric.past_threshold ? past : ""},
                          {join(metric.events, " ")},
                          {metric.modifiers},
                          {metric.pmu},
                          {join(metric.groups, " ")},
                          {metric.file}});
  }
  return table;
}

Paragraph metrics_finding(const std::vector<MetricResult>& metrics) {
  std::set<std::string> events;
  std::size_t valued = 0;
  std::size_t past = 0;
  for (const MetricResult& metric : metrics) {
    for (const std::string& event : metric.events) events.insert(event_name_key(event));
    valued += metric.value ? 1 : 0;
    past += metric.past_threshold.value_or(false) ? 1 : 0;
  }
  std::string text =
      count_of(metrics.size(), "metric") + " over " + count_of(events.size(), "event");
  if (valued > 0) text += fmt::format("; {} with a value", valued);
  if (past > 0) text += fmt::format(", {} past the threshold", past);
  return {text + ".", past > 0 ? Tone::kWarning : Tone::kPlain};
}

}  // namespace

void describe_metrics(const Run& run, Document& document) {
  if (run.metrics.empty()) return;
  document.is_listing = run.measurements.empty();
  document.findings.push_back(metrics_finding(run.metrics));
  document.sections.push_back(metrics_by_file(run.metrics));
  document.sections.push_back(metric_descriptions(run.metrics));
  if (document.data.columns.empty()) document.data = metric_data(run.metrics);
}

}  // namespace perfrig::harness
