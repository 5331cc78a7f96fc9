// The generated cases: how they are chosen, that each question can fail, and shrinking.
#include "harness/check/perf/generated/generated.h"

#include <regex>

#include "harness/check/perf/generated/judges.h"
#include "harness/check/perf/generated/row_names.h"
#include "harness/check/perf/generated/runner.h"
#include "suites/support/builds.h"
#include "suites/support/skips.h"

namespace perfrig::harness::generated {
namespace {

using enum Feature;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Build kSelf{.self = true};
const std::vector<Build> kBuilds{{}, {{6, 12}}, {{6, 1}}, kSelf};

// Whether some case has the chosen features, by a search that shares nothing with the generator's.
bool can_complete(const Build& build, const std::vector<Feature>& chosen) {
  std::vector<Feature> fewest;
  for (const Dimension dimension : all_dimensions()) {
    if (std::ranges::count(chosen, dimension, dimension_of) > 0) continue;
    std::vector<Feature> options = features_of(dimension);
    std::erase_if(options, [&](Feature one) {
      return !std::ranges::all_of(chosen, [&](Feature other) { return build.has(one, other); });
    });
    if (options.empty()) return false;
    if (fewest.empty() || options.size() < fewest.size()) fewest = options;
  }
  return fewest.empty() || std::ranges::any_of(fewest, [&](Feature one) {
           std::vector<Feature> more = chosen;
           more.push_back(one);
           return can_complete(build, more);
         });
}

TEST(GeneratedCases, TheDefaultSetHasEveryPairThatACaseCanHave) {
  for (const Build& build : kBuilds) {
    const std::vector<Recipe> recipes = default_recipes(build);
    EXPECT_LT(recipes.size(), 450);
    std::set<std::pair<Feature, Feature>> met;
    for (const Recipe& recipe : recipes) {
      for (const Feature one : recipe.features) {
        for (const Feature other : recipe.features) met.emplace(one, other);
      }
    }
    for (const Feature one : all_features()) {
      EXPECT_EQ(met.contains({one, one}), build.has(one)) << name_of(one);
      for (const Feature other : all_features()) {
        const bool right = met.contains({one, other})
                               ? build.has(one, other)
                               : !build.has(one, other) || !can_complete(build, {one, other});
        EXPECT_TRUE(right) << name_of(one) << " with " << name_of(other);
      }
    }
  }
}

TEST(GeneratedCases, ASeedDecidesThemAndALargerCountAddsToThem) {
  const std::vector<Recipe> many = seeded_recipes({}, 300, 7);
  EXPECT_EQ(seeded_recipes({}, 20, 7), std::vector(many.begin(), many.begin() + 20));
  EXPECT_NE(seeded_recipes({}, 20, 8), seeded_recipes({}, 20, 7));
  std::set<std::string> commands;
  for (const Recipe& recipe : many) {
    EXPECT_TRUE(recipe.features.is_possible());
    commands.insert(make_case(recipe, {}).reproducer(false));
  }
  EXPECT_EQ(commands.size(), many.size());
}

TEST(GeneratedCases, AVersionNamesItsRelease) {
  EXPECT_EQ(release_of("6.12.9"), Release(6, 12));
  EXPECT_EQ(release_of("7.4.rc1.g1234abcd"), Release(7, 4));
  EXPECT_EQ(release_of("5.14.0-427.el9.x86_64"), Release(5, 14));
  EXPECT_EQ(release_of(""), kNewestRelease);
  EXPECT_EQ(release_of("g1234abcd"), kNewestRelease);
}

TEST(GeneratedCases, TheOracleKnowsSplitFieldsAndOddLabels) {
  const Hardware& holes = Hardware::of(kOddHoles);
  const EventCode code = holes.encode(*holes.pmu("cpu"), "lines-in,edge");
  EXPECT_EQ(code, (EventCode{4, 0xa00005020004038f, 0x80000000000f0001}));
  const Cpu last{1030};
  EXPECT_EQ(holes.label(last, kPerCore), "S2-D1-C700");
  EXPECT_EQ(holes.label(last, kPerCluster), "S2-D1-CLS300");
  EXPECT_EQ(holes.label(Cpu{65}, kPerCache), "S2-D1-L2-ID64");
  EXPECT_EQ(holes.label(last, kPerNode), "N17");
}

TEST(GeneratedCases, AnOlderReleaseMayNameAnEventByItsFallbackAlone) {
  const WantedEvent event{.text = "LLC-loads", .keys = {"LLC-loads"}, .modifiers = "D"};
  const auto takes = [&](Feature fault, Release release, const std::string& name) {
    return is_right_name({.features = {fault}, .build = {release}}, {&event}, name);
  };
  EXPECT_TRUE(takes(kUnprivileged, kOldestRelease, "LLC-loads:u"));
  EXPECT_TRUE(takes(kUnprivileged, kNewestRelease, "LLC-loads:Du"));
  EXPECT_FALSE(takes(kUnprivileged, kNewestRelease, "LLC-loads:u"));
  EXPECT_FALSE(takes(kNoFault, kOldestRelease, "LLC-loads:u"));
}

using Spoiler = std::function<void(Served&)>;

Spoiler printing(const std::string& pattern, const std::string& instead) {
  return [=](Served& served) {
    std::string& out = served.finished.out;
    out = std::regex_replace(out, std::regex(pattern), instead,
                             std::regex_constants::format_first_only);
  };
}

// Changes each event on CPU 1.
Spoiler opening(const std::function<void(OpenCall&)>& change) {
  return [=](Served& served) {
    std::map<const AskedEvent*, std::shared_ptr<AskedEvent>> changed;
    const std::vector<ServedCall> originals = served.trace;
    for (ServedCall& call : served.trace) {
      if (!call.event || call.event->call.site.cpu != Cpu{1}) continue;
      std::shared_ptr<AskedEvent>& event = changed[call.event.get()];
      if (!event) change((event = std::make_shared<AskedEvent>(*call.event))->call);
      call.event = event;
    }
  };
}

Spoiler dropping(CallRole role) {
  return [=](Served& served) {
    std::erase_if(served.trace, [&](const ServedCall& call) { return call.role == role; });
  };
}

void read_again(Served& served) {
  served.trace.push_back(*std::ranges::find(served.trace, CallRole::kRead, &ServedCall::role));
}

const Spoiler kOneCountTooHigh = printing(R"((\d{7,}[.\d]*,))", "1$1");
const Spoiler kFirstRowLost = printing("^.*\n", "");

struct Slip {
  Question question;
  Features features;
  Spoiler spoil;
  std::string symptom;
};

const std::vector<Slip> kSlips{
    {Question::kExit, {}, [](Served& served) { served.finished.status = 139; }, "it crashes"},
    {Question::kEncoding,
     {kOddHoles, kTerms},
     opening([](OpenCall& call) { call.attr.config ^= 1U << 30; }),
     "an event that was not asked for is counted"},
    {Question::kModifiers,
     {kUser},
     opening([](OpenCall& call) { call.attr.exclude_hv = 0; }),
     "exclude_hv is wrong"},
    {Question::kPlacement,
     {},
     opening([](OpenCall& call) { call.site.cpu = Cpu{5}; }),
     "an event is on the wrong CPUs"},
    {Question::kGroups,
     {kGroup},
     opening([](OpenCall& call) { call.leader.reset(); }),
     "a group is split"},
    {Question::kEnabling,
     {},
     opening([](OpenCall& call) { call.attr.disabled = 0; }),
     "a counter starts early"},
    {Question::kFormat, {kJson}, printing(", ", " "), "a line is not JSON"},
    {Question::kFormat, {kSummary}, printing("summary,", ""), "the word summary is misplaced"},
    {Question::kNames, {kOddHoles, kAliases}, printing("pairs", "pears"), "a unit is wrong"},
    {Question::kOrder,
     {kPerCpu},
     printing("^(.*\n)(.*\n)(.*\n)", "$3$2$1"),
     "events are out of order"},
    {Question::kTotals, {kMultiplexed, kText}, printing(R"((\d{7,} ))", "1$1"), "a count is wrong"},
    {Question::kTotals, {kSummary}, printing("summary,", "summary,1"), "a count is wrong"},
    {Question::kPerCpu, {kOddHoles, kPerCpu}, printing("CPU1030", "CPU7"), "a row comes twice"},
    {Question::kPerCore,
     {kOddServer, kPerCore},
     printing("C0,2,", "C0,1,"),
     "the number of counters is wrong"},
    {Question::kPerCluster, {kOddServer, kPerCluster}, kFirstRowLost, "a row is missing"},
    {Question::kPerCache, {kOddServer, kPerL2}, printing("-L2-", "-L3-"), "a row is missing"},
    {Question::kPerDie, {kOddServer, kPerDie}, kOneCountTooHigh, "a count is wrong"},
    {Question::kPerSocket,
     {kOddHoles, kPerSocket},
     printing("S36", "S1"),
     "a row is of a place that does not count"},
    {Question::kPerNode,
     {kOddHoles, kPerNode},
     printing(R"(\d{7,})", "<not counted>"),
     "a count is lost"},
    {Question::kPerThread, {kThreads, kPerThread}, kOneCountTooHigh, "a count is wrong"},
    {Question::kRunning, {}, printing(",2000000000,", ",1000000000,"), "the running time is wrong"},
    {Question::kRunning,
     {kMultiplexed, kText},
     printing(R"(\(\d\d)", "(12"),
     "the percentage is wrong"},
    {Question::kRepeat,
     {kRepeat},
     printing(R"(,(\d\.\d\d%))", ",1$1"),
     "the standard error is wrong"},
    {Question::kMetrics,
     {kZen4, kMetricGroup, kJson},
     printing(R"("(\d+\.\d+", "metric-unit" : "%))", R"("1$1)"),
     "a metric is wrong"},
    {Question::kPerPackage, {kOddServer, kPerPackage}, kOneCountTooHigh, "a count is wrong"},
    {Question::kSnapshot,
     {kOddServer, kSnapshots, kIntervals},
     printing(R"(,(\d{7,}))", ",1$1"),
     "a count is wrong"},
    {Question::kPercore, {kOddServer, kPercore, kPerCpu}, kOneCountTooHigh, "a count is wrong"},
    {Question::kTopdown, {kSapphireRapids, kTopdown, kGroup}, kFirstRowLost, "a row is missing"},
    {Question::kCpuTerm, {kOddServer, kCpuTerm}, kFirstRowLost, "a row is missing"},
    {Question::kFaults,
     {kRefused},
     printing("<not supported>", "0"),
     "a refused event is not shown as such"},
    {Question::kReads, {kGroup}, read_again, "an event is read too often"},
    {Question::kDescriptors, {}, dropping(CallRole::kClose), "an event is never closed"},
    {Question::kAffinity, {}, dropping(CallRole::kUnpin), "the mask is not restored"},
};

std::vector<std::string> symptoms_in(const Findings& findings) {
  std::vector<std::string> symptoms;
  for (const Finding& finding : findings.all()) {
    symptoms.push_back(check_name(finding.question) + ": " + finding.symptom + ": " +
                       finding.detail);
  }
  return symptoms;
}

// Each slip is made in a real run that has no finding without it: of `perfrig stat` if that has the
// features, and else of perf.
TEST(GeneratedCases, EveryQuestionFindsItsSlip) {
#ifndef __x86_64__
  GTEST_SKIP() << "the cases are for an x86";
#endif
  const ScratchFolder folder;
  const std::string perf = fetched_perf("7.3");
  std::set<Question> questions;
  for (const Slip& slip : kSlips) {
    SCOPED_TRACE(check_name(slip.question) + ": " + slip.symptom);
    questions.insert(slip.question);
    ASSERT_TRUE(slip.features.is_possible());
    const bool self =
        std::ranges::all_of(slip.features, [](Feature one) { return kSelf.has(one); });
    if (!self && perf.empty()) continue;
    Recipe recipe{slip.features};
    while (make_case(recipe, {.self = self}).has_workers) ++recipe.seed;
    const Case made = make_case(recipe, {.self = self});
    Served served;
    try {
      served = Runner{self ? perfrig_program() : perf, folder.path()}.run(made);
    } catch (const Unavailable& lack) {
      return skip_or_fail(lack.what());
    }
    const Findings clean = judge(made, served);
    EXPECT_THAT(symptoms_in(clean), IsEmpty());
    EXPECT_TRUE(clean.was_asked(slip.question));
    slip.spoil(served);
    const Findings found = judge(made, served);
    EXPECT_NE(found.find(slip.question, slip.symptom), nullptr) << join(symptoms_in(found), "\n");
  }
  EXPECT_EQ(questions.size(), kQuestions);
  SKIP_WITHOUT_PERF("7.3");
}

// A subject that is wrong about a question wherever a case has all of some features.
Trial wrong_with(const std::vector<std::pair<Question, std::vector<Feature>>>& faults) {
  return [=](const Case& made) {
    Findings findings;
    findings.hold(true, Question::kExit, "", "", [] { return ""; });
    for (const auto& [question, needs] : faults) {
      const bool strikes = std::ranges::all_of(needs, [&](Feature one) { return made.has(one); });
      findings.hold(!strikes, question, "wrong", "", [] { return "seen"; });
    }
    return findings;
  };
}

TEST(GeneratedCases, AFaultShrinksToWhatItNeedsAndIsExplainedOnce) {
  const std::vector<Recipe> recipes = default_recipes({});
  const Survey found = survey(recipes, {},
                              wrong_with({{Question::kTotals, {kRepeat}},
                                          {Question::kPerDie, {kRepeat, kPerDie}},
                                          {Question::kNames, {kRaw, kKernel}},
                                          {Question::kOrder, {kSoftware, kPerPackage}}}));
  const Symptom& totals = found.to(Question::kTotals).symptoms.at(0);
  EXPECT_EQ(totals.cases.size(), std::ranges::count_if(recipes, [](const Recipe& recipe) {
              return recipe.features.has(kRepeat);
            }));
  EXPECT_THAT(found.to(Question::kPerDie).symptoms.at(0).detail, HasSubstr("the same fault as in"));
  EXPECT_THAT(
      totals.reproduce,
      testing::MatchesRegex(
          R"(perfrig simulate --cpus 2 -- "\$PERF" stat --log-fd 1 -a -x, -e [a-z-]+ -r3 true)"));
  EXPECT_THAT(found.to(Question::kNames).symptoms.at(0).reproduce,
              testing::ContainsRegex("--cpus 2 .* -a -x, -e (cpu/)?r[0-9a-fx]+[:/]k true$"));

  EXPECT_EQ(judgement_on(Question::kTotals, found, {}).result, Result::kFail);
  EXPECT_EQ(judgement_on(Question::kOrder, found, {}).result, Result::kPass);
  EXPECT_EQ(judgement_on(Question::kMetrics, found, {}).result, Result::kSkip);
  EXPECT_EQ(judgement_on_features(found, {}).result, Result::kPass);
  EXPECT_THAT(judgement_on_features(found, kSelf).detail,
              HasSubstr("--hybrid-merge; --pmu-filter"));
}

TEST(GeneratedCases, OtherCasesHaveAnotherCaseSet) {
  const auto set_of = [](std::uint64_t seed) {
    return survey(seeded_recipes({}, 5, seed), {}, wrong_with({})).case_set;
  };
  EXPECT_EQ(set_of(1), set_of(1));
  EXPECT_NE(set_of(1), set_of(2));
}

TEST(GeneratedCases, OneStallIsNoHangAndChosenCasesKeepTheirNumbers) {
  std::atomic<std::size_t> runs = 0;
  const auto trial = [&](const Case&) {
    Findings findings;
    findings.hold(runs++ != 0, Question::kExit, kHangs, "", [] { return ""; });
    findings.hold(false, Question::kTotals, "wrong", "", [] { return ""; });
    return findings;
  };
  const Survey found = survey({{}}, {}, trial, {217});
  EXPECT_EQ(judgement_on(Question::kExit, found, {}).result, Result::kPass);
  EXPECT_THAT(found.to(Question::kTotals).symptoms.at(0).cases, testing::ElementsAre("217"));
}

TEST(GeneratedCases, HangsEndTheRunAndNothingPasses) {
  std::atomic<std::size_t> runs = 0;
  const Survey found = survey(default_recipes({}), {}, [&](const Case&) {
    Findings findings;
    findings.hold(runs++ == 0, Question::kExit, kHangs, "", [] { return ""; });
    findings.hold(true, Question::kTotals, "", "", [] { return ""; });
    return findings;
  });
  EXPECT_LT(runs, 40);
  EXPECT_EQ(judgement_on(Question::kExit, found, {}).result, Result::kFail);
  EXPECT_EQ(judgement_on(Question::kTotals, found, {}).cause, Check::Cause::kBroken);
  EXPECT_EQ(judgement_on_features(found, {}).result, Result::kSkip);
}

TEST(GeneratedCases, ADefectOfPerfShrinksToAReproducerThatShowsIt) {
  SKIP_WITHOUT_PERF("7.3");
  const ScratchFolder folder;
  const Runner runner{fetched_perf("7.3"), folder.path()};
  const Recipe large{
      {kOddServer, kPerPackage, kBesideCoreEvents, kPerSocket, kSummary, kJson, kRefused}};
  Survey found;
  try {
    found =
        survey({{}, large}, {}, [&](const Case& made) { return judge(made, runner.run(made)); });
  } catch (const Unavailable& lack) {
    return skip_or_fail(lack.what());
  }
  EXPECT_THAT(found.to(Question::kPerSocket).symptoms, IsEmpty());
  const Symptom& lost = found.to(Question::kPerPackage).symptoms.at(0);
  EXPECT_EQ(lost.name, "a count is lost");
  EXPECT_EQ(
      lost.reproduce,
      R"(perfrig simulate --machine odd-holes -- "$PERF" stat --log-fd 1 -a --per-socket -x, )"
      "-e llc_monitor/traffic/ true");
  const std::string programs = std::filesystem::path(perfrig_program()).parent_path();
  const Finished shown =
      run_command({.arguments = {"sh", "-c", "PATH=$0:$PATH; " + lost.reproduce, programs},
                   .environment = {{"PERF", runner.program}}});
  EXPECT_THAT(shown.out, HasSubstr("S2,3,<not counted>,,llc_monitor/traffic/"));
}

}  // namespace
}  // namespace perfrig::harness::generated
