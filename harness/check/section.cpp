// A run's checks: of a perf binary, of a machine, or of a baseline's rows.
#include "harness/check/section.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "harness/check/framework/judgement.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// What a check means to the reader, in the order in which it is shown.
enum class Standing { kFailed, kInconclusive, kWarned, kKnownFailure, kSkipped, kPassed };

struct CheckRow : Check {
  std::string label;
  Standing standing{};
  // The result of the build before this one, in a run of several.
  std::optional<Result> before;
};

using CheckRows = std::vector<CheckRow>;

Standing standing_of(const Check& check) {
  using enum Standing;
  if (is_inconclusive(check)) return kInconclusive;
  if (check.result == Result::kFail) return check.known ? kKnownFailure : kFailed;
  if (check.result == Result::kSkip) return kSkipped;
  return check.result == Result::kWarn ? kWarned : kPassed;
}

// perfrig's own list has all of it, and was not asked to gate.
bool is_upstreams(const Check& check) {
  return is_new_failure(check) && !check.symptoms.empty() &&
         std::ranges::all_of(check.symptoms, &Symptom::listed);
}

// The values that its symptoms have in `field`, once each.
std::string of_symptoms(const Check& check, std::string Symptom::*field) {
  std::vector<std::string> values;
  for (const Symptom& symptom : check.symptoms) {
    const std::string& value = symptom.*field;
    if (!value.empty() && std::ranges::count(values, value) == 0) values.push_back(value);
  }
  return join(values, "; ");
}

// The detail, after what a list says of the failure.
std::string explained(const Check& check) {
  const std::string reason = of_symptoms(check, &Symptom::reason);
  const std::string link = of_symptoms(check, &Symptom::link);
  if ((reason.empty() && link.empty()) || !(check.known || is_upstreams(check)))
    return check.detail;
  return fmt::format("{} ({})", trim(reason + " " + link), check.detail);
}

Cell result_cell(const CheckRow& row) {
  if (is_upstreams(row)) return {"fail (upstream)", Tone::kBad};
  if (row.standing == Standing::kKnownFailure) return {"fail (known)", Tone::kWarning};
  if (row.cause == Check::Cause::kBroken) return {"skip (broken)", Tone::kWarning};
  return {name(row.result), tone_of(row.result)};
}

CheckRows rows_where(CheckRows rows, const auto& test) {
  std::erase_if(rows, [&](const CheckRow& row) { return !test(row); });
  return rows;
}

CheckRows rows_between(const CheckRows& rows, Standing first, Standing last) {
  return rows_where(rows, [&](auto& row) { return row.standing >= first && row.standing <= last; });
}

std::string labels_of(const CheckRows& rows) {
  std::vector<std::string> labels(rows.size());
  std::ranges::transform(rows, labels.begin(), &CheckRow::label);
  return first_few(labels);
}

// "`lead`: a, b, c.", unless there are no rows.
void name_checks(Document& document, const std::string& lead, Tone tone, const CheckRows& rows) {
  if (!rows.empty()) document.findings.push_back({lead + ": " + labels_of(rows) + ".", tone});
}

struct SubjectWords {
  std::string within;
  std::string opening;
};

// A name keeps its letter case, even where it opens a sentence.
SubjectWords words_for(const std::string& subject) {
  if (subject.empty()) return {"this run", "This run"};
  return {subject, subject == kThisMachine ? capitalised(subject) : subject};
}

