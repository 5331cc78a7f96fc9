#include "harness/check/perf/generated/generated.h"

#include <fmt/format.h>

#include <map>
#include <memory>
#include <mutex>

#include "harness/check/perf/generated/judges.h"
#include "harness/check/perf/generated/runner.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

using conformance::Lab;

const conformance::Need kSimulator{
    "an x86 machine with seccomp, and taskset", [](Lab&) {
#ifndef __x86_64__
      skip_unless(false, "only an x86 perf has the simulated machines' events and metrics");
#endif
      skip_unless(find_program("taskset").has_value(), "taskset is not installed");
    }};

Build build_of(const Subject& subject) { return {release_of(subject.version), subject.self}; }

std::vector<Recipe> picked(const std::vector<Recipe>& all,
                           const std::vector<std::size_t>& numbers) {
  std::vector<Recipe> recipes;
  for (const std::size_t number : numbers) {
    if (number < 1 || number > all.size()) {
      throw InputError(
          fmt::format("--cases: this build has cases 1 to {}, and no {}", all.size(), number));
    }
    recipes.push_back(all[number - 1]);
  }
  return recipes;
}

class Surveys {
 public:
  explicit Surveys(CaseOptions case_options) : case_options_(std::move(case_options)) {}

  const Survey& of(const Lab& lab) {
    const std::scoped_lock lock(mutex_);
    const Subject& subject = lab.subject();
    if (!made_.contains(subject.name)) {
      const Build build = build_of(subject);
      std::vector<Recipe> recipes = default_recipes(build);
      const std::vector<Recipe> more =
          seeded_recipes(build, case_options_.count, case_options_.seed);
      append(recipes, more);
      if (!case_options_.only.empty()) recipes = picked(recipes, case_options_.only);
      const Runner runner{subject.program, lab.folder(), lab.limit()};
      made_[subject.name] = survey(
          recipes, build, [&](const Case& made) { return judge(made, runner.run(made)); },
          case_options_.only);
    }
    return made_.at(subject.name);
  }

 private:
  CaseOptions case_options_;
  std::mutex mutex_;
  std::map<std::string, Survey> made_;
};

// The feature without which a build is not asked the question.
std::optional<Feature> sole_feature(Question question) {
  const std::map<Question, Feature> features{{Question::kPerCluster, Feature::kPerCluster},
                                             {Question::kPerCache, Feature::kPerCache},
                                             {Question::kMetrics, Feature::kMetrics},
                                             {Question::kPercore, Feature::kPercore},
                                             {Question::kCpuTerm, Feature::kCpuTerm}};
  return features.contains(question) ? std::optional(features.at(question)) : std::nullopt;
}

Judgement lacking(const Build& build, const std::string& what) {
  if (build.self) return {Result::kSkip, "perfrig stat does not have " + what};
  return {Result::kSkip, "this build has no " + what, Check::Cause::kMissingFeature};
}

Judgement cut_short() {
  return {Result::kSkip, "its cases did not run; see " + check_name(Question::kExit),
          Check::Cause::kBroken};
}

}  // namespace

Judgement judgement_on(Question question, const Survey& survey, const Build& build) {
  const Survey::Answers& answers = survey.to(question);
  Judgement judgement(Result::kPass,
                      fmt::format("{} ({} cases)", right_answer(question), answers.cases));
  if (!answers.symptoms.empty()) {
    std::vector<std::string> details;
    details.reserve(answers.symptoms.size());
    for (const Symptom& symptom : answers.symptoms) details.push_back(symptom.detail);
    judgement = {Result::kFail, join(details, "; ")};
    if (question == Question::kExit) judgement.cause = Check::Cause::kNoAnswer;
    judgement.symptoms = answers.symptoms;
  } else if (const auto feature = sole_feature(question); feature && !build.has(*feature)) {
    judgement = lacking(build, std::string(name_of(*feature)));
  } else if (survey.is_cut_short || answers.cases == 0) {
    judgement = cut_short();
  }
  judgement.case_set = survey.case_set;
  return judgement;
}

Judgement judgement_on_features(const Survey& survey, const Build& build) {
  if (survey.is_cut_short) return cut_short();
  std::vector<std::string> names;
  for (const Dimension dimension : all_dimensions()) {
    for (const Feature feature : features_of(dimension)) {
      if (!build.has(feature)) names.emplace_back(name_of(feature));
    }
  }
  if (!names.empty()) {
    return lacking(build, (build.self ? "these: " : "cases of these, as perf 7.3 has them: ") +
                              join(names, "; "));
  }
  return {Result::kPass, fmt::format("{} cases have each pair of the {} features that go together",
                                     survey.cases, kFeatures)};
}

std::vector<conformance::PerfCheck> generated_checks(const CaseOptions& case_options) {
  const auto surveys = std::make_shared<Surveys>(case_options);
  const bool whole = case_options.only.empty();
  std::vector<conformance::PerfCheck> checks;
  for (std::size_t at = 0; at < kQuestions; ++at) {
    const auto question = static_cast<Question>(at);
    const auto body = [=](Lab& lab) {
      const Survey& made = surveys->of(lab);
      skip_unless(whole || made.is_cut_short || made.to(question).cases > 0,
                  "--cases leaves out all that ask this");
      return judgement_on(question, made, build_of(lab.subject()));
    };
    checks.push_back({body,
                      check_name(question),
                      {kSimulator},
                      std::string(right_answer(question)),
                      Place::kSim});
  }
  const auto body = [=](Lab& lab) {
    skip_unless(whole, "--cases leaves out the other cases");
    return judgement_on_features(surveys->of(lab), build_of(lab.subject()));
  };
  checks.push_back(
      {body,
       "generated-features",
       {kSimulator},
       "The generated cases have every feature; a skip names those that the build lacks",
       Place::kSim});
  return checks;
}

}  // namespace perfrig::harness::generated
