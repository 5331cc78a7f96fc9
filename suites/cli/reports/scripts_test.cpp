// The project's own gates, each seen to fail.
#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

TEST(CoverageGate, FailsUnderTheFloorAndWithoutLines) {
  const ScratchFolder scratch;
  // Three of lib's four lines ran; the header is listed twice.
  write_file(scratch / "trace",
             "SF:/p/lib/a.cpp\nDA:1,5\nDA:2,0\nend_of_record\n"
             "SF:/p/lib/a.h\nDA:1,0\nDA:2,1\nend_of_record\nSF:/p/lib/a.h\nDA:1,1\nend_of_record\n"
             "SF:/p/library/b.cpp\nDA:1,1\nend_of_record\n");
  const auto gate = [&](const char* folder, const char* floor) {
    return run_command(
        {{source_path("ci/gate-coverage"), scratch / "trace", folder, floor, "/p/library", "100"}});
  };
  EXPECT_EQ(gate("/p/lib", "75").status, 0);
  const Finished under = gate("/p/lib", "76");
  EXPECT_EQ(under.status, 1);
  EXPECT_THAT(under.out, HasSubstr("lib/: 75.0% of lines (3 of 4), UNDER the floor of 76%"));
  EXPECT_THAT(under.out, HasSubstr("1 missed in /p/lib/a.cpp"));
  EXPECT_EQ(gate("/p/harness", "0").status, 1);
}

TEST(LayerCheck, FailsForAnIncludeThatGoesUp) {
  const auto check = [](const std::string& file, const std::string& header) {
    const ScratchFolder tree;
    write_file(tree / "harness/CMakeLists.txt", "set(layers system results\n  report sim track)\n");
    write_file(tree / "lib/support/a.h", "#include <string>\n");
    write_file(tree / file, "#include " + header + "\n");
    const Finished finished = run_command({{source_path("ci/check-layers"), tree.path()}});
    EXPECT_EQ(finished.ok(), finished.out.empty()) << finished.err;
    return finished.out;
  };
  EXPECT_EQ(check("harness/sim/a.h", "\"harness/results/b.h\""), "");
  EXPECT_EQ(check("harness/report/a.h", "\"perfrig/cpumap/b.h\""), "");
  EXPECT_THAT(check("harness/results/a.h", "\"harness/sim/b.h\""),
              HasSubstr("harness/results/a.h:1: harness/results may not include harness/sim"));
  EXPECT_THAT(check("lib/metrics/a.h", "\"harness/system/b.h\""), HasSubstr("comes after it"));
  EXPECT_THAT(check("lib/cpumap/a.h", "\"perfrig/kernel/b.h\""), HasSubstr("comes after it"));
  EXPECT_THAT(check("lib/cpumap/a.h", "<fmt/format.h>"), HasSubstr("links nothing"));
  EXPECT_THAT(check("harness/track/a.h", "\"harness/sim/b.h\""), HasSubstr("sees only the run"));
  EXPECT_THAT(check("harness/new/a.h", "<string>"), HasSubstr("in no list of layers"));
}

TEST(LibraryPage, ShowsTheExampleAsItIs) {
  EXPECT_THAT(read_file(source_path("docs/library.md"), kMebibyte),
              HasSubstr(read_file(source_path("example/count_faults.cpp"), kMebibyte)));
}

}  // namespace
}  // namespace perfrig::harness
