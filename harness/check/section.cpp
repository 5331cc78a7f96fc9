// A run's checks: of a perf binary, of a machine, or of a baseline's rows.
#include "harness/check/section.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "harness/report/text_format.h"
#include "harness/results/run_file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

struct SubjectChecks {
  std::string subject;
  std::vector<const Check*> checks;
  std::map<std::string, const Check*> by_label;

  const Check* find(const std::string& label) const {
    const auto found = by_label.find(label);
    return found == by_label.end() ? nullptr : found->second;
  }
};

using CheckTest = std::function<bool(const Check&)>;

std::string check_label(const Check& check) {
  return check.on == Place::kHost ? check.name : fmt::format("{} ({})", check.name, name(check.on));
}

// In the order of the run.
std::vector<SubjectChecks> checks_by_subject(const std::vector<Check>& checks) {
  std::vector<SubjectChecks> subjects;
  std::map<std::string, std::size_t> places;
  for (const Check& check : checks) {
    const auto [place, added] = places.try_emplace(check.subject, subjects.size());
    if (added) subjects.push_back({check.subject});
    subjects[place->second].checks.push_back(&check);
    subjects[place->second].by_label.try_emplace(check_label(check), &check);
  }
  return subjects;
}

bool is_known_failure(const Check& check) { return check.result == Result::kFail && check.known; }

Cell check_result_cell(const Check* check) {
  if (check == nullptr) return {"-", Tone::kMuted};
  if (is_known_failure(*check)) return {"fail (known)", Tone::kWarning};
  return {std::string(name(check->result)), tone_of(check->result)};
}

// Adds "`lead`: a, b, c." if `test` holds for any check, and says whether it did.
bool add_named_checks(Document& document, const SubjectChecks& subject, const std::string& lead,
                      Tone tone, const CheckTest& test) {
  constexpr std::size_t kMostNamed = 20;
  std::vector<std::string> labels;
  std::size_t more = 0;
  for (const Check* check : subject.checks) {
    const std::string label = check_label(*check);
    if (!test(*check) || std::ranges::count(labels, label) > 0) continue;
    if (labels.size() < kMostNamed) {
      labels.push_back(label);
    } else {
      ++more;
    }
  }
  if (labels.empty()) return false;
  const std::string rest = more > 0 ? fmt::format(" and {} more", more) : "";
  document.findings.push_back({fmt::format("{}: {}{}.", lead, join(labels, ", "), rest), tone});
  return true;
}

void add_subject_findings(Document& document, const SubjectChecks& subject) {
  std::map<Result, std::size_t> counts;
  std::size_t known = 0;
  for (const Check* check : subject.checks) {
    ++counts[check->result];
    known += is_known_failure(*check) ? 1 : 0;
  }
  const std::string who = subject.subject.empty() ? "This run" : subject.subject;
  std::string text = fmt::format("{}: {} of {} passed", who, counts[Result::kPass],
                                 count_of(subject.checks.size(), "check"));
  if (counts[Result::kFail] > 0) text += fmt::format(", {} failed", counts[Result::kFail]);
  if (known > 0) text += fmt::format(" ({} known)", known);
  if (counts[Result::kWarn] > 0) text += fmt::format(", {} warned", counts[Result::kWarn]);
  if (counts[Result::kSkip] > 0) text += fmt::format(", {} skipped", counts[Result::kSkip]);
  const bool clean = known + counts[Result::kWarn] == 0 && counts[Result::kPass] > 0;
  document.findings.push_back({text + ".", counts[Result::kFail] > known ? Tone::kBad
                                           : clean                       ? Tone::kGood
                                                                         : Tone::kWarning});

  const bool gated = std::ranges::any_of(
      subject.checks, [](const Check* check) { return check->baseline.has_value(); });
  add_named_checks(
      document, subject, who + (gated ? " newly fails" : " fails"), Tone::kBad,
      [](const Check& check) { return check.result == Result::kFail && !check.known; });
  add_named_checks(document, subject, "Warnings for " + who, Tone::kWarning,
                   [](const Check& check) { return check.result == Result::kWarn; });
  add_named_checks(document, subject, "Judged in the baseline, but skipped for " + who,
                   Tone::kWarning, [](const Check& check) {
                     return check.result == Result::kSkip &&
                            check.baseline.value_or(Result::kSkip) != Result::kSkip;
                   });
  add_named_checks(document, subject, "Since the baseline, " + who + " fixes", Tone::kGood,
                   [](const Check& check) {
                     return check.result == Result::kPass && check.baseline == Result::kFail;
                   });
}

// What going from `before` to `after` does; empty if nothing.
Cell check_change_cell(const Check* before, const Check* after) {
  if (before == nullptr || after == nullptr || before->result == after->result) return {};
  if (after->result == Result::kSkip) return {"can no longer check", Tone::kWarning};
  if (before->result == Result::kSkip) return {};
  if (after->result == Result::kFail) return {"breaks", Tone::kBad};
  return after->result == Result::kPass ? Cell{"fixes", Tone::kGood} : Cell{};
}

