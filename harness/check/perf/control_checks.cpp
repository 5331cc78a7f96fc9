// When counting is on: `--control`, `-D -1`, `--timeout` and the intervals of a command. The
// workload gives the commands itself and waits for each answer, so the counts are exact.
#include <fmt/format.h>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks control_checks;

namespace {

const Words kByFifo{"--control", "fifo:ctl,ack"};
const Words kStartDisabled{"-D", "-1"};
const Launch kWithFifos{{"fifos"}};

// Takes 100 page faults, and twice as many after each command.
Words faults_between(const Words& commands) {
  int faults = 100;
  Words steps{"faults", "100"};
  for (const std::string& command : commands) {
    steps = steps + Words{"tell", command, "faults", std::to_string(faults *= 2)};
  }
  return steps;
}

std::string expect_switched(Lab& lab, const Words& options, const Words& commands, double right,
                            const Launch& launch = kWithFifos) {
  const StatOutput output =
      run_stat(lab, options + Words{"-e", "page-faults"}, faults_between(commands), launch);
  return expect_exactly(output.count("page-faults"), right, "after " + join(commands, ", "));
}

PERF_CHECK(
    control_checks, "control-fifo", {kCounting},
    "With `-D -1` and `--control fifo:`, only what lies between `enable` and `disable` counts") {
  const Words options = kByFifo + kStartDisabled;
  return {expect_switched(lab, options, {"enable", "disable", "enable", "disable"}, 1000),
          expect_switched(lab, options, {"disable", "enable", "enable"}, 1200)};
}

PERF_CHECK(control_checks, "control-descriptors", {kCounting},
           "`--control fd:` takes commands and answers on the descriptors that it names") {
  const Words options = kStartDisabled + Words{"--control", "fd:9,8"};
  const Launch launch{{"fifos", "open-as", "9", "ctl", "open-as", "8", "ack"}};
  return {expect_switched(lab, options, {"enable", "disable"}, 200, launch),
          expect_switched(lab, options, {"disable", "enable"}, 400, launch)};
}

PERF_CHECK(control_checks, "control-without-delay", {kCounting},
           "Without `-D`, counting is on until `disable`") {
  const auto count = [&](const Words& commands) {
    return run_stat(lab, kByFifo + Words{"-e", "page-faults"},
                    Words{"faults", "1000"} + faults_between(commands) + Words{"faults", "2000"},
                    kWithFifos)
        .count("page-faults");
  };
  return {expect_with_start(count({"disable"}), 1100, "before `disable`"),
          expect_with_start(count({"disable", "enable"}), 3500, "around the pause")};
}

PERF_CHECK(control_checks, "control-other-commands", {kCounting},
           "`ping` and `evlist` are answered, and switch nothing") {
  const Words options = kByFifo + kStartDisabled;
  return {expect_switched(lab, options, {"ping", "enable", "evlist", "disable"}, 1200),
          expect_switched(lab, options, {"evlist -v", "enable", "ping"}, 1200)};
}

PERF_CHECK(control_checks, "control-one-event", {kCounting},
           "`enable NAME` and `disable NAME` switch that event alone") {
  const StatOutput output = run_stat(
      lab, kByFifo + kStartDisabled + Words{"-e", "page-faults:u,minor-faults:u"},
      faults_between({"enable minor-faults:u", "enable", "disable minor-faults:u", "disable"}),
      kWithFifos);
  return {expect_exactly(output.count("minor-faults:u"), 600, "for the named event"),
          expect_exactly(output.count("page-faults:u"), 1200, "for the other")};
}

PERF_CHECK(control_checks, "control-group", {kCounting},
           "`enable` and `disable` switch a group's members, in every thread of `-p`") {
  const StatOutput output = run_stat(
      lab,
      kByFifo + kStartDisabled + Words{"-p", "@0", "-e", "{major-faults,page-faults},minor-faults"},
      {"release", "all", "tell", "enable", "release", "all", "tell", "disable", "release", "all"},
      {{"fifos", "targets", "100+300"}});
  expect_exactly(output.count("minor-faults"), 800, "for the event after the group");
  return {expect_exactly(output.count("page-faults"), 800, "for the member"),
          expect_exactly(output.count("major-faults"), 0, "for the leader")};
}

PERF_CHECK(control_checks, "control-cpu-wide", {kCpuWide},
           "`enable` and `disable` switch every CPU") {
  const StatOutput output =
      run_stat(lab, kByFifo + kStartDisabled + Words{"-a", "-A", "-e", "cpu-clock,cs"},
               {"sleep", "15", "stamp", "tell", "enable", "stamp", "sleep", "15", "stamp", "tell",
                "disable", "stamp", "sleep", "15"},
               kWithFifos);
  const std::vector<double> stamps = output.stamps(4);
  std::string seen;
  for (const StatRow& row : output.rows("cpu-clock", real_online_cpus().size())) {
    seen = expect_time(row.count() * 1e6, stamps[2] - stamps[1], stamps[3], "on each CPU");
  }
  return {seen, "the workload slept 45 ms"};
}

PERF_CHECK(control_checks, "control-intervals", {kCounting},
           "Under `-I`, the intervals add up to what lies between `enable` and `disable`") {
  const StatOutput output =
      run_stat(lab, kByFifo + kStartDisabled + Words{"-I", "10000", "-e", "page-faults"},
               faults_between({"enable", "disable", "enable", "disable"}) + Words{"await-parent"},
               kWithFifos);
  Words seen;
  double sum = 0;
  for (const StatRow& row : output.rows("page-faults")) {
    sum += row.value.value_or(0);
    seen.push_back(row.text);
  }
  return {expect_exactly(sum, 1000, "in all intervals"), "they are " + join(seen, ", ")};
}

PERF_CHECK(control_checks, "control-keeps-time", {kCounting},
           "A stream of `ping`s neither holds up the intervals of `-I` nor brings them on") {
  return with_retries([&](int stretch) -> Judgement {
    const int period = 40 * stretch;
    Words steps;
    for (int ping = 0; ping < 12; ++ping)
      steps = steps + Words{"tell", "ping", "sleep", std::to_string(period / 4)};
    const StatOutput output = run_stat(
        lab, kByFifo + Words{"-I", std::to_string(period), "-e", "task-clock"}, steps, kWithFifos);
    const std::vector<StatRow> rows = output.rows("task-clock");
    // The last interval is cut short by the command's end.
    expect(rows.size() >= 3, "two whole intervals or more", std::to_string(rows.size()) + " rows");
    const double second = parse_number<double>(join(rows[1].prefix, ",")).value_or(0) * 1e9;
    return {expect_time(second, 2e6 * period, output.wall_ns(), "at the second interval's end"),
            "12 pings were answered"};
  });
}

PERF_CHECK(control_checks, "delay-disabled", {kCounting},
           "With `-D -1` alone, nothing is counted") {
  const StatRow row = run_stat(lab, kStartDisabled + Words{"-e", "page-faults"}, {"faults", "1000"})
                          .rows("page-faults", 1)
                          .front();
  expect(row.text == "<not counted>", "<not counted>", excerpt(row.text));
  return {row.text, fmt::format("{:.0f} page faults with -D 0",
                                expect_faults(lab, {"-D", "0"}, {"faults", "1000"}, 1000))};
}

PERF_CHECK(control_checks, "timeout-stops", {kCounting},
           "`--timeout` ends the command, not early, and prints its counts") {
  return with_retries([&](int stretch) -> Judgement {
    const int limit = 100 * stretch;
    const StatOutput output{
        lab.attempt({"stat", "-x,", "--timeout", std::to_string(limit), "-e", "page-faults", "--",
                     kWorkload, "faults", "1000", "sleep", "60000", "faults", "2000"})};
    expect(output.wall_ns() >= limit * 1e6, "a run as long as the timeout",
           in_ms(output.wall_ns()));
    return {expect_with_start(output.count("page-faults"), 1000, "before the timeout"),
            "none of the 2000 after it"};
  });
}

PERF_CHECK(control_checks, "timeout-unreached", {kCounting},
           "A command that ends first is not made to wait for `--timeout`") {
  const auto count = [&](const char* faults) {
    return expect_faults(lab, {"--timeout", "60000"}, {"faults", faults, "await-parent"},
                         parse_number<double>(faults).value());
  };
  return {fmt::format("ends with the workload, after {:.0f} page faults", count("1000")),
          fmt::format("{:.0f} for none", count("0"))};
}

PERF_CHECK(control_checks, "timeout-cpu-wide", {kCpuWide},
           "With no target and no command, `--timeout` counts every CPU for that long") {
  const auto expect_clock = [&](int limit) {
    const StatOutput output{
        lab.perf({"stat", "-x,", "-A", "--timeout", std::to_string(limit), "-e", "cpu-clock"})};
    std::string seen;
    for (const StatRow& row : output.rows("cpu-clock", real_online_cpus().size())) {
      seen = expect_time(row.count() * 1e6, limit * 1e6, output.wall_ns(), "on each CPU");
    }
    return seen;
  };
  return {expect_clock(60), expect_clock(10)};
}

PERF_CHECK(control_checks, "interval-counts", {kCounting},
           "A command's intervals, and its summary, add up to its page faults") {
  const StatOutput output = run_stat_into_file(
      lab, {"-I", "5", "--summary", "-e", "{task-clock,page-faults},minor-faults"},
      Words{"faults", "2000"} + kAwaitIntervals + Words{"faults", "1000"} + kAwaitIntervals);
  std::string seen;
  for (const char* event : {"page-faults", "minor-faults"}) {
    const std::vector<StatRow> rows = output.rows(event);
    expect(rows.size() >= 5 && rows.back().in_summary(), "four intervals or more, and a summary",
           excerpt(output.finished.err));
    double sum = 0;
    for (std::size_t i = 0; i + 1 < rows.size(); ++i) sum += rows[i].value.value_or(0);
    seen = expect_with_start(sum, 3000, "in all intervals");
    expect_with_start(rows.back().count(), 3000, "in the summary");
  }
  return {seen, "the summary has the same"};
}

PERF_CHECK(control_checks, "interval-count-command", {kCounting},
           "`--interval-count` also limits a command's intervals") {
  const auto expect_intervals = [&](std::size_t count) {
    run_stat_into_file(lab,
                       {"-I", "5", "--interval-count", std::to_string(count), "-e", "task-clock"},
                       Words{"await-intervals", "counts", "40", "await-intervals", "counts", "40",
                             "write", "counts", "#ended"})
        .rows("task-clock", count);
    expect(contains(lab.read("counts").value_or(""), "#ended"), "the command to run to its end",
           "it stopped early");
    return fmt::format("{} intervals, and the command ends", count);
  };
  return with_retries([&](int) -> Judgement { return {expect_intervals(3), expect_intervals(2)}; });
}

}  // namespace

}  // namespace perfrig::harness::conformance
