// Every command and place, held to the rules for exit statuses and reports in docs/formats.md.
#include <csignal>
#include <filesystem>

#include "harness/cli/sections.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "harness/system/unicode.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

struct StatusCase {
  const char* name;
  std::string arguments;
  int status;
  // Where figures must have been taken all the same.
  std::optional<Place> measured;
  bool counts_cpu_wide = false;
};

const std::string kOneWrite = " --before 'sh -c echo' --after 'sh -c echo' --gate syscalls";
const std::string kTwoWrites =
    " --before 'sh -c echo' --after 'sh -c \"echo; echo\"' --gate syscalls";
const std::string kSmallSweep = " --events 4 --strategies naive,affinity --pairs 1";

const std::vector<StatusCase> kStatusCases{
    {"Unchanged", "compare" + kOneWrite, 0, Place::kHost},
    {"Regressed", "compare" + kTwoWrites, 1, Place::kHost},
    {"RegressedWithoutQemu", "compare --on host,guest" + kTwoWrites, 1, Place::kHost},
    {"UnchangedWithoutQemu", "compare --on host,guest" + kOneWrite, 77, Place::kHost},
    {"RegressedOnTheCountThatFits", "compare --cpus 1,60000" + kTwoWrites, 1, Place::kHost},
    {"UnchangedOnTheCountThatFits", "compare --cpus 1,60000" + kOneWrite, 77, Place::kHost},
    {"NamedGateWithoutAVerdict", "compare" + kOneWrite + ",away", 77, Place::kHost},
    {"NamedTimeUnderEmulation", "compare --on guest --before true --after true --gate time", 77},
    {"BrokenCommand", "compare --before true --after 'sh -c \"exit 4\"'", 3},
    {"Interrupted", "compare --before true --after 'sh -c \"kill -INT $PPID; exec sleep 9\"'", 130},
    {"Study", "compare --on sim --cpus 2,8 --events 8 --group 1,4", 0, Place::kSim},
    {"StudyOnTheHost", "compare --cpus 1 --events 8 --pairs 2", 0, Place::kHost, true},
    {"HostTooSmall", "compare --on host,sim --cpus 5000" + kSmallSweep, 77, Place::kSim},
    {"SweepWithoutQemu", "compare --on guest,sim --cpus 2" + kSmallSweep, 77, Place::kSim},
    {"OnlyHostPartlyTooSmall", "compare --on host --cpus 1,5000" + kSmallSweep, 77, Place::kHost,
     true},
    {"ShapeTooSmall", "compare --on guest,sim --shape 2 --cpus 8" + kSmallSweep, 77, Place::kSim},
    {"RegressedBeyondAnyGuest", "compare --on host,guest --cpus 1,5000" + kTwoWrites, 1,
     Place::kHost},
    {"NamedTimeBeyondTheHost",
     "compare --on host,guest --cpus 1,250 --before 'sleep 0.05' --after true --gate time", 77,
     Place::kHost},
    {"CallThatIsNeverMade", "compare" + kOneWrite + ",syscalls:bpf", 77, Place::kHost},
    {"RegressedAndThenInterrupted",
     "compare --before true --after 'sh -c \"echo >>n; i=0; while read l; do i=$((i+1)); done <n; "
     "[ $i -lt 60 ] || kill -INT $PPID\"' --gate syscalls --pairs 500",
     1, Place::kHost},
    {"UnwritableReport", "compare --on sim --html bin", 2},
    {"UnreadableRun", "report absent.json", 2},
    {"BuildThatCountsNothing", "compare --on sim --cpus 2 --perf true", 3},
    {"MissingBuild", "compare --perf ./absent", 2},
    {"UnknownStrategy", "compare --strategies fastest", 2},
    {"MissingBaseline", "compare --on sim --baseline absent.json", 2},
    {"CheckPasses", "check --self --only unknown-event", 0},
    {"CheckFails", "check --perf /bin/false --only unknown-event", 1},
    {"SnapshotShown", "machine show $FIXTURES/machines/holes.snapshot", 0},
    {"SnapshotVerified", "machine verify $FIXTURES/machines/holes.snapshot", 0},
    {"MachineWithoutQemu", "machine verify --on guest", 77},
    {"MissingSnapshot", "machine verify absent.snapshot", 2},
    {"Metrics", "metrics", 0},
    {"MissingHistory", "track check --db absent.db", 2},
};

