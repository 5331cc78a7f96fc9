#include "harness/track/bisect/section.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/report/text_format.h"
#include "harness/results/names.h"
#include "harness/track/bisect/repository.h"

namespace perfrig::harness {
namespace {

using Finding = BisectStep::Finding;

// The last step at each commit that has one.
std::map<CommitId, const BisectStep*> last_steps(const Bisection& bisection) {
  std::map<CommitId, const BisectStep*> steps;
  for (const BisectStep& step : bisection.steps) {
    if (step.purpose != BisectStep::Purpose::kRest) steps[step.commit] = &step;
  }
  return steps;
}

std::string why_an_end_fails(const Bisection& bisection) {
  if (bisection.steps.empty()) return "the ends were not confirmed.";
  const BisectStep& step = bisection.steps.back();
  const std::string end = fmt::format("{}, {},",
                                      step.commit == bisection.bad    ? "the bad end"
                                      : step.commit == bisection.good ? "the good end"
                                                                      : "the ends' common ancestor",
                                      short_id(step.commit));
  switch (step.finding) {
    case Finding::kGood:
      return fmt::format("{} passes the gate. {}", end, step.detail);
    case Finding::kBad:
      return fmt::format("{} fails the gate too. {}", end, step.detail);
    case Finding::kUnclear:
      return fmt::format("{} stays unclear. {}", end, step.detail);
    case Finding::kNoBuild:
      return "an end does not build. " + step.detail;
    case Finding::kBroken:
      break;
  }
  return fmt::format("{} breaks the gate. {}", end, step.detail);
}

std::string culprit_sentence(const Bisection& bisection) {
  const CommitId& culprit = bisection.commits.front();
  const auto confirms = [&](const BisectStep& step) {
    return step.commit == culprit && step.finding == Finding::kBad;
  };
  const auto step = std::find_if(bisection.steps.rbegin(), bisection.steps.rend(), confirms);
  if (step == bisection.steps.rend()) return "The first bad commit is " + short_id(culprit) + ".";
  return fmt::format("The first bad commit is {} (\"{}\"), confirmed against its parent. {}",
                     short_id(culprit), step->subject, step->detail);
}

std::string bisection_headline(const Bisection& bisection) {
  using enum Bisection::Ending;
  if (bisection.names_one()) return culprit_sentence(bisection);
  if (bisection.ending == kEndsUnconfirmed) {
    return "Nothing was bisected: " + why_an_end_fails(bisection);
  }
  const std::vector<CommitId>& commits = bisection.commits;
  const char* const resume = "The same command goes on from here.";
  if (commits.empty()) return resume;
  const std::string range = commits.size() == 1
                                ? short_id(commits.front())
                                : fmt::format("{} commits, from {} to {}", commits.size(),
                                              short_id(commits.back()), short_id(commits.front()));
  if (bisection.ending == kUnfinished)
    return fmt::format("Still in question: {}. {}", range, resume);
  if (bisection.ending == kBranch) {
    return fmt::format(
        "The culprit is one of {0}: a merge, and a branch that was bad from its start. To search "
        "the branch, bisect with --good $(git merge-base {1}^1 {1}^2) --bad {1}^2.",
        range, short_id(commits.front()));
  }
  if (bisection.ending == kUnconfirmed) {
    return fmt::format(
        "No commit is confirmed to be worse than its parent. The cause lies in {}; it may have "
        "grown in small steps, or the gate's results may vary.",
        range);
  }
  return fmt::format(
      "The culprit is one of {}. Commits there do not build, break the gate or stay unclear.",
      range);
}

Cell finding_cell(Finding finding) {
  if (finding == Finding::kGood) return {name(finding), Tone::kGood};
  return {name(finding), finding == Finding::kBad ? Tone::kBad : Tone::kWarning};
}

Table bisect_steps_table(const Bisection& bisection, bool in_full) {
  Table table{.columns = {{"step"}, {"commit"}, {"against"}, {"finding"}, {"subject"}}};
  if (in_full) table.columns.push_back({"detail"});
  for (const BisectStep& step : bisection.steps) {
    table.rows.push_back({{name(step.purpose)},
                          {short_id(step.commit)},
                          {short_id(step.against)},
                          finding_cell(step.finding),
                          {step.subject}});
    if (in_full) table.rows.back().push_back({step.detail});
  }
  return table;
}

Table suspects_table(const Bisection& bisection) {
  const auto steps = last_steps(bisection);
  Table table{.columns = {{"commit"}, {"finding", false, "not tried"}, {"subject"}}};
  for (const CommitId& commit : bisection.commits) {
    std::vector<Cell>& row = table.rows.emplace_back(table.columns.size());
    row[0].text = commit;
    if (const auto step = steps.find(commit); step != steps.end()) {
      row[1] = finding_cell(step->second->finding);
      row[2].text = step->second->subject;
    }
  }
  return table;
}

void describe_the_rest(const Bisection& bisection, Document& document) {
  for (const BisectStep& step : bisection.steps) {
    if (step.purpose != BisectStep::Purpose::kRest || step.finding == Finding::kGood) continue;
    const std::string tip =
        short_id(step.against.empty() ? bisection.commits.front() : step.against);
    const std::string lead = bisection.ending == Bisection::Ending::kUnconfirmed
                                 ? "The search ended at " + tip + ", and"
                                 : "It is not the only cause:";
    document.findings.push_back(
        {step.finding == Finding::kBad
             ? fmt::format("{} the bad end is worse still. {} To find the next, bisect with "
                           "--good {}.",
                           lead, step.detail, tip)
             : "Whether a later commit made it worse still is not known. " + step.detail,
         Tone::kWarning});
  }
}

}  // namespace

void describe_bisection(const Run& run, Document& document) {
  if (!run.bisect) return;
  const Bisection& bisection = *run.bisect;
  const bool found = bisection.names_one();
  const std::string headline = bisection_headline(bisection);
  document.findings.push_back({headline, found ? Tone::kPlain : Tone::kWarning});
  if (!bisection.commits.empty()) describe_the_rest(bisection, document);
  document.cases.push_back({"bisect", "culprit", found ? Result::kPass : Result::kSkip, headline});

  document.data = bisect_steps_table(bisection, true);
  Table steps = document.data;
  document.summary =
      bisection.commits.empty() ? bisect_steps_table(bisection, false) : suspects_table(bisection);
  if (!bisection.commits.empty()) {
    document.sections.push_back({found ? "The culprit" : "What it may be", {document.summary}});
  }
  if (!steps.rows.empty()) {
    drop_empty_columns(steps);
    document.sections.push_back({"Steps", {steps}});
  }
  document.sections.push_back(
      {"What was asked",
       {Preformatted{fmt::format("good   {}\nbad    {}\nbuild  {}\ngate   {}", bisection.good,
                                 bisection.bad, bisection.build, shell_words(bisection.gate))}}});
}

}  // namespace perfrig::harness
