// The fuzz targets, on their seeds and on a few fixed mutations of each.
#include <filesystem>
#include <random>

#include "perfrig/support/file.h"
#include "suites/fuzz/targets.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

std::vector<std::string> seeds_of(const std::string& target) {
  const std::string text = read_file(source_path("fixtures/fuzz/" + target + ".txt"), kMebibyte);
  std::vector<std::string> seeds(1);
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty()) {
      seeds.emplace_back();
    } else {
      seeds.back().append(line) += '\n';
    }
  }
  std::erase(seeds, "");
  return seeds;
}

std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::string_view kMarks = "\"{}[],;:.%-_=/# \n\r01f\xff";
  const std::string piece = text.substr(random() % text.size(), random() % 40);
  text[random() % text.size()] = kMarks[random() % kMarks.size()];
  const std::size_t at = random() % text.size();
  switch (random() % 4) {
    case 0:
      return text.erase(at);
    case 1:
      return text.erase(at, random() % 8);
    case 2:
      return text.insert(at, piece);
    default:
      return text;
  }
}

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  names.reserve(fuzz::kTargets.size());
  for (const auto& [name, target] : fuzz::kTargets) names.push_back(name);
  return names;
}

using FuzzSeeds = testing::TestWithParam<std::string>;

// A fuzzer that starts from inputs which are all refused explores little but the refusals. A seed
// after a line "refused:" was a finding.
TEST_P(FuzzSeeds, AreTakenAndTheirMutationsBreakNoRule) {
  const fuzz::Target target = fuzz::kTargets.at(GetParam());
  std::mt19937 random(1);
  bool are_taken = true;
  int refused = 0;
  for (const std::string& seed : seeds_of(GetParam())) {
    are_taken = are_taken && seed != "refused:\n";
    if (seed == "refused:\n") continue;
    EXPECT_EQ(target(seed), are_taken) << seed;
    for (int round = 0; round < 40; ++round) {
      const std::string text = mutated(seed, random);
      EXPECT_NO_THROW(refused += target(text) ? 0 : 1) << text;
    }
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Of, FuzzSeeds, testing::ValuesIn(target_names()),
                         [](const auto& test) { return test.param; });

// ci/fuzz finds the targets by their files.
TEST(FuzzTargets, AreThoseThatHaveSeeds) {
  std::vector<std::string> files;
  for (const auto& file : std::filesystem::directory_iterator(source_path("fixtures/fuzz"))) {
    files.push_back(file.path().stem());
  }
  EXPECT_THAT(files, testing::UnorderedElementsAreArray(target_names()));
}

TEST(FuzzRules, AToolEventInAGroupAndAMistakeOutsideTheTextAreFindings) {
  EventList list;
  list.add_group({{.name = "cs"}, {.name = "duration_time", .tool = ToolEvent::kDuration}});
  EXPECT_THROW(fuzz::require_whole_groups(list), std::logic_error);
  EXPECT_THROW(fuzz::is_taken("ab", [] { throw ParseError("text", "ab", 3, "past its end"); }),
               std::logic_error);
}

}  // namespace
}  // namespace perfrig::harness