// `earlier` names what the rows are held against, if anything.
void add_subject_findings(Document& document, const CheckRows& rows, const std::string& earlier) {
  using enum Standing;
  std::map<Standing, CheckRows> with;
  for (const CheckRow& row : rows) with[row.standing].push_back(row);
  const Standing lead = !with[kFailed].empty()         ? kFailed
                        : !with[kInconclusive].empty() ? kInconclusive
                                                       : kPassed;
  constexpr std::array kWords{"failed",        "inconclusive", "warned",
                              "known to fail", "skipped",      "passed"};
  std::vector<std::string> rest;
  for (const auto& [standing, alike] : with) {
    if (standing == lead || alike.empty()) continue;
    rest.push_back(
        fmt::format("{} {}", alike.size(), kWords.at(static_cast<std::size_t>(standing))));
  }
  const auto [whom, who] = words_for(rows.front().subject);
  const std::string share =
      fmt::format("{} of {}{}", with[lead].size(), count_of(rows.size(), "check"),
                  rest.empty() ? "" : " (" + join(rest, ", ") + ")");
  const bool gated = std::ranges::any_of(rows, [](auto& row) { return row.baseline.has_value(); });
  const CheckRows unlisted = rows_where(with[kFailed], std::not_fn(is_upstreams));
  if (unlisted.size() < with[kFailed].size()) {
    const std::string own = unlisted.empty() ? "none" : labels_of(unlisted);
    document.findings.push_back({fmt::format("{} fails {}. Known upstream: {}. New: {}.", who,
                                             share, with[kFailed].size() - unlisted.size(), own),
                                 Tone::kBad});
    document.findings.push_back({"With --known upstream, only a new failure gives status 1."});
  } else if (lead == kFailed) {
    name_checks(document, who + (gated ? " newly fails " : " fails ") + share, Tone::kBad,
                with[lead]);
  } else if (lead == kInconclusive) {
    name_checks(document, who + " has no verdict in " + share, Tone::kWarning, with[lead]);
  } else if (gated && !with[kPassed].empty() && !with[kKnownFailure].empty()) {
    document.findings.push_back(
        {who + " has no new failure, and passes " + share + ".", Tone::kGood});
  } else {
    const Tone tone =
        with[kWarned].empty() && with[kKnownFailure].empty() ? Tone::kGood : Tone::kPlain;
    document.findings.push_back(
        {who + " passes " + share + ".", with[lead].empty() ? Tone::kWarning : tone});
    if (with[lead].empty() && !with[kKnownFailure].empty()) {
      document.findings.push_back(
          {"Known failures alone show nothing to be right. If no check passes, the status is 77."});
    }
  }
  name_checks(document, "Warnings for " + whom, Tone::kWarning, with[kWarned]);
  const auto no_longer_failing = [&](Result now) {
    return rows_where(
        rows, [&](auto& row) { return row.baseline == Result::kFail && row.result == now; });
  };
  name_checks(document, "Failed in " + earlier + ", but skipped for " + whom, Tone::kWarning,
              no_longer_failing(Result::kSkip));
  name_checks(document, "Since " + earlier + ", " + whom + " fixes", Tone::kGood,
              no_longer_failing(Result::kPass));
}

void add_upgrade_findings(Document& document, const std::string& before, const CheckRows& rows) {
  const std::string move = fmt::format("Going from {} to {} ", before, rows.front().subject);
  const auto now = [&](Result result) {
    return rows_where(rows, [&](const CheckRow& row) {
      return row.result == result && row.before && row.before != result &&
             row.before != Result::kSkip;
    });
  };
  const std::size_t said = document.findings.size();
  const CheckRows broken = now(Result::kFail);
  const bool all_known = std::ranges::all_of(broken, &Check::known);
  name_checks(document, move + "breaks", all_known ? Tone::kWarning : Tone::kBad, broken);
  name_checks(document, move + "fixes", Tone::kGood, now(Result::kPass));
  name_checks(document, move + "can no longer check", Tone::kWarning, now(Result::kSkip));
  if (document.findings.size() == said)
    document.findings.push_back({move + "fixes nothing and breaks nothing."});
}

// The checks that some build does not pass, with a column for each build.
Table side_by_side(const std::vector<std::string>& subjects, const CheckRows& rows) {
  Table table{.columns = {{"check"}}};
  for (const std::string& subject : subjects) table.columns.push_back({subject, false, "not run"});
  std::map<std::string, std::size_t> lines;
  for (const CheckRow& row : rows) {
    if (row.standing != Standing::kPassed && lines.emplace(row.label, lines.size()).second) {
      table.rows.emplace_back(table.columns.size()).front().text = row.label;
    }
    const auto column = std::ranges::find(subjects, row.subject) - subjects.begin() + 1;
    if (lines.contains(row.label)) table.rows[lines[row.label]].begin()[column] = result_cell(row);
  }
  return table;
}

// Checks that are skipped for one reason share a row. A detail ends at a space within `longest`.
Table detail_table(const CheckRows& rows, bool with_subject, std::size_t longest = SIZE_MAX) {
  Table table{.columns = {{"check"}, {"subject"}, {"result"}, {"detail", false, "none given"}}};
  std::map<std::pair<std::string, std::string>, std::size_t> skips;
  for (const CheckRow& row : rows) {
    if (row.result == Result::kSkip) {
      const auto [line, added] = skips.try_emplace({row.subject, row.detail}, table.rows.size());
      if (!added) {
        table.rows[line->second].front().text += ", " + row.label;
        continue;
      }
    }
    const std::string detail = explained(row);
    const std::size_t end = detail.size() > longest ? detail.rfind(' ', longest) : SIZE_MAX;
    table.rows.push_back({{row.label},
                          {with_subject ? row.subject : ""},
                          result_cell(row),
                          {detail.substr(0, end) + (end == SIZE_MAX ? "" : " …")}});
  }
  drop_empty_columns(table);
  return table;
}

