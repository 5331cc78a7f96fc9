// What `stat record` keeps, as `stat report` and `script` read it back.
#include <fmt/format.h>

#include <map>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::conformance {

PerfChecks stat_record_checks;

namespace {

// perf 7.3 marks these files as compressed, and then refuses them. `stat-report-file` asks about
// that; the other checks take the mark away, so that it hides nothing.
const Launch kUnmarked{{"drop-feature", "data", "27"}};

// A recording reads the kernel's symbols, which takes longer than all the rest.
const Words kQuickly{"few-kernel-symbols"};

// Records into the file `data`, and gives the rows that it printed meanwhile.
StatOutput record_stat(Lab& lab, const Words& options, const Words& steps = {},
                       const Launch& launch = {}) {
  return run_stat(lab, Words{"record", "-o", "data"} + options, steps, {kQuickly + launch.within});
}

StatOutput report_stat(Lab& lab, const Words& options = {}, const Launch& launch = kUnmarked) {
  return {lab.perf(Words{"stat", "-x,", "report", "-i", "data"} + options, launch)};
}

// The labels, count, unit and times of each row.
Words readings_of(const StatOutput& output, const std::string& event) {
  Words readings;
  for (StatRow& row : output.rows(event)) {
    row.rest.resize(2);
    readings.push_back(join(row.prefix + Words{row.text, row.unit} + row.rest, ","));
  }
  return readings;
}

std::string expect_same_rows(const StatOutput& recorded, const StatOutput& reported,
                             const Words& events) {
  std::size_t rows = 0;
  for (const std::string& event : events) {
    const Words right = readings_of(recorded, event);
    const Words seen = readings_of(reported, event);
    expect(!right.empty(), "rows of " + event + " while recording", excerpt(recorded.finished.err));
    expect(seen.size() == right.size(), fmt::format("{} rows of {}", right.size(), event),
           excerpt(reported.finished.err));
    for (std::size_t i = 0; i < right.size(); ++i) {
      expect(seen[i] == right[i], fmt::format("row {} as recorded, {}", i + 1, excerpt(right[i])),
             excerpt(seen[i]), fmt::format("row {} of {} differs", i + 1, event));
    }
    rows += right.size();
  }
  return fmt::format("all {} rows as recorded", rows);
}

PERF_CHECK(stat_record_checks, "stat-record-counts", {kCounting, kPerfItself},
           "`stat record` writes a file, and prints the counts too") {
  const auto expect_printed = [&](int faults) {
    const StatOutput output =
        record_stat(lab, {"-e", "page-faults"}, {"faults", std::to_string(faults)});
    expect(lab.read("data").value_or("").starts_with("PERFILE2"), "a data file", "none");
    return expect_with_start(output.count("page-faults"), faults, "while recording");
  };
  return {expect_printed(1000), expect_printed(0)};
}

Judgement report_command(Lab& lab, const Launch& launch) {
  const StatOutput recorded = record_stat(
      lab, {"-e", "{task-clock,page-faults},major-faults,software/config=5,name=mine/u"},
      {"faults", "1000"});
  const StatOutput reported = report_stat(lab, {}, launch);
  expect_with_start(reported.count("mine"), 1000, "for the renamed event");
  return {
      expect_same_rows(recorded, reported, {"task-clock", "page-faults", "major-faults", "mine"}),
      expect_exactly(reported.count("major-faults"), 0, "for another event")};
}

PERF_CHECK(stat_record_checks, "stat-report-file", {kCounting, kPerfItself},
           "`stat report` reads the file that `stat record` wrote") {
  return report_command(lab, {});
}

PERF_CHECK(stat_record_checks, "stat-report-rows", {kCounting, kPerfItself},
           "`stat report` gives each event's recorded name, count, unit and times") {
  return report_command(lab, kUnmarked);
}

PERF_CHECK(stat_record_checks, "stat-report-pipe", {kCounting, kPerfItself},
           "`stat report` reads counts and units from a pipe") {
  lab.perf({"stat", "record", "-o", "-", "-p", "@0", "-e", "major-faults,task-clock,page-faults",
            "--", kWorkload, "release", "all"},
           {kQuickly + Words{"targets", "200+800", "open-as", "1", "data"}});
  const StatOutput output{
      lab.perf({"stat", "-x,", "report", "-i", "-"}, {{"open-as", "0", "data"}})};
  const StatRow clock = output.rows("task-clock", 1).front();
  expect(clock.unit == "msec" && !clock.rest.empty() &&
             near(clock.count() * 1e6, parse_number<double>(clock.rest.front()).value_or(0), 0.1),
         "a task-clock in msec that equals its running time", excerpt(output.finished.err));
  return {expect_exactly(output.count("page-faults"), 1000, "from the pipe"),
          expect_exactly(output.count("major-faults"), 0, "for another event")};
}

PERF_CHECK(stat_record_checks, "stat-report-threads", {kCounting, kPerfItself},
           "`stat report` gives each recorded thread's row") {
  const StatOutput recorded = record_stat(lab, {"--per-thread", "-p", "@0", "-e", "page-faults,cs"},
                                          {"release", "all"}, {{"targets", "200+800+100"}});
  const StatOutput reported = report_stat(lab);
  double sum = 0;
  for (const StatRow& row : reported.rows("page-faults", 3)) sum += row.count();
  return {expect_same_rows(recorded, reported, {"page-faults", "cs"}),
          expect_exactly(sum, 1100, "in all")};
}

PERF_CHECK(stat_record_checks, "stat-report-cpus", {kCpuWide, kTwoCpus, kPerfItself},
           "`stat report` gives each recorded CPU's row") {
  const auto expect_cpus = [&](const CpuMap& cpus) {
    const StatOutput recorded =
        record_stat(lab, {"-C", cpus.to_string(), "-A", "-e", "cpu-clock,page-faults"});
    const StatOutput reported = report_stat(lab);
    expect_same_rows(recorded, reported, {"cpu-clock", "page-faults"});
    return expect_on_cpus(reported, "cpu-clock", cpus);
  };
  return {expect_cpus(allowed_cpus().lowest(2)), expect_cpus(CpuMap({allowed_cpus().back()}))};
}

PERF_CHECK(
    stat_record_checks, "stat-report-aggregates", {kCpuWide, kTwoCpus, kPerfItself},
    "`stat report` adds up cores, dies, sockets and nodes as the recorded machine had them") {
  const auto expect_sums = [&](Layout layout, const Words& options) {
    const MadeUpSysfs sysfs(lab, layout);
    // Without these, perf records no nodes.
    for (int node = 0; node < (layout == Layout::kOnePackage ? 1 : 2); ++node) {
      sysfs.set(fmt::format("{}/node{}/meminfo", kNodeFolder, node),
                fmt::format("Node {0} MemTotal: 8 kB\nNode {0} MemFree: 4 kB", node));
    }
    const std::size_t cpus = real_online_cpus().size();
    const std::vector<StatRow> each =
        record_stat(lab, {"-a", "-A", "-e", "page-faults"}, {"faults", "1000"})
            .rows("page-faults", cpus);
    // The topology must come from the file.
    lab.set_variable("SYSFS_PATH", std::nullopt);
    for (const std::string& option : options) {
      const bool cores = option == "--per-core";
      const bool one = layout == Layout::kOnePackage;
      std::map<std::size_t, double> right;
      for (std::size_t i = 0; i < cpus; ++i) {
        right[one ? (cores ? i / 2 : 0) : (cores ? i : std::min<std::size_t>(i, 1))] +=
            each[i].count();
      }
      const std::vector<StatRow> rows =
          report_stat(lab, {option}).rows("page-faults", right.size());
      for (const auto& [index, sum] : right) {
        expect(rows[index].count() == sum,
               fmt::format("the sum of its CPUs, {:.0f}, in row {} of {}", sum, index + 1, option),
               rows[index].text);
      }
    }
    return "the recorded CPUs' sums with " + join(options, ", ");
  };
  return {
      expect_sums(Layout::kTwoPackages, {"--per-socket", "--per-die", "--per-core", "--per-node"}),
      "in one package, " + expect_sums(Layout::kOnePackage, {"--per-socket", "--per-core"})};
}

// On a simulated machine, which is a name or a number of CPUs, each run counts the same.
StatOutput simulate_stat(Lab& lab, const std::string& machine, const Words& arguments) {
  const char* kind = parse_number<int>(machine) ? "--cpus" : "--machine";
  const Finished finished = lab.run(Words{kWorkload} + kQuickly +
                                    Words{"exec", own_program(), "simulate", kind, machine, "--",
                                          lab.subject().program, "stat", "-x,"} +
                                    arguments);
  for (const char* option : {"per-cache", "per-cluster"}) {
    require_feature(!contains(finished.err, fmt::format("unknown option `{}", option)),
                    fmt::format("--{}", option));
  }
  return {finished};
}

// Records each CPU of the machine, and reports there in each of the modes.
Judgement expect_reports_as_live(Lab& lab, const std::string& machine, const Words& modes) {
  const Words counted{"-a", "-e", "cs", "--", kWorkload};
  const StatOutput recorded =
      simulate_stat(lab, machine, Words{"record", "-o", "data", "-A"} + counted);
  lab.workload(kUnmarked.within, "edit a data file");
  lab.each_case(modes, [&](const std::string& mode) {
    const StatOutput live =
        mode == "-A" ? recorded : simulate_stat(lab, machine, Words{mode} + counted);
    expect_same_rows(live, simulate_stat(lab, machine, {"report", "-i", "data", mode}), {"cs"});
  });
  return {"the rows of a live run with " + join(modes, ", "),
          fmt::format("{} CPUs with unequal counts were recorded", recorded.rows("cs").size())};
}

PERF_CHECK(stat_record_checks, "stat-report-holes", {kSimulator, kPerfItself},
           "`stat report` gives a live run's rows on a machine whose CPUs and ids have holes",
           Place::kSim) {
  return expect_reports_as_live(lab, "odd-holes", {"-A", "--per-socket"});
}

PERF_CHECK(stat_record_checks, "stat-report-dies", {kSimulator, kPerfItself},
           "`stat report` gives a live run's rows where ids start again in each socket and die",
           Place::kSim) {
  return expect_reports_as_live(lab, "odd-server", {"--per-die", "--per-core"});
}

PERF_CHECK(stat_record_checks, "stat-report-caches", {kSimulator, kPerfItself},
           "`stat report --per-cache` gives a live run's rows, at each level", Place::kSim) {
  return expect_reports_as_live(lab, "odd-server", {"--per-cache", "--per-cache=L2"});
}

PERF_CHECK(stat_record_checks, "stat-report-clusters", {kSimulator, kPerfItself},
           "`stat report --per-cluster` gives a live run's rows", Place::kSim) {
  return expect_reports_as_live(lab, "odd-server", {"--per-cluster"});
}

PERF_CHECK(stat_record_checks, "stat-report-elsewhere", {kSimulator, kPerfItself},
           "`stat report` reads a file from a machine with other CPUs than its own", Place::kSim) {
  const StatOutput recorded = simulate_stat(
      lab, "odd-server", {"record", "-o", "data", "-a", "-A", "-e", "cs", "--", kWorkload});
  lab.workload(kUnmarked.within, "edit a data file");
  const auto expect_on = [&](const std::string& machine) {
    return expect_same_rows(recorded, simulate_stat(lab, machine, {"report", "-i", "data"}),
                            {"cs"}) +
           " on " + machine;
  };
  const std::string there = expect_on("odd-server");
  return {expect_on("odd-holes"), there};
}

PERF_CHECK(stat_record_checks, "stat-report-cpu-lists", {kSimulator, kPerfItself},
           "`stat report` keeps the CPUs of `-C`, whether the file holds a list or a mask",
           Place::kSim) {
  const Words lists{"2,33", "1-3,5,8,13,21,30-33"};
  lab.each_case(lists, [&](const std::string& cpus) {
    const StatOutput recorded = simulate_stat(
        lab, "34", {"record", "-o", "data", "-C", cpus, "-A", "-e", "cs", "--", kWorkload});
    lab.workload(kUnmarked.within, "edit a data file");
    const StatOutput reported = simulate_stat(lab, "34", {"report", "-i", "data"});
    expect_same_rows(recorded, reported, {"cs"});
    expect_on_cpus(reported, "cs", CpuMap::parse(cpus));
  });
  return {"the recorded rows of both lists", "none of the machine's other CPUs"};
}

const Words kThreeIntervals{"stat", "-x,", "record",           "-o", "data", "-a",       "-A",
                            "-I",   "3",   "--interval-count", "3",  "-e",   "cpu-clock"};

PERF_CHECK(stat_record_checks, "stat-report-intervals", {kCpuWide, kTwoCpus, kPerfItself},
           "`stat report` gives each recorded interval's rows") {
  const StatOutput recorded{lab.perf(kThreeIntervals, {kQuickly})};
  recorded.rows("cpu-clock", 3 * real_online_cpus().size());
  return {expect_same_rows(recorded, report_stat(lab), {"cpu-clock"}),
          "three intervals were recorded"};
}

PERF_CHECK(stat_record_checks, "stat-script", {kCpuWide, kTwoCpus, kPerfItself},
           "`script` shows each recorded count with its CPU and times") {
  const StatOutput recorded{lab.perf(kThreeIntervals, {kQuickly})};
  const std::vector<StatRow> rows = recorded.rows("cpu-clock", 3 * real_online_cpus().size());
  const std::string text = lab.perf({"script", "-i", "data"}, kUnmarked).out;
  std::size_t next = 0;
  for (const std::string_view line : split(text, '\n')) {
    if (!contains(line, "cpu-clock")) continue;
    // CPU, thread, value, enabled, running and time.
    const std::vector<double> seen = figures_in(line);
    expect(next < rows.size() && seen.size() == 6, "a line for each recorded row", excerpt(line));
    const StatRow& row = rows[next++];
    const std::vector<double> right =
        figures_in(join(row.prefix + Words{row.text} + row.rest, " "));
    expect(right.size() >= 4 && seen[0] == right[1] &&
               std::abs(seen[2] / 1e6 - right[2]) <= 0.006 && seen[4] == right[3] &&
               std::abs(seen[5] - right[0] * 1e9) < 1,
           "the CPU, count and times of " + excerpt(join(row.prefix, ",")), excerpt(line));
  }
  expect(next == rows.size(), fmt::format("{} lines", rows.size()), excerpt(text));
  return {fmt::format("all {} lines as recorded", next), "three intervals were recorded"};
}

PERF_CHECK(stat_record_checks, "stat-report-elapsed", {kCounting, kPerfItself},
           "`stat report` gives the recorded time elapsed") {
  const std::string recorded = lab.perf({"stat", "record", "-o", "data", "-e", "page-faults", "--",
                                         kWorkload, "await-parent", "sleep", "10"},
                                        {kQuickly})
                                   .err;
  const std::string reported = lab.perf({"stat", "report", "-i", "data"}, kUnmarked).err;
  const std::string right(trim(line_with(recorded, "time elapsed")));
  const std::vector<double> seconds = figures_in(right);
  expect(!seconds.empty() && seconds.front() >= 0.01, "10 ms or more", excerpt(right));
  const std::string_view seen = trim(line_with(reported, "time elapsed"));
  expect(seen == right, excerpt(right), excerpt(seen));
  return {right, "the workload slept 10 ms"};
}

}  // namespace

}  // namespace perfrig::harness::conformance
