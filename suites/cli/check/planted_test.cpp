#include <set>

#include "harness/check/perf/catalogue.h"
#include "suites/support/builds.h"
#include "suites/support/perf_checks.h"

namespace perfrig::harness {
namespace {

// What each check must say of its planted defect, so that a broken wrapper cannot stand in for one.
// suites/guest/check does the same for the guests' checks.
const std::map<std::string, std::string> kSymptoms{
    {"affinity-order", "calls were away"},
    {"affinity-restored", "expected the workload on CPUs"},
    {"wide-cpu-masks", "expected the tool to end on CPUs"},
    {"group-read", "expected 2 reads .*got 6"},
    {"known-page-faults", "expected 5000 more page faults .*got 52"},
    {"inherit-children", "expected 0 to 500 page faults, got 5"},
    {"user-kernel-split", "to add up"},
    {"repeat-mean", "as the mean of five runs, got 1"},
    {"repeat-unequal", "as the mean of five runs, got 1"},
    {"weak-group", "expected a count of cpu-clock"},
    {"cpumap-union", "expected rig/tsc/ on CPUs [0-9]+, got `CPU"},
    {"cpu-list", "expected cpu-clock on CPUs .*got `CPU0`"},
    {"every-event-has-a-row", "expected 1 row for rig/tsc/, got 0"},
    {"scale-and-unit", "Widgets, got `[0-9]+ Widgets`"},
    {"descriptor-limit", "Too many"},
    {"refused-terms", "narrow=64: expected a failure .*got status 0"},
    {"repeat-interval-counts", "of an interval, got 18446744"},
    {"unknown-event", "says 'nosuch', got status 0"},
    {"missing-workload", "says 'No such file', got status 0"},
    {"per-pkg-total", "for the per-package event .1 clock., got [0-9]+ ms"},
    {"per-pkg-socket", "for the per-package event .1 clock., got [0-9]+ ms"},
    {"aggregates-sum", "for row 1 of --per-core .2 clocks., got [0-9]+ ms"},
    {"interval-times", "expected an interval to end between"},
    {"interval-summary", "the intervals' sum, got"},
    {"snapshot-no-delta", "the running total.* in interval 2"},
    {"time-namespace", "expected an interval to end between"},
    {"delay-duration", "expected a duration_time of about [19]00 ms"},
    {"delay-counts", "expected 1000 to 1500 page faults, got 3"},
    {"exit-status", "every time, got 0 with -I$"},
    {"core-wide", "with -a -C [0-9]+, got THREAD_ANY"},
    {"metric-value", "for `CPU"},
    {"metric-group", "expected a time and [0-9]+ values"},
    {"unknown-metric", "says 'nosuch', got status 0"},
    {"json-counts", "got 0 after 0"},
    {"json-metric-only", "expected valid JSON"},
    {"json-locale", "expected valid JSON.*100,00"},
    {"json-escapes", "expected valid JSON.*a\"b"},
    {"csv-widths", "fields in every row.*not supported"},
    {"csv-metric-widths", "fields in every row, got 5"},
    {"output-file", "expected 2 rows for page-faults, got 1"},
    {"attach-process", "1100 to 1190 page faults with -p @0, got 20"},
    {"attach-processes", "page faults with -. @.,@.,@., got"},
    {"attach-threads", "page faults with -. @.,@.,@., got"},
    {"attach-inherit", "200 to 290 page faults with -i -p @0, got 14"},
    {"attach-ended-thread", "1400 to 1490 page faults .*got 10"},
    {"attach-repeat", "600 to 690 page faults .*got 900"},
    {"attach-missing", "a failure from -p"},
    {"attach-until-exit", "600 to 690 page faults until the end"},
    {"attach-interrupt", "1 row for page-faults, got 0"},
    {"interrupt-counts", "1 row for page-faults, got 0"},
    {"attach-filter", "0 and 1100 calls, got 1100 and 1100"},
    {"per-thread-rows", "name with its own id"},
    {"per-thread-all", "name with its own id"},
    {"per-thread-group", "0 to 90 page faults for target0, got 100"},
    {"per-thread-intervals", "rows of 3 threads, got 1"},
    {"repeat-per-thread", "400 to 490 page faults for target0"},
    {"control-fifo", "page faults .*, got [0-9]+|<not counted>, got"},
    {"control-descriptors", "page faults .*, got [0-9]+|<not counted>, got"},
    {"control-one-event", "page faults .*, got [0-9]+|<not counted>, got"},
    {"control-group", "page faults .*, got [0-9]+|<not counted>, got"},
    {"control-other-commands", "page faults .*, got [0-9]+|<not counted>, got"},
    {"delay-disabled", "page faults .*, got [0-9]+|<not counted>, got"},
    {"control-cpu-wide", "on each CPU, got"},
    {"control-without-delay", "expected a count of page-faults"},
    {"timeout-stops", "before the timeout, got|on each CPU, got"},
    {"timeout-cpu-wide", "before the timeout, got|on each CPU, got"},
    {"timeout-unreached", "1000 to 1500 page faults, got 7"},
    {"interval-counts", "and a summary"},
    {"interval-count-command", "3 rows for task-clock, got 1"},
    {"repeat-group", "page faults .*, got 0"},
    {"repeat-descriptors", "page faults .*, got 0"},
    {"repeat-spread", "the standard error of 3 runs, got 5"},
    {"repeat-per-cpu", "as the mean of three runs, got 0 ms"},
    {"repeat-per-socket", "as the mean of three runs, got 0 ms"},
    {"repeat-duration", "as the mean of three runs, got 0 ms"},
    {"repeat-table", "distance from the mean"},
    {"repeat-forever", "in the second run, got 4"},
    {"repeat-intervals", "intervals in run 1"},
    {"hooks-intervals", "intervals in run 1"},
    {"hooks-order", "from the hooks and the command, got `.x.x`"},
    {"hooks-failure", "no run after"},
    {"exit-status-plain", "status [0-9]+ from `exit [0-9]+`, got 0"},
    {"exit-status-repeat", "status [0-9]+ from `exit [0-9]+`, got 0"},
    {"exit-status-intervals", "status [0-9]+ from `exit [0-9]+`, got 0"},
    {"exit-status-signal", "status [0-9]+ from `exit [0-9]+`, got 0"},
    {"failed-command-counts", "1 row for page-faults, got 0"},
    {"refused-combinations", "a refusal of --(table|timeout 9)"},
    {"refused-values", "a refusal of --(table|timeout 9)"},
    {"duration-command", "ms (of duration_time|in five intervals), got"},
    {"duration-attached", "ms (of duration_time|in five intervals), got"},
    {"duration-cpu-wide", "ms (of duration_time|in five intervals), got"},
    {"duration-intervals", "ms (of duration_time|in five intervals), got"},
    {"cpu-time-command", "CPU time, got next to none"},
    {"cpu-time-attached", "CPU time, got next to none"},
    {"text-cpu-times", "next to none"},
    {"text-elapsed", "elapsed with --summary, got 0 ms"},
    {"machine-events", "for num_cores with -a, got"},
    {"cpus-event-attached", "for num_cpus_online with -p, got"},
    {"cpus-event-cpu-wide", "for num_cpus_online with -a, got"},
    {"default-events", "1 row for cpu-migrations, got 0"},
    {"all-user-kernel", "with --all-kernel, got 10"},
    {"hide-zero", "0 rows for alignment-faults, got 1"},
    {"cgroup-labels", "the cgroups `,/`"},
    {"command-streams", "the command's own output alone"},
    {"log-descriptor", "2 rows for page-faults, got 1"},
    {"quiet-output", "expected no output"},
    {"verbose-readings", "times as read"},
    {"field-separator", "1 row for page-faults, got 0"},
    {"text-heading", "ends in for thread id"},
    {"big-numbers", "without a separator, got `1\\."},
    {"summary-column", "no first column, got `summary`"},
    {"interval-clear", "3 clears"},
    {"stat-record-counts", "a data file, got none"},
    {"stat-report-file", "row 1 as recorded.*50.00"},
    {"stat-report-rows", "row 1 as recorded.*50.00"},
    {"stat-report-threads", "row 1 as recorded.*50.00"},
    {"stat-report-cpus", "row 1 as recorded.*50.00"},
    {"stat-report-intervals", "row 1 as recorded.*50.00"},
    {"stat-report-elapsed", "got `9.*elapsed"},
    {"stat-report-pipe", "a task-clock in msec"},
    {"stat-report-aggregates", "the sum of its CPUs"},
    {"stat-script", "the CPU, count and times"},
    {"descriptors-exhausted", "a failure for 40 events"},
    {"affinity-groups", "from elsewhere"},
    {"affinity-weak-group", "from elsewhere"},
    {"affinity-off", "expected no move"},
    {"csv-repeat-widths", "fields in every row"},
    {"csv-summary-widths", "fields in every row"},
    {"csv-heading-widths", "the heading's [0-9]+ fields"},
    {"csv-node-widths", "the heading's [0-9]+ fields"},
    {"affinity-repeat", "expected tool and workload on CPUs"},
    {"attach-overrides", "1100 to 1190 page faults .*got 7"},
    {"attach-ended-leader", "900 to 990 page faults .*got 5"},
    {"delay-cpu-wide", "on each CPU, got"},
    {"control-intervals", "in all intervals, got 11"},
    {"control-keeps-time", "two whole intervals"},
    {"interval-seconds", "expected an interval to end between"},
    {"stat-report-holes", "8 rows of cs"},
    {"stat-report-dies", "4 rows of cs"},
    {"stat-report-caches", "4 rows of cs"},
    {"stat-report-clusters", "6 rows of cs"},
    {"stat-report-elsewhere", "10 rows of cs"},
    {"stat-report-cpu-lists", "2 rows of cs"},
    {"cgroup-formats", "the cgroup after page-faults with -j"},
    {"cpu-time-cpu-wide", "in user space and kernel, got"},
    {"metric-options", "C6_Pkg_Residency, got C3_Pkg_Residency"},
    {"cpu-time-intervals", "next to none"},
    {"odd-caches", "caches in the header"},
    {"record-affinity", "a crash .Aborted"},
    {"annotate-prefix", "in the disassembly with --prefix"},
    {"timehist-cpu", "expected rows of CPU [0-9]+ alone"},
    {"mem-mode-refused", "expected no step_faults"},
    {"dwarf-inlines", "expected rig_inlined"},
    {"top-starts", "expected rig_spin in top's screen"},
    {"inject-id-index", "expected no ID_INDEX"},
    {"report-switch-data", "expected rig_elsewhere in the rows after the switch"},
    {"report-kernel-children", "expected kernel symbols by name"},
    {"kvm-input-output", "expected kvm -o to write one.data"},
    {"bench-memory", "expected a speed for each of memcpy's"},
};

// perf 6.1 lacks what these ask about, or fails them with nothing planted.
const std::set<std::string> kNeedNewerPerf{
    "affinity-off",         "hide-zero",          "machine-events",     "cpus-event-attached",
    "cpus-event-cpu-wide",  "attach-repeat",      "repeat-unequal",     "repeat-group",
    "repeat-spread",        "repeat-descriptors", "repeat-duration",    "duration-attached",
    "cpu-time-attached",    "csv-metric-widths",  "csv-heading-widths", "stat-report-caches",
    "stat-report-clusters", "cpu-time-intervals"};

std::vector<std::string> host_check_names() {
  std::vector<std::string> names;
  for (const auto& check : conformance::select_checks({}, false, false)) {
    // recordings_test.cpp and suites/unit/check/generated_test.cpp have the others.
    if (!is_of_recordings(check.name) && check.on != Place::kSim) names.emplace_back(check.name);
  }
  return names;
}

class EveryCheck : public testing::TestWithParam<std::string> {};

TEST_P(EveryCheck, FailsForItsPlantedDefect) {
  const std::string& name = GetParam();
  ASSERT_TRUE(kSymptoms.contains(name)) << "plant its defect in fixtures/perf/planted";
  SKIP_WITHOUT_PROGRAM("perf");
  const bool newer = kNeedNewerPerf.contains(name);
  if (newer) {
    SKIP_WITHOUT_PERF("7.3");
  }
  const CheckBench bench;
  const Check check = bench
                          .run({"--perf", bench.planted(name, newer ? fetched_perf("7.3") : "perf"),
                                "--only", name})
                          .checks.at(0);
  if (check.result == Result::kSkip) return skip_or_fail(check.detail);
  EXPECT_EQ(check.result, Result::kFail);
  EXPECT_THAT(check.detail, testing::ContainsRegex(kSymptoms.at(name)));
}

INSTANTIATE_TEST_SUITE_P(Perf, EveryCheck, testing::ValuesIn(host_check_names()),
                         [](const auto& info) {
                           std::string name = info.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace perfrig::harness
