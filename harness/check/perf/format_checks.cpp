// Whether a program can read what `stat` prints.
#include <fmt/format.h>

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
           fmt::format("{} in {}", fields.size(), excerpt(join(fields, ","))),
           fmt::format("a row of {} fields among those of {}", fields.size(), width));
    ++lines;
  }
  expect(lines >= least, fmt::format("{} rows", least), excerpt(output.finished.err));
  return width;
}

PERF_CHECK(
    format_checks, "csv-widths", {kCpuWide},
    "The rows of `-x` have equally many fields, counted or not, by CPU, socket and interval") {
  // One event has a unit, one has none, and the last cannot be counted.
  const Words events{"-a", "-e", "cpu-clock,page-faults,software/config=999/"};
  const auto width_with = [&](const Words& options) {
    return expect_one_width(run_stat(lab, events + options, {"sleep", "15"}), "cpu-clock", 3);
  };
  const std::size_t plain = width_with({});
  for (const auto& [options, more] : std::vector<std::pair<Words, std::size_t>>{
           {{"-A"}, 1}, {{"--per-socket"}, 2}, {{"-I", "2"}, 1}}) {
    const std::size_t width = width_with(options);
    expect(width == plain + more, fmt::format("{} fields with {}", plain + more, options.front()),
           std::to_string(width));
  }
  return {fmt::format("{} fields in every row", plain),
          "one more with -A and -I, two with --per-socket"};
}

// Three metrics of two events, so that one of them needs a row of its own.
Judgement expect_metric_widths(Lab& lab, const Words& options) {
  const SandyBridge machine(lab, Layout::kOnePackage);
  const auto width_with = [&](const Words& more) {
    const StatOutput output{lab.perf(Words{"stat", "-x,", "-a"} + more +
                                     machine.select(machine.three_metrics) +
                                     Words{"--", kWorkload, "await-parent"})};
    const std::size_t width = expect_one_width(output, "INST_RETIRED.ANY", 2);
    const std::size_t events =
        output.rows("INST_RETIRED.ANY").size() + output.rows("CPU_CLK_UNHALTED.THREAD").size();
    expect(contains(to_lower(output.finished.err), "cpi") &&
               contains(to_lower(output.finished.err), "ipc"),
           "both metrics", excerpt(output.finished.err));
    require_control(output.lines().size() > events, "no metric has a row of its own");
    return width;
  };
  const std::size_t plain = width_with({});
  const std::size_t width = width_with(options);
  expect(width == plain + 1, fmt::format("{} fields with {}", plain + 1, join(options, " ")),
         std::to_string(width));
  return {fmt::format("{} fields in the rows of events and metrics", width),
          "one fewer without " + join(options, " ")};
}

PERF_CHECK(format_checks, "csv-metric-widths", {kCpuWide, kTwoCpus, kX86},
           "A metric's own row has as many fields as an event's, also with `-A`") {
  return expect_metric_widths(lab, {"-A"});
}

PERF_CHECK(format_checks, "csv-repeat-widths", {kCpuWide, kX86},
           "With `-r`, a metric's own row has as many fields as an event's") {
  return expect_metric_widths(lab, {"-r", "2"});
}

PERF_CHECK(format_checks, "csv-summary-widths", {kCpuWide, kX86},
           "In `--summary`, a metric's own row has as many fields as an event's") {
  return expect_metric_widths(lab, {"-I", "1000", "--summary"});
}

Judgement expect_heading_widths(Lab& lab, const Words& options) {
  const SandyBridge machine(lab, Layout::kOnePackage);
  const auto expect_columns = [&](const Words& mode) {
    const StatOutput output =
        run_stat(lab, Words{"-a", "--metric-only"} + mode + machine.select("C6_Pkg_Residency"));
    const std::vector<Words> lines = output.lines();
    const auto names_metric = [](const std::string& field) { return contains(field, "C6_Pkg"); };
    const auto heading = std::ranges::find_if(
        lines, [&](const Words& fields) { return std::ranges::any_of(fields, names_metric); });
    expect(lines.end() - heading >= 2, "a heading and a row", excerpt(output.finished.err));
    expect(heading[0].size() == heading[1].size(),
           fmt::format("the heading's {} fields with {}", heading->size(), join(mode, " ")),
           fmt::format("{} in {}", heading[1].size(), excerpt(join(heading[1], ","))),
           fmt::format("{} fields under a heading of {}", heading[1].size(), heading->size()));
    return fmt::format("{} fields in heading and row", heading->size());
  };
  const std::string total = expect_columns({});
  std::string seen;
  lab.each_case(options, [&](const std::string& option) { seen = expect_columns({option}); });
  return {seen, total + " for the total"};
}

PERF_CHECK(format_checks, "csv-heading-widths", {kCpuWide, kX86},
           "The heading of `--metric-only` is as wide as its rows, by CPU, core, die and socket") {
  return expect_heading_widths(lab, {"-A", "--per-core", "--per-die", "--per-socket"});
}

PERF_CHECK(format_checks, "csv-node-widths", {kCpuWide, kX86},
           "The heading of `--metric-only --per-node` is as wide as its rows") {
  return expect_heading_widths(lab, {"--per-node"});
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
