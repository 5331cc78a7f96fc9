// Each check of record, report and script fails for a perf that ignores the option in question or
// gets its numbers wrong.
#include "harness/check/perf/recordings/perf_data.h"
#include "harness/check/perf/recordings/question.h"
#include "suites/support/builds.h"
#include "suites/support/perf_checks.h"

namespace perfrig::harness::conformance::recordings {
namespace {

// Gives those of `names` that gave no wrong answer. One that perf refuses has not been tried.
Words unmoved_by(const std::string& slip, const Words& names) {
  const CheckBench bench;
  const std::string perf = bench.script(
      "perf", "exec " +
                  shell_words({"env", "SLIP=" + slip, "REAL_PERF=" + fetched_perf("7.3"),
                               source_path("fixtures/perf/careless")}) +
                  " \"$@\"");
  const Run run = bench.run({"--perf", perf, "--only", join(names, ",")});
  EXPECT_EQ(run.checks.size(), names.size());
  Words unmoved;
  for (const Check& check : run.checks) {
    if (check.result == Result::kSkip && !check.cause) {
      skip_or_fail(check.name + ": " + check.detail);
    } else if (check.result != Result::kFail || check.cause) {
      unmoved.push_back(check.name);
    }
  }
  return unmoved;
}

Words names_of(const PerfChecks& checks) {
  return each(checks, [](const PerfCheck& check) { return check.name; });
}

TEST(CheckRecordings, EachOfTheProfileFailsForWrongNumbers) {
  SKIP_WITHOUT_PERF("7.3");
  const Words unmoved = unmoved_by("numbers", names_of(profile_checks()));
  // One answer is in a file.
  ASSERT_THAT(unmoved, testing::ElementsAre("script-per-event-dump"));
  EXPECT_THAT(unmoved_by("option", unmoved), testing::IsEmpty());
}

TEST(CheckRecordings, EachOfRecordFailsForAnIgnoredOptionOrAWrongRate) {
  SKIP_WITHOUT_PERF("7.3");
  const Words unmoved = unmoved_by("option", names_of(live_checks()));
  ASSERT_THAT(unmoved, testing::Not(testing::IsEmpty()));
  EXPECT_THAT(unmoved_by("numbers", unmoved), testing::IsEmpty());
}

TEST(RecordingAnswers, SpacesStrokesAndCommentsDoNotCount) {
  EXPECT_NO_THROW(expect_answer({{"12.50% main", "* cpu-* ..."}},
                                "# heading\n\n  |--12.50%--main\n  |\n7 cpu-clock and more\n"));
}

TEST(RecordingAnswers, AMissingAnExtraOrAMovedLineFails) {
  for (const char* output :
       {"a 1\n", "a 1\nb 2\nc 3\n", "b 2\na 1\n", "a 1\nb 2 3\n", "a 1\nb\n"}) {
    EXPECT_THROW(expect_answer({{"a 1", "b 2"}}, output), CheckEnded) << output;
  }
  EXPECT_NO_THROW(expect_answer({{"a 1", "b 2"}, {}, true}, "b 2\na 1\n"));
}

TEST(RecordingAnswers, WhatTheAnswerLeavesOpenIsNoPartOfASymptom) {
  const auto symptom = [](const char* output) {
    try {
      expect_answer({{"* 70 main work.c ..."}}, output);
    } catch (const CheckEnded& ended) {
      return ended.judgement.symptoms.at(0).name;
    }
    return std::string();
  };
  EXPECT_EQ(symptom("45.45% 70 main ?? 12"),
            "1 lines for 1, 1 of them wrong, first `* 70 main ??`");
  EXPECT_EQ(symptom("45.75% 70 main ?? 13"), symptom("45.45% 70 main ?? 12"));
  EXPECT_NE(symptom("45.45% 71 main ?? 12"), symptom("45.45% 70 main ?? 12"));
}

TEST(RecordingAnswers, ARandomTipIsNoPartOfAnAnswer) {
  EXPECT_NO_THROW(expect_answer({{"100 101"}, {"100 "}}, "# (Tip: sample at 100 Hz)\n100 101\n"));
}

TEST(RecordingFiles, OneThatIsCutShortAnywhereFailsItsCheck) {
  const Subject subject;
  const ScratchFolder folder;
  const Lab lab(subject, "", folder / "lab", std::chrono::seconds(60));
  lab.workload({"profile", "two-events"}, "write the profile");
  const std::string content = lab.read("perf.data").value();
  EXPECT_EQ(read_perf_data(content).samples.size(), samples_of(kTwoEvents).size());
  for (std::size_t size = 0; size < content.size(); size += 97) {
    EXPECT_THROW(read_perf_data(std::string_view(content).substr(0, size)), CheckEnded) << size;
  }
}

}  // namespace
}  // namespace perfrig::harness::conformance::recordings