void add_upgrade_findings(Document& document, const SubjectChecks& before,
                          const SubjectChecks& after) {
  const std::string move = fmt::format("Going from {} to {} ", before.subject, after.subject);
  bool changed = false;
  for (const Cell& kind : {Cell{"breaks", Tone::kBad}, Cell{"fixes", Tone::kGood},
                           Cell{"can no longer check", Tone::kWarning}}) {
    changed |=
        add_named_checks(document, after, move + kind.text, kind.tone, [&](const Check& check) {
          return check_change_cell(before.find(check_label(check)), &check).text == kind.text;
        });
  }
  if (!changed) document.findings.push_back({move + "fixes nothing and breaks nothing."});
}

Table checks_side_by_side(const Run& run, const std::vector<SubjectChecks>& subjects) {
  Table table{.columns = {{"check"}}};
  for (const SubjectChecks& subject : subjects) table.columns.push_back({subject.subject});
  table.columns.push_back({"change"});
  std::map<std::string, bool> seen;
  for (const Check& check : run.checks) {
    const std::string label = check_label(check);
    if (std::exchange(seen[label], true)) continue;
    std::vector<Cell>& row = table.rows.emplace_back(1, Cell{label});
    Cell changes;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      row.push_back(check_result_cell(subjects[i].find(label)));
      if (i == 0) continue;
      const Cell change = check_change_cell(subjects[i - 1].find(label), subjects[i].find(label));
      if (change.text.empty()) continue;
      changes.text += (changes.text.empty() ? "" : "; ") + subjects[i].subject + " " + change.text;
      changes.tone = change.tone;
    }
    row.push_back(changes);
  }
  return table;
}

Table checks_in_rows(const Run& run, bool with_subject, const CheckTest& shown) {
  Table table{.columns = {{"check"}, {"result"}, {"detail"}}};
  if (with_subject) table.columns.insert(table.columns.begin() + 1, {"subject"});
  for (const Check& check : run.checks) {
    if (!shown(check)) continue;
    std::vector<Cell> row{{check_label(check)}, check_result_cell(&check), {check.detail}};
    if (with_subject) row.insert(row.begin() + 1, {check.subject});
    table.rows.push_back(std::move(row));
  }
  return table;
}

void add_reproductions(const Run& run, Document& document) {
  for (const bool known : {false, true}) {
    std::string script;
    for (const Check& check : run.checks) {
      if (check.reproduce.empty() || check.known != known) continue;
      script += fmt::format("# {}, {}\n{}\n", printable_line(check_label(check)),
                            printable_line(check.subject), check.reproduce);
    }
    if (script.empty()) continue;
    document.sections.push_back(
        {.title = known ? "To reproduce the known failures" : "To reproduce",
         .blocks = {Preformatted{script}},
         .detail = known});
  }
}

// JUnit has no expected failure. As a skip it neither fails the job nor counts as a pass.
TestCase check_as_case(const Check& check) {
  const bool known = is_known_failure(check);
  return {.suite = check.subject,
          .name = check_label(check),
          .result = known ? Result::kSkip : check.result,
          .message = (known ? "known failure: " : "") + check.detail +
                     (check.reproduce.empty() ? "" : "\nTo reproduce: " + check.reproduce)};
}

Table check_data(const Run& run) {
  Table table{.columns = {{"name"},
                          {"subject"},
                          {"on"},
                          {"result"},
                          {"known"},
                          {"baseline"},
                          {"detail"},
                          {"reproduce"}}};
  for (const Check& check : run.checks) {
    table.rows.push_back({{check.name},
                          {check.subject},
                          {std::string(name(check.on))},
                          {std::string(name(check.result))},
                          {check.known ? "true" : "false"},
                          {check.baseline ? std::string(name(*check.baseline)) : ""},
                          {check.detail},
                          {check.reproduce}});
  }
  return table;
}

}  // namespace

void describe_checks(const Run& run, Document& document) {
  if (run.checks.empty()) return;
  const std::vector<SubjectChecks> subjects = checks_by_subject(run.checks);
  // Only the subjects of `check` are rivals; another command's may be many and unrelated.
  constexpr std::size_t kMostSideBySide = 16;
  const bool rivals = subjects.size() > 1 && subjects.size() <= kMostSideBySide &&
                      (run.context.command == "check" || run.context.command.empty());
  const auto passed = [](const Check& check) { return check.result == Result::kPass; };
  if (rivals) {
    for (std::size_t i = 1; i < subjects.size(); ++i) {
      add_upgrade_findings(document, subjects[i - 1], subjects[i]);
    }
    document.sections.push_back({"Checks", {checks_side_by_side(run, subjects)}});
    for (Section section :
         {Section{"Failures and skips", {checks_in_rows(run, true, std::not_fn(passed))}},
          Section{"Passes", {checks_in_rows(run, true, passed)}, true}}) {
      if (std::get<Table>(section.blocks.front()).rows.empty()) continue;
      document.sections.push_back(std::move(section));
    }
  } else {
    document.sections.push_back(
        {"Checks", {checks_in_rows(run, subjects.size() > 1, [](const Check&) { return true; })}});
  }
  for (const SubjectChecks& subject : subjects) add_subject_findings(document, subject);
  add_reproductions(run, document);
  for (const Check& check : run.checks) document.cases.push_back(check_as_case(check));
  if (document.data.columns.empty()) document.data = check_data(run);
}

}  // namespace perfrig::harness
