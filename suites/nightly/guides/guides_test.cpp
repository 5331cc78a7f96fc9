// The guides that take minutes. The one on tracking is quick, and is followed in suites/cli/docs.
#include <filesystem>

#include "suites/support/builds.h"
#include "suites/support/manual.h"

namespace perfrig::harness {
namespace {

TEST(Guide, GatesAPatch) {
  SKIP_WITHOUT_CPU_WIDE(2);
  SKIP_WITHOUT_PROGRAM("git");
  SKIP_WITHOUT_PROGRAM("make");
  SKIP_WITHOUT_PERF("6.12");
  SKIP_WITHOUT_PERF("7.3");
  follow_guide("gate-a-patch",
               {{},
                {{1}, "perf 7.3 newly fails"},
                {{1}, "perf 7.3 regressed against perf 6.12 in the IPIs of close: 0 to 16,320."},
                {{0}, "(\"Go from perf 6.12 to 7.3\"), confirmed against its parent."}},
               {{"OLD_PERF", fetched_perf("6.12")}, {"NEW_PERF", fetched_perf("7.3")}});
}

TEST(Guide, ChecksADistributionsBuild) {
  SKIP_WITHOUT_CPU_WIDE(2);
  SKIP_WITHOUT_PERF("7.3");
  follow_guide("check-a-build",
               {{{1}, "New: none."},
                {{1}, "\"$PERF\" stat -x, -e page-faults,duration_time -- ./workload"},
                {{0}, "known to fail"},
                {}},
               {{"NEW_PERF", fetched_perf("7.3")}});
}

TEST(Guide, QualifiesAnInstanceType) {
  SKIP_WITHOUT_CPU_WIDE(1);
  // The guide requires hardware counters.
  const int verdict = run_perfrig({"machine", "verify", "--require", "pmu"}).status;
  ASSERT_THAT(verdict, testing::AnyOf(0, 1));
  follow_guide("qualify-an-instance-type",
               {{},
                {},
                {{verdict}, "software events works"},
                {{0}, "No difference from good.snapshot in 1 machine."},
                {{verdict}, "Groups of machines that are alike"}},
               {{"PERFRIG_BUILD", std::filesystem::path(perfrig_program()).parent_path()}});
}

}  // namespace
}  // namespace perfrig::harness
