#include "harness/results/exit_status.h"

#include <random>

#include "harness/cli/sections.h"
#include "harness/guest/guest_run.h"
#include "harness/report/formats.h"
#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(ExitStatus, OnlyAGateDecides) {
  const auto status = [](std::vector<Verdict> verdicts) {
    return exit_status(Results{.verdicts = std::move(verdicts)});
  };
  const Verdict regressed{.outcome = Outcome::kRegressed, .gate = true};
  const Verdict undecided{.outcome = Outcome::kInconclusive, .gate = true};
  EXPECT_EQ(status({}), 0);
  EXPECT_EQ(status({{.outcome = Outcome::kRegressed}, {.outcome = Outcome::kInconclusive}}), 0);
  EXPECT_EQ(status({{.outcome = Outcome::kImproved, .gate = true}}), 0);
  EXPECT_EQ(status({undecided}), 77);
  EXPECT_EQ(status({undecided, regressed}), 1);
}

TEST(ExitStatus, ChecksThatDidNotRunAreNoPass) {
  const auto status = [](std::vector<Check> checks) {
    return exit_status(Results{.checks = std::move(checks)});
  };
  const Check passed{.result = Result::kPass};
  const Check skipped{.result = Result::kSkip};
  EXPECT_EQ(status({passed, {.result = Result::kFail}}), 1);
  EXPECT_EQ(status({{.result = Result::kFail, .known = true}, passed}), 0);
  EXPECT_EQ(status({{.result = Result::kFail, .known = true}, {.result = Result::kWarn}}), 77);
  EXPECT_EQ(status({passed, skipped}), 0);
  EXPECT_EQ(status({skipped}), 77);
  EXPECT_EQ(status({passed, {.result = Result::kSkip, .baseline = Result::kPass}}), 77);
}

TEST(ExitStatus, OnlyAnOpenRegressionFailsAHistory) {
  const auto status = [](Outcome outcome, ChangeState state) {
    return exit_status(Results{.changes = {{.outcome = outcome, .state = state}}});
  };
  EXPECT_EQ(status(Outcome::kRegressed, ChangeState::kOpen), 1);
  EXPECT_EQ(status(Outcome::kRegressed, ChangeState::kAccepted), 0);
  EXPECT_EQ(status(Outcome::kRegressed, ChangeState::kGone), 0);
  EXPECT_EQ(status(Outcome::kImproved, ChangeState::kOpen), 0);
}

// One finding of any command, in any place, and what it must mean for the status.
struct Ingredient {
  Results results;
  bool regression = false;
  bool doubt = false;
};

Ingredient any_ingredient(std::mt19937& random, int number) {
  const auto pick = [&](unsigned count) { return random() % count; };
  const auto on = static_cast<Place>(pick(3));
  const auto outcome = static_cast<Outcome>(pick(4));
  const bool worse = outcome == Outcome::kRegressed;
  const bool flag = pick(2) == 0;
  switch (pick(4)) {
    case 0: {
      const bool of_commands = pick(2) == 0;
      const Key key{of_commands ? kAfter : "affinity",
                    on,
                    number + 1,
                    of_commands ? 0 : 4,
                    of_commands ? 0 : 1,
                    Load::kIdle,
                    Phase::kTotal,
                    Quantity::kSyscalls};
      return {{.measurements = {{key, 5, {5}}},
               .verdicts = {{.key = key,
                             .against = of_commands ? kBefore : kBaseline,
                             .outcome = outcome,
                             .gate = flag}}},
              flag && worse,
              flag && outcome == Outcome::kInconclusive};
    }
    case 1: {
      const auto result = static_cast<Result>(pick(4));
      const bool failed = result == Result::kFail;
      return {{.checks = {{.name = std::to_string(number),
                           .subject = "perf",
                           .result = result,
                           .on = on,
                           .known = failed && flag,
                           .baseline = flag ? std::optional(failed ? result : Result::kPass)
                                            : std::nullopt}}},
              failed && !flag,
              result == Result::kSkip && flag};
    }
    case 2:
      return {{.changes = {{.outcome = outcome,
                            .state = flag ? ChangeState::kOpen : ChangeState::kAccepted}}},
              flag && worse};
    default: {
      const auto cause = static_cast<Unfinished::Cause>(pick(4));
      return {
          {.unfinished = {{cause, "why", on, cause == Unfinished::Cause::kInterrupted ? 2 : 0}}},
          false,
          true};
    }
  }
}

void expect_reports_agree(const Run& run, int status) {
  const Document document = describe(run);
  const Tone tone = document.findings.empty() ? Tone::kPlain : document.findings[0].tone;
  if (status != kExitOk) {
    EXPECT_EQ(tone, status == kExitSkipped ? Tone::kWarning : Tone::kBad);
  }
  EXPECT_EQ(exit_status(parse_run(to_json(run), "run.json")), status);
  const Results outside = seen_from_outside(run, {{.accelerator = Accelerator::kKvm}});
  EXPECT_EQ(exit_status(outside), status);
}

TEST(ExitStatus, EveryMixOfFindingsGetsTheStatusThatItEarned) {
  std::map<int, int> seen;
  for (unsigned seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    harness::Run run;
    Results backwards;
    bool regression = false;
    bool doubt = false;
    for (int i = static_cast<int>(seed % 5); i >= 0; --i) {
      Ingredient part = any_ingredient(random, i);
      regression = regression || part.regression;
      doubt = doubt || part.doubt;
      run += part.results;
      backwards = (part.results += std::move(backwards));
    }
    const auto passed = std::ranges::count(run.checks, Result::kPass, &Check::result);
    doubt = doubt || (!run.checks.empty() && passed == 0);
    const int status = exit_status(run);
    ++seen[status];
    EXPECT_EQ(status == kExitFailed, regression);
    EXPECT_EQ(status == kExitOk, !regression && !doubt);
    EXPECT_EQ(exit_status(backwards), status);
    expect_reports_agree(run, status);
  }
  for (const int status : {0, 1, 2, 3, 77, 130}) EXPECT_GT(seen[status], 5) << status;
}

TEST(ExitStatus, OfSeveralRunsARegressionWinsAndASkipYields) {
  std::vector statuses{1, 130, 77, 0, 3, 2};
  std::ranges::sort(statuses, {}, severity);
  EXPECT_THAT(statuses, testing::ElementsAre(0, 77, 2, 3, 130, 1));
  const Document cut = describe({{.unfinished = {{.detail = "cut"}}}});
  const Document failed = describe({{.checks = {{.result = Result::kFail}}}});
  EXPECT_EQ(combine({cut, failed}).findings.at(0).text, ": " + failed.findings.at(0).text);
}

TEST(ExitStatus, ARunThatDidNotFinishIsNoBaseline) {
  const ScratchFolder scratch;
  for (const auto cause : {Unfinished::Cause::kUnavailable, Unfinished::Cause::kInterrupted}) {
    write_file(scratch / "run.json", to_json({{.unfinished = {{cause, "why"}}}}));
    EXPECT_THAT(message_of<InputError>([&] { load_baseline(scratch / "run.json"); }),
                testing::HasSubstr("cut short (why)"));
  }
}

}  // namespace
}  // namespace perfrig::harness