class Statuses : public testing::TestWithParam<StatusCase> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_PROGRAM("strace");
    std::filesystem::create_directory(scratch / "bin");
    for (const std::string program : {"strace", "sh", "true", "sleep"}) {
      std::filesystem::create_symlink(find_program(program).value(), scratch / "bin/" + program);
    }
  }

  // No QEMU is in its PATH.
  Finished perfrig(const std::string& arguments) const {
    return run_command(
        {.arguments = {"/bin/sh", "-c", "exec \"$0\" " + arguments, perfrig_program()},
         .environment = {{"PATH", scratch / "bin"},
                         {"COLUMNS", "80"},
                         {"TMPDIR", scratch.path()},
                         {"FIXTURES", source_path("fixtures")}},
         .directory = scratch.path(),
         .limit = std::chrono::seconds(200),
         .before_exec = [] { std::signal(SIGINT, SIG_DFL); }});
  }

  ScratchFolder scratch;
};

void expect_no_blank_cell(const Document& document) {
  std::vector<Table> tables{document.summary};
  for (const Section& section : document.sections) {
    for (const Block& block : section.blocks) {
      if (const auto* table = std::get_if<Table>(&block)) tables.push_back(*table);
    }
  }
  for (const Table& table : tables) {
    for (const std::vector<Cell>& row : table.rows) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        EXPECT_NE(row[i].text, "") << table.columns[i].title << " of " << row[0].text;
      }
    }
  }
}

TEST_P(Statuses, IsEarnedAndEveryReportAgrees) {
  const StatusCase& given = GetParam();
  if (given.counts_cpu_wide) {
    SKIP_WITHOUT_CPU_WIDE(1);
  }
  ASSERT_EQ(perfrig("compare --on sim --cpus 1 --events 1 --commit earlier --out out").status, 0);
  const Finished done = perfrig(given.arguments + " --out out");
  EXPECT_EQ(done.status, given.status) << done.out << done.err;
  EXPECT_EQ(perfrig("report out/run.json").status, given.status);

  const harness::Run run = load_run(scratch / "out/run.json");
  EXPECT_EQ(run.context.commit, "");
  if (given.measured) {
    EXPECT_TRUE(std::ranges::any_of(
        run.measurements, [&](const Measurement& row) { return row.key.on == given.measured; }));
  }
  const std::string junit = read_file(scratch / "out/junit.xml", kMebibyte);
  EXPECT_EQ(junit.find("<failure") != std::string::npos,
            given.status != kExitOk && given.status != kExitSkipped);
  if (given.status == kExitSkipped) {
    EXPECT_THAT(junit, HasSubstr("<skipped"));
  }

  const Document document = describe(run);
  expect_no_blank_cell(document);
  if (!document.is_listing) {
    EXPECT_LE(std::ranges::count(done.out, '\n'), 22) << done.out;
  }
  for (const std::string_view line : split(done.out, '\n'))
    EXPECT_LE(display_width(line), 80) << line;
}

INSTANTIATE_TEST_SUITE_P(, Statuses, testing::ValuesIn(kStatusCases),
                         [](const auto& it) { return it.param.name; });

TEST(StaleReports, NoneSurvivesARunThatIsKilled) {
  const ScratchFolder scratch;
  ASSERT_EQ(run_perfrig({"compare", "--on", "sim", "--cpus", "1", "--out", scratch.path()}).status,
            0);
  const Finished killed = run_perfrig({"compare", "--before", "true", "--after",
                                       "sh -c 'kill -KILL $PPID'", "--out", scratch.path()});
  EXPECT_FALSE(killed.ok());
  EXPECT_EQ(run_perfrig({"report", scratch / "run.json"}).status, kExitBroken);
  for (const char* report : {"report.html", "report.md", "junit.xml"}) {
    EXPECT_THAT(read_file(scratch / report, kMebibyte), HasSubstr("it was killed")) << report;
  }
}

}  // namespace
}  // namespace perfrig::harness
