// Runs many cases on one build, and sorts what they find by question and symptom.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "harness/check/perf/generated/case.h"
#include "harness/check/perf/generated/findings.h"
#include "harness/results/check.h"

namespace perfrig::harness::generated {

// Shrinking one symptom takes some ten runs.
inline constexpr std::size_t kMostShrunk = 30;
// Each costs a whole time limit, so no case is started after these.
inline constexpr std::size_t kMostHangs = 2;

struct Survey {
  struct Answers {
    // How many cases were asked.
    std::size_t cases = 0;
    std::vector<Symptom> symptoms;
  };

  std::array<Answers, kQuestions> answers;
  std::size_t cases = 0;
  // It stopped early, because the first case gave no answer or others hung.
  bool is_cut_short = false;
  // Differs if any command does.
  std::string case_set;

  const Answers& to(Question question) const {
    return answers.at(static_cast<std::size_t>(question));
  }
};

// Runs a case and judges it. It is called from several threads at once.
using Trial = std::function<Findings(const Case&)>;

// `recipes` is not empty, and starts with a case that every build can run. Their `numbers` are
// 1, 2 and so on, unless they are given.
Survey survey(const std::vector<Recipe>& recipes, const Build& build, const Trial& trial,
              const std::vector<std::size_t>& numbers = {});

}  // namespace perfrig::harness::generated
