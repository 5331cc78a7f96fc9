// Which metrics are chosen, which events they open, and what they work out.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/sandy_bridge.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks metric_checks;

namespace {

const std::string kUnhalted = "CPU_CLK_UNHALTED.";

PERF_CHECK(metric_checks, "core-wide", {kCpuWide, kTwoCpus, kX86},
           "With SMT, `-a` opens the one-event formula and `-a -C 0` the three-event one") {
  const SandyBridge machine(lab, Layout::kOnePackage);
  const auto expect_opened = [&](const Words& where, const Words& right) {
    const StatOutput output = run_stat(lab, where + machine.select(machine.core_clocks));
    Words opened;
    for (const char* event : {"THREAD_ANY", "THREAD", "ONE_THREAD_ACTIVE", "REF_XCLK"}) {
      if (!output.rows(kUnhalted + event).empty()) opened.emplace_back(event);
    }
    std::string what = fmt::format("{} with {}", join(right, ", "), join(where, " "));
    expect(opened == right, what,
           opened.empty() ? excerpt(output.finished.err) : join(opened, ", "));
    return what;
  };
  return {expect_opened({"-a"}, {"THREAD_ANY"}),
          expect_opened({"-a", "-C", comma_list(real_online_cpus().lowest(1))},
                        {"THREAD", "ONE_THREAD_ACTIVE", "REF_XCLK"})};
}

// A metric's value stands before its name, on its event's line or on one of its own.
std::vector<double> metric_values(const StatOutput& output, const std::string& metric) {
  std::vector<double> values;
  for (const Words& fields : output.lines()) {
    if (fields.size() < 2 || !fields.back().ends_with(metric)) continue;
    values.push_back(parse_number<double>(fields[fields.size() - 2]).value_or(NAN));
  }
  return values;
}

std::string expect_core_clocks(Lab& lab, Layout layout, const std::string& event, double share) {
  const SandyBridge machine(lab, layout);
  const StatOutput output = run_stat(lab, Words{"-a", "-A"} + machine.select(machine.core_clocks));
  const std::vector<StatRow> rows = output.rows(kUnhalted + event, real_online_cpus().size());
  const std::vector<double> values = metric_values(output, machine.core_clocks);
  expect(values.size() == rows.size(), "a value of " + machine.core_clocks + " for each CPU",
         excerpt(output.finished.err));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double right = rows[i].count() * share;
    expect(right > 0 && std::abs(values[i] - right) <= 1,
           fmt::format("{:.1f} for {}", right, excerpt(join(rows[i].prefix, ","))),
           fmt::format("{:.1f}", values[i]));
  }
  return fmt::format("{} times each CPU's own {}", share, event);
}

PERF_CHECK(metric_checks, "metric-value", {kCpuWide, kTwoCpus, kX86},
           "Under `-A`, each CPU's metric follows from that CPU's counts, with SMT on and off") {
  return {expect_core_clocks(lab, Layout::kOnePackage, "THREAD_ANY", 0.5) + " with SMT",
          expect_core_clocks(lab, Layout::kTwoPackages, "THREAD", 1) + " without"};
}

// Gives the number of columns, each of which has a number in both intervals.
std::size_t expect_metric_columns(Lab& lab, const Words& selection, const Words& names) {
  const StatOutput output{
      lab.perf(Words{"stat", "-x,", "-a", "--metric-only", "-I", "100", "--interval-count", "2"} +
               selection)};
  const std::vector<Words> lines = output.lines();
  const auto header =
      std::ranges::find_if(lines, [](const Words& fields) { return fields.front() == "time"; });
  expect(lines.end() - header >= 3, "a header and two intervals", excerpt(output.finished.err));
  for (const std::string& name : names) {
    expect(contains(to_lower(join(*header, ",")), to_lower(name)), "a column for " + name,
           excerpt(join(*header, ",")));
  }
  const auto columns =
      std::ranges::count_if(*header, [](const auto& field) { return !field.empty(); });
  for (const Words& row : {header[1], header[2]}) {
    const auto numbers = std::ranges::count_if(
        row, [](const auto& field) { return parse_number<double>(field).value_or(0) > 0; });
    expect(numbers == columns, fmt::format("a time and {} values", columns - 1),
           excerpt(join(row, ",")));
  }
  return static_cast<std::size_t>(columns - 1);
}

PERF_CHECK(metric_checks, "metric-group", {kCpuWide, kX86},
           "`--metric-only -M Power -I 100` prints every column") {
  const SandyBridge machine(lab, Layout::kOnePackage);
  const std::size_t group = expect_metric_columns(
      lab, machine.select("Power"),
      {"Turbo_Utilization", "C3_Core_Residency", "C6_Core_Residency", "C7_Core_Residency",
       "C2_Pkg_Residency", "C3_Pkg_Residency", "C6_Pkg_Residency", "C7_Pkg_Residency"});
  const std::size_t alone =
      expect_metric_columns(lab, machine.select("C6_Pkg_Residency"), {"C6_Pkg_Residency"});
  expect(alone == 1, "one column for one metric", std::to_string(alone));
  return {fmt::format("{} full columns for Power", group), "one for one of its metrics"};
}

PERF_CHECK(metric_checks, "metric-options", {kCpuWide, kX86}, "`-M` twice gives both metrics") {
  const SandyBridge machine(lab, Layout::kOnePackage);
  const Words first = Words{"-a"} + machine.select("C3_Pkg_Residency");
  const auto expect_metrics = [&](const Words& options, const Words& right) {
    const StatOutput output = run_stat(lab, options);
    Words seen;
    for (const char* metric : {"C3_Pkg_Residency", "C6_Pkg_Residency"}) {
      if (!metric_values(output, metric).empty()) seen.emplace_back(metric);
    }
    expect(seen == right, join(right, " and "), seen.empty() ? "neither" : join(seen, " and "));
    return join(seen, " and ");
  };
  return {expect_metrics(first + Words{"-M", "C6_Pkg_Residency"},
                         {"C3_Pkg_Residency", "C6_Pkg_Residency"}),
          expect_metrics(first, {"C3_Pkg_Residency"}) + " alone"};
}

PERF_CHECK(metric_checks, "unknown-metric", {kCounting}, "`-M nosuch` fails and names the metric") {
  run_stat(lab, {"-e", "task-clock"}).count("task-clock");
  return {expect_refusal(lab, {"-e", "task-clock", "-M", "nosuch", "--", kWorkload}, "nosuch"),
          "the same without -M counts"};
}

}  // namespace

}  // namespace perfrig::harness::conformance
