#include "harness/check/perf/generated/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "harness/check/perf/generated/shrink.h"
#include "harness/system/interrupt.h"

namespace perfrig::harness::generated {
namespace {

constexpr unsigned kMostWorkers = 8;

bool has_hung(const Findings& findings) {
  return findings.find(Question::kExit, kHangs) != nullptr;
}

// Nothing for a case that was not started.
std::vector<std::optional<Findings>> run_cases(const std::vector<Recipe>& recipes,
                                               const Build& build, const Trial& trial) {
  // One hang may be a stall of the host.
  const auto run = [&](const Recipe& recipe) {
    const Case made = make_case(recipe, build);
    Findings findings = trial(made);
    if (has_hung(findings)) findings = trial(made);
    return findings;
  };
  std::vector<std::optional<Findings>> results(recipes.size());
  results.front() = run(recipes.front());
  if (std::ranges::count(results.front()->all(), Question::kExit, &Finding::question) > 0) {
    return results;
  }
  std::atomic<std::size_t> next = 1;
  std::atomic<std::size_t> hangs = 0;
  const auto work = [&] {
    try {
      for (std::size_t at = next++; at < recipes.size() && hangs < kMostHangs; at = next++) {
        results[at] = run(recipes[at]);
        if (has_hung(*results[at])) ++hangs;
      }
    } catch (...) {
      next = recipes.size();
      throw;
    }
  };
  std::vector<std::future<void>> workers(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMostWorkers) - 1);
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  work();
  for (std::future<void>& worker : workers) worker.get();
  return results;
}

// Gives each symptom its smallest case. Two symptoms are taken for one fault if they are alike, and
// the second's case has every feature that the first's needs.
class Explainer {
 public:
  Explainer(const Build& build, const Trial& trial) : build_(build), trial_(trial) {}

  void remember(const Recipe& recipe, Findings findings) { tried_[recipe] = std::move(findings); }

  void explain(Question question, const std::vector<Recipe>& failing, Symptom& symptom) {
    for (const Fault& fault : faults_) {
      const auto has_its_features = [&](const Recipe& recipe) {
        return std::ranges::all_of(fault.needs,
                                   [&](Feature one) { return recipe.features.has(one); });
      };
      if (fault.symptom.name == symptom.name && std::ranges::all_of(failing, has_its_features)) {
        symptom.detail = symptom.name + ", by the same fault as in " + check_name(fault.question);
        symptom.reproduce = fault.symptom.reproduce;
        return;
      }
    }
    const auto fails = [&](const Recipe& recipe) {
      return findings_of(recipe).find(question, symptom.name) != nullptr;
    };
    const bool shrinks = faults_.size() < kMostShrunk && symptom.name != kHangs;
    const Recipe smallest = shrinks ? shrink(failing, build_, fails) : plainest_of(failing);
    symptom.detail = fmt::format("{}: {}{}", symptom.name,
                                 findings_of(smallest).find(question, symptom.name)->detail,
                                 shrinks ? "" : " (this case was not shrunk)");
    symptom.reproduce = make_case(smallest, build_).reproducer(is_about_calls(question));
    if (shrinks) faults_.push_back({question, smallest.features.special(), symptom});
  }

 private:
  struct Fault {
    Question question;
    std::vector<Feature> needs;
    Symptom symptom;
  };

  const Findings& findings_of(const Recipe& recipe) {
    throw_if_interrupted();
    if (!tried_.contains(recipe)) remember(recipe, trial_(make_case(recipe, build_)));
    return tried_.at(recipe);
  }

  Build build_;
  const Trial& trial_;
  std::map<Recipe, Findings> tried_;
  std::vector<Fault> faults_;
};

}  // namespace

Survey survey(const std::vector<Recipe>& recipes, const Build& build, const Trial& trial,
              const std::vector<std::size_t>& numbers) {
  struct Failures {
    std::vector<Recipe> recipes;
    std::vector<std::string> cases;
  };
  const std::vector<std::optional<Findings>> results = run_cases(recipes, build, trial);
  Survey found;
  Explainer explainer(build, trial);
  std::map<std::pair<Question, std::string>, Failures> failures;
  std::uint64_t commands = digest("");
  for (std::size_t at = 0; at < recipes.size(); ++at) {
    commands = digest(make_case(recipes[at], build).reproducer(false), commands);
    found.is_cut_short = found.is_cut_short || !results[at];
    if (!results[at]) continue;
    ++found.cases;
    for (std::size_t question = 0; question < kQuestions; ++question) {
      if (results[at]->was_asked(static_cast<Question>(question)))
        ++found.answers.at(question).cases;
    }
    if (!results[at]->all().empty()) explainer.remember(recipes[at], *results[at]);
    for (const Finding& finding : results[at]->all()) {
      Failures& same = failures[{finding.question, finding.symptom}];
      same.recipes.push_back(recipes[at]);
      same.cases.push_back(fmt::format("{}{}{}", numbers.empty() ? at + 1 : numbers.at(at),
                                       finding.about.empty() ? "" : " ", finding.about));
    }
  }
  found.case_set = fmt::format("{:016x}", commands);
  for (auto& [key, same] : failures) {
    std::ranges::sort(same.cases);
    Symptom symptom{.name = key.second, .cases = same.cases};
    explainer.explain(key.first, same.recipes, symptom);
    found.answers.at(static_cast<std::size_t>(key.first)).symptoms.push_back(std::move(symptom));
  }
  return found;
}

}  // namespace perfrig::harness::generated
