// Whether a program can read what `stat` prints.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/sandy_bridge.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks format_checks;

namespace {

// An object's members, numbers and strings alike as text: versions differ in which they print.
using JsonRow = std::map<std::string, std::string>;

// Every line that looks like JSON must be an object. The others are warnings.
std::vector<JsonRow> run_json_stat(Lab& lab, const Words& options, const Words& steps = {},
                                   const Launch& launch = {}) {
  constexpr std::size_t kLongestLine = 65536;
  constexpr std::size_t kMostRows = 1000;
  const Finished finished =
      lab.perf(Words{"stat", "-j"} + options + Words{"--", kWorkload} + steps, launch);
  std::vector<JsonRow> rows;
  for (const std::string_view line : split(finished.err, '\n')) {
    if (line.find_first_of("{}") == std::string_view::npos && !contains(line, "\" :")) continue;
    const auto object = nlohmann::json::parse(line.substr(0, kLongestLine), nullptr, false);
    expect(object.is_object() && rows.size() < kMostRows, "valid JSON", excerpt(line));
    JsonRow& row = rows.emplace_back();
    for (const auto& [key, value] : object.items()) {
      if (value.is_primitive())
        row[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  expect(!rows.empty(), "JSON", excerpt(finished.err));
  return rows;
}

double json_count(Lab& lab, const std::string& event, const Words& steps) {
  JsonRow row = run_json_stat(lab, {"-e", event}, steps).back();
  expect(row["event"].starts_with(event), "a row for " + event, excerpt(row["event"]));
  const std::optional<double> value = parse_number<double>(row["counter-value"]);
  expect(value.has_value(), "a number as counter-value", excerpt(row["counter-value"]));
  return *value;
}

PERF_CHECK(format_checks, "json-counts", {kCounting},
           "`-j` is valid JSON that holds the right count") {
  const double idle = json_count(lab, "page-faults", {});
  const double busy = json_count(lab, "page-faults", {"faults", "5000"});
  expect(near(busy - idle, 5000, 0.01), "a counter-value that is 5000 higher for 5000 pages",
         fmt::format("{:.0f} after {:.0f}", busy, idle));
  return {fmt::format("valid, with {:.0f} page faults for 5000 pages", busy),
          fmt::format("{:.0f} for none", idle)};
}

PERF_CHECK(format_checks, "json-metric-only", {kCpuWide, kX86},
           "`-j --metric-only` is valid JSON that names its metric") {
  const SandyBridge machine(lab, Layout::kOnePackage);
  const auto expect_metric = [&](const std::string& metric, const std::string& absent) {
    bool found = false;
    for (const JsonRow& row :
         run_json_stat(lab, Words{"-a", "--metric-only"} + machine.select(metric))) {
      for (const auto& [key, value] : row) {
        expect(!contains(key, absent), "only " + metric, excerpt(key));
        found = found || (contains(key, metric) && parse_number<double>(value).value_or(0) > 0);
      }
    }
    expect(found, "a member " + metric + " with a number", "none");
    return "valid, with " + metric + " alone";
  };
  return {expect_metric(machine.core_clocks, "Residency"),
          expect_metric("C6_Pkg_Residency", machine.core_clocks)};
}

PERF_CHECK(format_checks, "json-locale", {kCounting, kCommaLocale},
           "`-j` is valid JSON under a locale with a decimal comma") {
  json_count(lab, "task-clock", {});
  use_comma_locale(lab);
  json_count(lab, "task-clock", {});
  return {"valid under a decimal comma", "another program prints 0,5 there"};
}

PERF_CHECK(format_checks, "json-escapes", {kCounting}, "A thread named `a\"b` gives valid JSON") {
  const auto expect_thread = [&](const std::string& name) {
    JsonRow row = run_json_stat(lab, {"--per-thread", "-p", "PID", "-e", "task-clock"},
                                {"sleep", "30"}, {{"beside", name}})
                      .back();
    expect(row["thread"].starts_with(name + "-"), "the thread " + name, excerpt(row["thread"]));
    return "the thread " + name + " reads back";
  };
  const std::string control = expect_thread("plain");
  expect_thread("a\"b");
  return {expect_thread("a\"b\\c"), control};
}

// The width that the lines from the first row of `event` onwards share.
std::size_t expect_one_width(const StatOutput& output, const std::string& event,
                             std::size_t least) {
  const std::vector<StatRow> rows = output.rows(event);
  expect(!rows.empty(), "a row for " + event, excerpt(output.finished.err));
  const std::size_t width = rows.front().prefix.size() + 3 + rows.front().rest.size();
  std::size_t lines = 0;
  for (const Words& fields : output.lines()) {
    // A warning may have a comma or two.
    if (fields.size() < 4) continue;
    expect(fields.size() == width, fmt::format("{} fields in every row", width),
           fmt::format("{} in {}", fields.size(), excerpt(join(fields, ","))));
    ++lines;
  }
  expect(lines >= least, fmt::format("{} rows", least), excerpt(output.finished.err));
  return width;
}

PERF_CHECK(format_checks, "csv-widths", {kCpuWide},
           "The rows of `-x` have equally many fields, counted or not, in each mode") {
  // One event has a unit, one has none, and the last cannot be counted.
  const Words events{"-a", "-e", "cpu-clock,page-faults,software/config=999/"};
  const auto width_with = [&](const Words& options) {
    return expect_one_width(run_stat(lab, events + options, {"sleep", "30"}), "cpu-clock", 3);
  };
  const std::size_t plain = width_with({});
  for (const auto& [options, more] : std::vector<std::pair<Words, std::size_t>>{
           {{"-A"}, 1}, {{"--per-socket"}, 2}, {{"-I", "10"}, 1}}) {
    const std::size_t width = width_with(options);
    expect(width == plain + more, fmt::format("{} fields with {}", plain + more, options.front()),
           std::to_string(width));
  }
  return {fmt::format("{} fields in every row", plain),
          "one more with -A and -I, two with --per-socket"};
}

PERF_CHECK(format_checks, "csv-metric-widths", {kCpuWide, kTwoCpus, kX86},
           "A metric's own row has as many fields as an event's") {
  const SandyBridge machine(lab, Layout::kOnePackage);
  const auto width_with = [&](const Words& options) {
    const StatOutput output = run_stat(lab, options + machine.select(machine.core_clocks));
    expect(contains(output.finished.err, machine.core_clocks), "a row with " + machine.core_clocks,
           excerpt(output.finished.err));
    return expect_one_width(output, "CPU_CLK_UNHALTED.THREAD_ANY", 1);
  };
  const std::size_t plain = width_with({"-a"});
  const std::size_t by_cpu = width_with({"-a", "-A"});
  expect(by_cpu == plain + 1, fmt::format("{} fields with -A", plain + 1), std::to_string(by_cpu));
  return {fmt::format("{} fields in the rows of events and metrics", plain), "one more with -A"};
}

PERF_CHECK(format_checks, "output-file", {kCounting},
           "`-o` replaces a file's rows, and `--append` adds to them") {
  const auto expect_rows = [&](const Words& options, std::size_t count) {
    run_stat(lab, options + Words{"-o", "counts.csv", "-e", "page-faults"}).rows("page-faults", 0);
    StatOutput{{.err = lab.read("counts.csv").value_or("")}}.rows("page-faults", count);
  };
  expect_rows({}, 1);
  expect_rows({"--append"}, 2);
  expect_rows({}, 1);
  return {"--append keeps the file's rows", "-o alone replaces them"};
}

}  // namespace

}  // namespace perfrig::harness::conformance
