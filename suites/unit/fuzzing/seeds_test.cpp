// A fuzzer that starts from inputs which are all refused explores little but the refusals.
#include "suites/fuzz/targets.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

void expect_seeds_taken(const std::string& parser, bool (*target)(std::string_view)) {
  const std::string seeds = read_file(source_path("fixtures/fuzz/" + parser + ".txt"), kMebibyte);
  for (const std::string_view seed : split(trim(seeds), '\n')) {
    EXPECT_TRUE(target(seed)) << seed;
    EXPECT_NO_THROW(target(seed.substr(0, seed.size() / 2))) << seed;
  }
  EXPECT_FALSE(target("{(-"));
}

TEST(FuzzSeeds, OfCpuListsAreTaken) { expect_seeds_taken("cpu_list", fuzz::cpu_list); }
TEST(FuzzSeeds, OfEventsAreTaken) { expect_seeds_taken("events", fuzz::events); }
TEST(FuzzSeeds, OfMetricsAreTaken) { expect_seeds_taken("metrics", fuzz::metrics); }

TEST(FuzzRules, AToolEventInAGroupAndAMistakeOutsideTheTextAreFindings) {
  EventList list;
  list.add_group({{.name = "cs"}, {.name = "duration_time", .tool = ToolEvent::kDuration}});
  EXPECT_THROW(fuzz::require_whole_groups(list), std::logic_error);
  EXPECT_THROW(fuzz::is_taken("ab", [] { throw ParseError("text", "ab", 3, "past its end"); }),
               std::logic_error);
}

}  // namespace
}  // namespace perfrig::harness
