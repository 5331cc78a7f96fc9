#include "harness/check/perf/catalogue.h"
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
    {"repeat-mean", "expected the mean of five runs.*got 10"},
    {"weak-group", "expected a count of cpu-clock"},
    {"cpumap-union", "expected rig/tsc/ on CPUs [0-9]+, got `CPU"},
    {"cpu-list", "expected cpu-clock on CPUs .*got `CPU0`"},
    {"every-event-has-a-row", "expected 1 row for rig/tsc/, got 0"},
    {"scale-and-unit", "Widgets, got `[0-9]+ Widgets`"},
    {"descriptor-limit", "Too many"},
    {"unknown-event", "says 'nosuch', got status 0"},
    {"missing-workload", "says 'No such file', got status 0"},
    {"per-pkg-total", "for the per-package event .1 clock., got [0-9]+ ms"},
    {"per-pkg-socket", "for the per-package event .1 clock., got [0-9]+ ms"},
    {"aggregates-sum", "for row 1 of --per-core .2 clocks., got [0-9]+ ms"},
    {"interval-times", "expected an interval to end between"},
    {"interval-summary", "the intervals' sum, got"},
    {"snapshot-no-delta", "the running total.* in interval 2"},
    {"time-namespace", "expected an interval to end between"},
    {"delay-duration", "expected a duration_time of about 900 ms"},
    {"delay-counts", "expected 1000 to 1500 page faults, got 3"},
    {"exit-status", "got 0 in run 29 without -I$"},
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

std::vector<std::string> host_check_names() {
  std::vector<std::string> names;
  for (const auto& check : conformance::select_checks({}, false, false)) {
    names.emplace_back(check.name);
  }
  return names;
}

class EveryCheck : public testing::TestWithParam<std::string> {};

TEST_P(EveryCheck, FailsForItsPlantedDefect) {
  const std::string& name = GetParam();
  ASSERT_TRUE(kSymptoms.contains(name)) << "plant its defect in fixtures/perf/planted";
  SKIP_WITHOUT_PROGRAM("perf");
  const CheckBench bench;
  const Check check = bench.run({"--perf", bench.planted(name), "--only", name}).checks.at(0);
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