Section reproductions(const CheckRows& rows, bool known) {
  std::string script;
  for (const CheckRow& row : rows) {
    if (row.reproduce.empty() || row.known != known) continue;
    script += fmt::format("{}# {}, {}: {}\n", script.empty() ? "" : "\n", printable_line(row.label),
                          printable_line(row.subject), printable_line(row.detail));
    if (!row.symptoms.empty()) {
      script += "# Symptoms: " + printable_line(of_symptoms(row, &Symptom::name)) + "\n";
    }
    script += row.reproduce + "\n";
  }
  if (script.empty()) return {};
  return {
      known ? "To reproduce the known failures" : "To reproduce", {Preformatted{script}}, known};
}

// JUnit has no expected failure. As a skip it neither fails the job nor counts as a pass.
TestCase check_as_case(const CheckRow& row) {
  const bool known = row.standing == Standing::kKnownFailure;
  return {.suite = row.subject,
          .name = row.label,
          .result = row.known ? Result::kSkip : row.result,
          .message = (known ? "known failure: " : "") + explained(row) +
                     (row.reproduce.empty() ? "" : "\nTo reproduce: " + row.reproduce)};
}

Table check_data(const std::vector<Check>& checks) {
  Table table;
  for (const char* title : {"name", "subject", "on", "result", "known", "baseline", "detail",
                            "reproduce", "cause", "symptoms"}) {
    table.columns.push_back({title});
  }
  for (const Check& check : checks) {
    table.rows.push_back({{check.name},
                          {check.subject},
                          {name(check.on)},
                          {name(check.result)},
                          {check.known ? "true" : "false"},
                          {check.baseline ? name(*check.baseline) : ""},
                          {check.detail},
                          {check.reproduce},
                          {check.cause ? name(*check.cause) : ""},
                          {of_symptoms(check, &Symptom::name)}});
  }
  return table;
}

// `rows` are in the order of their standing.
void add_check_tables(Document& document, const CheckRows& rows,
                      const std::vector<std::string>& subjects, bool rivals) {
  using enum Standing;
  constexpr std::size_t kLongestSummary = 200;
  const CheckRows judged = rows_where(rows, [](auto& row) { return !row.reference; });
  const auto add_table = [&](const char* title, Standing first, Standing last) {
    const CheckRows shown = rows_between(judged, first, last);
    if (shown.empty()) return;
    const bool several = subjects.size() > (judged.size() == rows.size() ? 1 : 2);
    document.sections.push_back({title, {detail_table(shown, several)}, first == kPassed});
    if (document.summary.rows.empty())
      document.summary = detail_table(shown, several, kLongestSummary);
  };
  if (rivals && rows.front().standing != kPassed) {
    document.sections.push_back({"Where a build does not pass", {side_by_side(subjects, rows)}});
  }
  add_table("Failures and warnings", kFailed, kKnownFailure);
  for (const bool known : {false, true}) {
    if (Section section = reproductions(judged, known); !section.blocks.empty())
      document.sections.push_back(std::move(section));
  }
  add_table("Skips", kSkipped, kSkipped);
  add_table("Passes", kPassed, kPassed);
}

}  // namespace

void describe_checks(const Run& run, Document& document) {
  if (run.checks.empty()) return;
  std::vector<std::string> subjects;
  std::map<std::string, CheckRows> by_subject;
  std::map<std::string, Result> latest;
  for (const Check& check : run.checks) {
    if (!by_subject.contains(check.subject)) subjects.push_back(check.subject);
    CheckRow& row =
        by_subject[check.subject].emplace_back(CheckRow{check, check.name, standing_of(check)});
    if (check.on != Place::kHost) row.label += " (" + name(check.on) + ")";
    if (latest.contains(row.label)) row.before = latest[row.label];
    latest[row.label] = check.result;
    if (!check.reference) document.cases.push_back(check_as_case(row));
  }
  // Only the subjects of `check` are rivals; another command's may be many and unrelated.
  constexpr std::size_t kMostSideBySide = 16;
  const bool rivals = subjects.size() > 1 && subjects.size() <= kMostSideBySide &&
                      (run.context.command == "check" || run.context.command.empty());
  const std::string earlier = run.checks.front().reference ? subjects.front() : "the baseline";
  // The last subject is the newest build, and so comes first; of its rows, those that changed.
  CheckRows rows;
  for (std::size_t i = subjects.size(); i-- > 0;) {
    CheckRows& own = by_subject[subjects[i]];
    if (rivals && i > 0 && !run.checks.front().reference) {
      add_upgrade_findings(document, subjects[i - 1], own);
    }
    if (!own.front().reference) add_subject_findings(document, own, earlier);
    std::ranges::stable_sort(own, {}, [](const CheckRow& row) {
      return std::pair(is_upstreams(row), row.before == row.result);
    });
    append(rows, own);
  }
  std::ranges::stable_sort(rows, {}, &CheckRow::standing);
  add_check_tables(document, rows, subjects, rivals);
  if (document.data.columns.empty()) document.data = check_data(run.checks);
}

}  // namespace perfrig::harness
