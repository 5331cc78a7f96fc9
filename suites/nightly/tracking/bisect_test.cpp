// How often `bisect` finds a real slow-down of 10% among 64 commits, of which some do not build.
// It never may name a wrong one, however busy the machine. PERFRIG_BISECT_SEEDS=3,4 runs a part.
#include <cstdlib>
#include <numeric>
#include <random>

#include "harness/statistics/robust.h"
#include "suites/support/figures.h"
#include "suites/support/made_up_repository.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kSeededCommits = 64;

// Some 10 ms of multiplications that wait for one another. Each commit adds a function too.
std::string seeded_program(std::size_t commit, bool slow, bool broken) {
  std::string text;
  for (std::size_t i = 0; i < commit; ++i) text += fmt::format("int f{0}() {{ return {0}; }}\n", i);
  return text + fmt::format(R"(int main(int count, char**) {{
  unsigned long x = count;
  for (long i = 0; i < {}; ++i) x = (x ^ (x >> 7)) * 0x9e3779b97f4a7c15;
  return x == 1{}
}})",
                            slow ? 7'700'000 : 7'000'000, broken ? "" : ";");
}

// Gives the culprit. It and its parent build, or no search could name it.
std::size_t seed_commits(std::uint64_t seed, std::vector<MadeUpCommit>& commits) {
  std::mt19937_64 random(seed);
  const std::size_t culprit = 1 + random() % (kSeededCommits - 1);
  std::vector<bool> broken(kSeededCommits);
  for (int spell = 0; spell < 4; ++spell) {
    const std::size_t first = random() % kSeededCommits;
    const std::size_t end = std::min<std::size_t>(first + 1 + random() % 4, kSeededCommits);
    for (std::size_t i = first; i < end; ++i) broken[i] = true;
  }
  for (const std::size_t i : {std::size_t{0}, culprit - 1, culprit, kSeededCommits - 1}) {
    broken[i] = false;
  }
  for (std::size_t i = 0; i < kSeededCommits; ++i) {
    commits.push_back({{{"bench.cpp", seeded_program(i, i >= culprit, broken[i])}}});
  }
  return culprit;
}

std::vector<std::uint64_t> bisect_seeds() {
  std::vector<std::uint64_t> seeds(20);
  std::iota(seeds.begin(), seeds.end(), 1);
  if (const char* asked = std::getenv("PERFRIG_BISECT_SEEDS")) {
    seeds.clear();
    for (const auto word : split(asked, ','))
      seeds.push_back(parse_number<std::uint64_t>(word).value());
  }
  return seeds;
}

TEST(BisectCampaign, NamesTheRightCommitInNineteenOfTwentyAndNeverAWrongOne) {
  SKIP_WITHOUT_PROGRAM("git");
  SKIP_WITHOUT_PROGRAM("c++");
  const std::vector<std::uint64_t> seeds = bisect_seeds();
  std::size_t right = 0;
  std::vector<double> seconds;
  for (const std::uint64_t seed : seeds) {
    std::vector<MadeUpCommit> commits;
    const std::size_t culprit = seed_commits(seed, commits);
    const MadeUpRepository repository(commits);
    const Finished finished = repository.bisect(
        {"--good", "c0", "--bad", "HEAD", "--build", "c++ -O2 -o bench bench.cpp", "--json", "-"},
        {"compare", "--before", "{good}/bench", "--after", "{this}/bench", "--gate", "time"});
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, finished.err));
    ASSERT_THAT(finished.status, testing::AnyOf(0, 77));
    const Bisection found = run_of(finished).bisect.value();
    if (!found.commits.empty()) {
      EXPECT_THAT(found.commits, testing::Contains(repository.id(culprit)));
    }
    right += finished.status == 0 && found.commits == std::vector{repository.id(culprit)} ? 1 : 0;
    seconds.push_back(std::chrono::duration<double>(finished.wall).count());
    fmt::print("seed {}: {} in {} steps and {:.1f} s\n", seed, name(found.ending),
               found.steps.size(), seconds.back());
  }
  publish_figure("bisections that name the right commit, host", static_cast<double>(right));
  publish_figure("median seconds of a bisection, host", median(seconds));
  EXPECT_GE(right * 20, seeds.size() * 19);
}

}  // namespace
}  // namespace perfrig::harness
