// Counting processes and threads that already run. Each takes a different number of page faults,
// and only when the command releases it, so a count shows exactly whose faults it holds.
#include <fmt/format.h>

#include <map>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks attach_checks;

namespace {

// Three processes: of the threads @0 to @2, of @3 and @4, and of @5.
const Launch kThreeProcesses{{"targets", "200+800+100,1600+400,3200"}};
const Words kReleaseAll{"release", "all"};

std::string expect_attached(Lab& lab, const Words& options, double right,
                            const Launch& launch = kThreeProcesses) {
  const StatOutput output =
      run_stat(lab, options + Words{"-e", "page-faults"}, kReleaseAll, launch);
  return expect_exactly(output.count("page-faults"), right, "with " + join(options, " "));
}

PERF_CHECK(attach_checks, "attach-process", {kCounting},
           "`-p` counts each thread of a process, and no other") {
  return {expect_attached(lab, {"-p", "@0"}, 1100), expect_attached(lab, {"-p", "@5"}, 3200)};
}

PERF_CHECK(attach_checks, "attach-processes", {kCounting}, "`-p A,B,C` adds up all their threads") {
  return {expect_attached(lab, {"-p", "@0,@3,@5"}, 6300),
          expect_attached(lab, {"-p", "@3,@0"}, 3100)};
}

PERF_CHECK(attach_checks, "attach-threads", {kCounting}, "`-t A,B,C` counts those threads alone") {
  return {expect_attached(lab, {"-t", "@4,@1,@2"}, 1300), expect_attached(lab, {"-t", "@0"}, 200)};
}

PERF_CHECK(attach_checks, "attach-inherit", {kCounting},
           "`-p` counts children and threads that start later, except with `-i`") {
  const Launch late{{"targets", "200+400c+800t"}};
  return {expect_attached(lab, {"-p", "@0"}, 1400, late),
          expect_attached(lab, {"-i", "-p", "@0"}, 200, late)};
}

PERF_CHECK(attach_checks, "attach-ended-thread", {kCounting},
           "A thread that ends keeps its count") {
  const Launch ending{{"targets", "200+400x,800x"}};
  return {expect_attached(lab, {"-p", "@0,@2"}, 1400, ending),
          expect_attached(lab, {"-t", "@1"}, 400, ending)};
}

PERF_CHECK(attach_checks, "attach-overrides", {kCounting},
           "Beside `-p` or `-t`, `-a` and `-C` are ignored") {
  return {expect_attached(lab, {"-a", "-p", "@0"}, 1100),
          expect_attached(lab, {"-C", "0", "-t", "@4"}, 400)};
}

PERF_CHECK(attach_checks, "attach-repeat", {kCounting},
           "`-r 3 -p` gives the mean of unequal runs") {
  const Launch two{{"targets", "200+100"}};
  return {expect_attached(lab, {"-r", "3", "-p", "@0"}, 600, two),
          expect_attached(lab, {"-r", "1", "-p", "@0"}, 300, two)};
}

PERF_CHECK(attach_checks, "attach-missing", {kCounting},
           "`-p` and `-t` fail for an id that nobody has") {
  // Above the highest id that Linux gives.
  const std::string nobody = "4194400";
  for (const char* option : {"-p", "-t"}) {
    const Finished finished =
        lab.attempt({"stat", "-x,", "-e", "page-faults", option, nobody, "--", kWorkload});
    expect(finished.status != 0, fmt::format("a failure from {} with an id of nobody's", option),
           "status 0");
  }
  return {"-p and -t fail", expect_attached(lab, {"-t", "@2"}, 100)};
}

PERF_CHECK(attach_checks, "attach-until-exit", {kCounting},
           "Without a command, `-p A,B` counts until both have ended") {
  const auto expect_total = [&](const std::string& ids, double right) {
    const std::string await = join(kAwaitIntervals, " ");
    const Launch launch{
        {"targets", "200x,400x", "meanwhile", fmt::format("{0} release 0 {0} release 1", await)}};
    const StatOutput output = run_stat_into_file(
        lab, {"-I", "5", "--summary", "-e", "page-faults", "-p", ids}, std::nullopt, launch);
    const std::vector<StatRow> rows = output.rows("page-faults");
    expect(!rows.empty(), "intervals", excerpt(output.finished.err));
    return expect_exactly(rows.back().count(), right, "until the end of " + ids);
  };
  return {expect_total("@0,@1", 600), expect_total("@1", 400)};
}

PERF_CHECK(attach_checks, "attach-interrupt", {kCounting},
           "Without a command, Ctrl-C prints the counts so far") {
  const auto expect_total = [&](const std::string& released, double right) {
    const StatOutput output{
        lab.attempt({"stat", "-x,", "--control", "fifo:ctl,ack", "-e", "page-faults", "-p", "@0"},
                    {{"targets", "200+400", "fifos", "meanwhile",
                      "tell enable release " + released + " interrupt"}})};
    return expect_exactly(output.count("page-faults"), right, "at the interrupt");
  };
  return {expect_total("all", 600), expect_total("1", 400)};
}

// The page faults of each target, by its number.
using Shares = std::map<int, double>;

// Adds up the rows of each target, which must bear its name and id as the workload printed them.
std::string expect_shares(const StatOutput& output, const std::vector<StatRow>& rows,
                          const Shares& right) {
  Shares seen;
  for (const StatRow& row : rows) {
    if (row.prefix.empty() || !row.prefix.back().starts_with("target")) continue;
    const std::string& label = row.prefix.back();
    expect(contains(output.finished.out, label + "\n"), "each thread's name with its own id",
           excerpt(label));
    seen[label[6] - '0'] += row.value.value_or(0);
  }
  expect(seen.size() == right.size(), fmt::format("rows of {} threads", right.size()),
         fmt::format("{} in {}", seen.size(), excerpt(output.finished.err)));
  Words counts;
  for (const auto& [target, faults] : right) {
    counts.push_back(expect_exactly(seen[target], faults, fmt::format("for target{}", target)));
  }
  return join(counts, ", ");
}

PERF_CHECK(attach_checks, "per-thread-rows", {kCounting},
           "`--per-thread` gives each thread's own count under its name and id") {
  const auto expect_rows = [&](const Words& ids, const Shares& right) {
    const StatOutput output = run_stat(lab, ids + Words{"--per-thread", "-e", "page-faults"},
                                       kReleaseAll, kThreeProcesses);
    return expect_shares(output, output.rows("page-faults", right.size()), right);
  };
  return {expect_rows({"-p", "@3,@0"}, {{0, 200}, {1, 800}, {2, 100}, {3, 1600}, {4, 400}}),
          expect_rows({"-t", "@4,@2"}, {{2, 100}, {4, 400}})};
}

PERF_CHECK(attach_checks, "per-thread-group", {kCounting},
           "`--per-thread` gives each thread's own count of each member of a group") {
  const StatOutput output = run_stat(
      lab, {"--per-thread", "-p", "@0", "-e", "{task-clock,major-faults,page-faults},minor-faults"},
      kReleaseAll, {{"targets", "200+800+100"}});
  const Shares right{{0, 200}, {1, 800}, {2, 100}};
  expect_shares(output, output.rows("minor-faults", 3), right);
  expect_shares(output, output.rows("major-faults", 3), {{0, 0}, {1, 0}, {2, 0}});
  return {expect_shares(output, output.rows("page-faults", 3), right), "no major faults"};
}

PERF_CHECK(attach_checks, "attach-ended-leader", {kCounting},
           "`-p` counts the other threads of a process whose first thread has ended") {
  const Launch launch{{"targets", "0z+800+100,400"}};
  return {expect_attached(lab, {"-p", "@0"}, 900, launch),
          expect_attached(lab, {"-p", "@3"}, 400, launch)};
}

PERF_CHECK(attach_checks, "per-thread-all", {kCpuWide, kOwnProcesses},
           "`-a --per-thread` has a row for each thread that counted anything") {
  const StatOutput output =
      run_stat(lab, {"--per-thread", "-a", "-e", "page-faults"}, {"release", "013"},
               {{"own-processes", "targets", "200+800+100,400"}});
  // A thread that has not yet gone to sleep may take a fault, and so have a row.
  std::vector<StatRow> rows = output.rows("page-faults");
  std::erase_if(rows, [](const StatRow& row) { return row.value > 0 && row.value < 10; });
  return {expect_shares(output, rows, {{0, 200}, {1, 800}, {3, 400}}),
          "no row for a thread that did nothing"};
}

PERF_CHECK(attach_checks, "per-thread-intervals", {kCounting},
           "Each thread's intervals, and its summary, add up to its own count") {
  const StatOutput output = run_stat_into_file(
      lab, {"-I", "5", "--summary", "--per-thread", "-p", "@0", "-e", "page-faults"},
      kReleaseAll + kAwaitIntervals + Words{"release", "1"} + kAwaitIntervals,
      {{"targets", "200+300+100"}});
  std::vector<StatRow> intervals;
  std::vector<StatRow> summary;
  for (const StatRow& row : output.rows("page-faults")) {
    (row.in_summary() ? summary : intervals).push_back(row);
  }
  const Shares right{{0, 200}, {1, 900}, {2, 100}};
  expect_shares(output, summary, right);
  return {expect_shares(output, intervals, right), "the summary has the same"};
}

PERF_CHECK(attach_checks, "repeat-per-thread", {kCounting},
           "`-r 3 --per-thread` gives each thread's mean") {
  const auto expect_means = [&](const char* runs, const Shares& right) {
    const StatOutput output =
        run_stat(lab, {"-r", runs, "--per-thread", "-p", "@0", "-e", "page-faults"}, kReleaseAll,
                 {{"targets", "200+400"}});
    return expect_shares(output, output.rows("page-faults", 2), right);
  };
  const std::string once = expect_means("1", {{0, 200}, {1, 400}});
  return {expect_means("3", {{0, 400}, {1, 800}}), once};
}

PERF_CHECK(attach_checks, "attach-filter", {kKernel, kCallTracepoints, kPerfItself},
           "`--filter` holds for the event before it, in every thread") {
  require_feature(!built_without(lab.subject(), "libtraceevent"), "libtraceevent for tracepoints");
  // The workload gives its page back after each fault, with the advice 4.
  const std::string event = "syscalls:sys_enter_madvise";
  const StatOutput output = run_stat(lab,
                                     {"-p", "@0", "-e", event, "--filter", "behavior != 4", "-e",
                                      event, "--filter", "behavior == 4"},
                                     kReleaseAll, {{"targets", "200+800+100"}});
  const std::vector<StatRow> rows = output.rows(event, 2);
  expect(rows[0].count() == 0 && rows[1].count() == 1100, "0 and 1100 calls",
         rows[0].text + " and " + rows[1].text);
  return {"1100 calls of three threads pass one filter", "none passes its opposite"};
}

}  // namespace

}  // namespace perfrig::harness::conformance
