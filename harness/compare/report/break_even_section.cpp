// Where moving to a CPU starts to beat interrupting it.
#include <fmt/format.h>

#include <cmath>

#include "harness/compare/report/sections.h"
#include "harness/report/chart.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"

namespace perfrig::harness {
namespace {

std::string break_even_in_words(const BreakEven& point) {
  const auto whole = [](const std::optional<double>& count) { return format_count(*count); };
  if (point.low && point.high) {
    return fmt::format("moving beats IPIs from {}between {} and {} operations a CPU",
                       point.operations
                           ? "about " + format_count(std::round(*point.operations)) + ", surely "
                           : "",
                       whole(point.low), whole(point.high));
  }
  if (point.high) {
    return fmt::format(
        "moving beats IPIs from {} operations a CPU, and was not shown to lose at any count",
        whole(point.high));
  }
  if (point.low) {
    return fmt::format("moving still loses at {} operations a CPU, and was not shown to win",
                       whole(point.low));
  }
  return "the break-even is inconclusive: no count of operations gave a clear answer";
}

}  // namespace

void describe_break_even(const Run& run, Document& document) {
  if (run.break_even.empty()) return;
  XyChart chart{.x = {.title = "Operations a CPU", .scale = AxisScale::kLog},
                .y = {.title = "Time of moving ÷ time from afar",
                      .scale = AxisScale::kLog,
                      .label = format_ratio},
                .height = 320};
  Table table{
      .columns = {
          {"Measured"}, {"Operations a CPU", true}, {"Moving ÷ from afar", true}, {"Verdict"}}};
  for (const BreakEven& point : run.break_even) {
    const std::string label =
        fmt::format("{}, {} CPUs, {}", name(point.on), point.cpus, name(point.load));
    document.findings.push_back({fmt::format("On the {}, {}.", label, break_even_in_words(point)),
                                 point.low || point.high ? Tone::kPlain : Tone::kWarning});
    ChartSeries series{.name = label, .marker = Marker::kCircle};
    for (const Verdict& verdict : run.verdicts) {
      const Key& key = verdict.key;
      if (key.variant != Variant{.break_even = true} || key.load != point.load ||
          key.cpus != point.cpus || !verdict.ratio) {
        continue;
      }
      table.rows.push_back({{label},
                            {format_count(key.events)},
                            {format_estimate(verdict)},
                            outcome_cell(verdict.outcome)});
      series.points.push_back(
          {static_cast<double>(key.events), *verdict.ratio, verdict.interval,
           fmt::format("{} operations: {}", key.events, format_ratio(*verdict.ratio))});
    }
    chart.series.push_back(std::move(series));
    if (point.operations)
      chart.marks.push_back({.x = *point.operations, .label = name(point.load)});
  }
  document.summary = table;
  document.sections.push_back({"Break-even",
                               {Figure{"A read pass by moving to each CPU, against the same pass "
                                       "by IPIs. Below 1×, moving wins.",
                                       draw_chart(chart)},
                                table}});
}

}  // namespace perfrig::harness
