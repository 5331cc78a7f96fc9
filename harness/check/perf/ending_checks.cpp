// How `stat` ends: its status, signals, and the options that it must refuse.
#include <fmt/format.h>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks ending_checks;

namespace {

PERF_CHECK(ending_checks, "exit-status", {kCounting},
           "`sh -c 'exit 7'` gives 7 in 200 runs of 200, also with `-I`") {
  // perf has lost the status in one run of twenty; this many miss that once in 28,000 times.
  constexpr int kTries = 200;
  const auto status_of = [&](const Words& options, const char* script, int tries) {
    return lab
        .attempt(
            Words{"stat", "-x,", "-e", "task-clock"} + options + Words{"--", "sh", "-c", script},
            {.tries = tries})
        .status;
  };
  const int success = status_of({}, "exit 0", 1);
  expect(success == 0, "status 0 from `exit 0`", std::to_string(success));
  const auto every_time = [&] {
    for (const Words& options : {Words{"-I", "100"}, Words{}}) {
      for (int run = 0; run < kTries; ++run) {
        const int status = status_of(options, "exit 7", kTries);
        expect(status == 7, "status 7 from `exit 7` every time",
               fmt::format("{} {} -I", status, options.empty() ? "without" : "with"));
      }
    }
  };
  // Every release fails that, and under load also loses a few without -I. So only a much greater
  // loss there is a symptom that is the same in every run.
  const auto mostly = [&] {
    constexpr int kRuns = 60;
    int lost = 0;
    for (int run = 0; run < kRuns; ++run) lost += status_of({}, "exit 7", kRuns) == 7 ? 0 : 1;
    expect(3 * lost < kRuns, fmt::format("status 7 from `exit 7` in {} runs without -I", kRuns),
           fmt::format("another in {}", lost), "a third of the statuses or more are lost");
  };
  lab.each_case({{"every time", every_time}, {"mostly", mostly}});
  return {fmt::format("7 in {} runs with -I and {} without", kTries, kTries), "0 from `exit 0`"};
}

// The command ends only once `stat` waits for it, so no race decides.
StatOutput run_to_end(Lab& lab, const Words& options, const Words& end) {
  return {lab.attempt(Words{"stat", "-x,", "-e", "page-faults"} + options +
                      Words{"--", kWorkload, "faults", "1000", "await-parent"} + end)};
}

std::string expect_status(Lab& lab, const Words& options, const Words& end, int right) {
  const int status = run_to_end(lab, options, end).finished.status;
  std::string what = fmt::format("status {} from `{}`", right, join(end, " "));
  expect(status == right, what, std::to_string(status), fmt::format("{}, not {}", status, what));
  return what;
}

Judgement status_with(Lab& lab, const Words& options) {
  const std::string success = expect_status(lab, options, {"exit", "0"}, 0);
  expect_status(lab, options, {"exit", "1"}, 1);
  return {expect_status(lab, options, {"exit", "200"}, 200), success};
}

PERF_CHECK(ending_checks, "exit-status-plain", {kCounting},
           "The status is that of a command that does not end at once") {
  return status_with(lab, {});
}

PERF_CHECK(ending_checks, "exit-status-repeat", {kCounting},
           "With `-r`, the status is that of the command") {
  return status_with(lab, {"-r", "2"});
}

PERF_CHECK(ending_checks, "exit-status-intervals", {kCounting},
           "With `-I`, the status is that of the command") {
  return status_with(lab, {"-I", "1000"});
}

PERF_CHECK(ending_checks, "exit-status-signal", {kCounting},
           "A command that a signal kills gives 128 and the signal's number") {
  const std::string plain = expect_status(lab, {}, {"exit", "15"}, 15);
  expect_status(lab, {}, {"raise", "9"}, 137);
  return {expect_status(lab, {}, {"raise", "15"}, 143), plain};
}

PERF_CHECK(ending_checks, "failed-command-counts", {kCounting},
           "A command that fails or is killed still has its counts printed") {
  const auto expect_counts = [&](const Words& end) {
    return expect_with_start(run_to_end(lab, {}, end).count("page-faults"), 1000,
                             "before `" + join(end, " ") + "`");
  };
  expect_counts({"exit", "255"});
  expect_counts({"exit", "1"});
  return {expect_counts({"raise", "15"}), expect_counts({"exit", "0"})};
}

PERF_CHECK(ending_checks, "interrupt-counts", {kCounting}, "Ctrl-C prints a command's counts") {
  const auto expect_counts = [&](int faults) {
    const StatOutput output{
        lab.attempt({"stat", "-x,", "-e", "page-faults", "--", kWorkload, "faults",
                     std::to_string(faults), "await-parent", "signal-parent", "2"},
                    {{"job"}})};
    return expect_with_start(output.count("page-faults"), faults, "at the interrupt");
  };
  return {expect_counts(1000), expect_counts(0)};
}

// Each of `cases` must fail with a message, before the command runs.
Judgement expect_refusals(Lab& lab, const std::vector<Words>& cases) {
  const auto runs = [&](const Words& options) {
    const Finished finished = lab.attempt(
        Words{"stat", "-e", "page-faults"} + options + Words{"--", kWorkload, "write", "runs", "x"},
        {{"remove", "runs"}});
    return lab.read("runs").has_value() || finished.status == 0 || trim(finished.err).empty();
  };
  expect_faults(lab, {}, {"faults", "1000"}, 1000);
  std::vector<CheckCase> refusals;
  for (const Words& options : cases) {
    const std::string typed = join(options, " ");
    refusals.push_back({typed, [&, typed] {
                          expect(!runs(options), "a refusal of " + typed, "none", "not refused");
                        }});
  }
  lab.each_case(refusals);
  return {fmt::format("all {} are refused", cases.size()), "without them, the command runs"};
}

PERF_CHECK(ending_checks, "refused-combinations", {kCounting, kPerfItself},
           "Options that exclude or need each other are refused before the command runs") {
  return expect_refusals(lab, {{"-o", "counts", "--log-fd", "2"},
                               {"--table"},
                               {"--interval-count", "1"},
                               {"--timeout", "100", "-I", "100"},
                               {"-x,", "-B"},
                               {"-A"},
                               {"--per-socket"},
                               {"--per-thread"},
                               {"--per-thread", "--metric-only", "-t", "4194400"},
                               {"--all-user", "--all-kernel"},
                               {"-a", "-G", "/", "--for-each-cgroup", "/"},
                               {"record", "-o", "data", "-r", "2"}});
}

PERF_CHECK(ending_checks, "refused-values", {kCounting, kPerfItself},
           "Values that cannot be used are refused before the command runs") {
  return expect_refusals(lab, {{"-r", "-1"},
                               {"--timeout", "9"},
                               {"-C", "1-0"},

                               {"-o", "no/such/folder"},
                               {"--log-fd", "77"},
                               {"--log-fd", "-1"},
                               {"--control", "nosuch"},
                               {"--control", "fifo:nosuch"},
                               {"-a", "--per-cache=3"},
                               {"-a", "--per-cache=L0"}});
}

}  // namespace

}  // namespace perfrig::harness::conformance
