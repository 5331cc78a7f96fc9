#include "harness/check/fleet/section.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <set>

#include "harness/check/fleet/groups.h"
#include "harness/check/framework/judgement.h"
#include "harness/check/section.h"
#include "harness/report/text_format.h"
#include "harness/results/exit_status.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using ShownGroups = std::vector<ShownGroup>;

std::vector<std::string> machines_where(const ShownGroups& groups, const auto& test) {
  std::vector<std::string> names;
  for (const ShownGroup& shown : groups) {
    if (!test(shown)) continue;
    for (const FleetMember& member : shown.group.machines) names.push_back(member.name);
  }
  return names;
}

Paragraph fleet_headline(const Fleet& fleet, const ShownGroups& groups, int status) {
  using enum ShownGroup::Standing;
  const bool diff = fleet.reference_given;
  const std::size_t all = machines_where(groups, [](const ShownGroup&) { return true; }).size();
  std::vector<std::string> clauses;
  const auto tell = [&](ShownGroup::Standing standing, const std::string& one,
                        const std::string& many) {
    const std::vector<std::string> names =
        machines_where(groups, [&](const ShownGroup& it) { return it.standing == standing; });
    if (names.empty()) return;
    clauses.push_back(fmt::format("{} {} ({})", format_count(static_cast<double>(names.size())),
                                  names.size() == 1 ? one : many, first_few(names, 4)));
  };
  const std::string from = " from " + fleet.reference;
  tell(kFails, diff ? "differs" + from : "fails", diff ? "differ" + from : "fail");
  tell(kMissing, "is missing", "are missing");
  tell(kUnreadable, "cannot be read", "cannot be read");
  tell(kUnfinished, "has no verdict", "have no verdict");
  const std::string machines = count_of(all, "machine");
  if (!clauses.empty()) {
    return {fmt::format("Of {}, {}.", machines, listed(clauses)),
            status == kExitSkipped ? Tone::kWarning : Tone::kBad};
  }
  if (diff) {
    const bool partly = std::ranges::any_of(
        groups, [](const ShownGroup& it) { return !it.group.not_compared.empty(); });
    return {fmt::format("No difference{} in {}{}.", from, machines,
                        partly ? ", as far as both sides record" : ""),
            partly ? Tone::kPlain : Tone::kGood};
  }
  const std::size_t lacking =
      machines_where(groups, std::mem_fn(&ShownGroup::lacks_counters)).size();
  if (lacking > 0) {
    clauses.push_back(lacking == all ? "none has hardware counters"
                                     : fmt::format("{} {} no hardware counters", lacking,
                                                   lacking == 1 ? "has" : "have"));
  }
  const std::vector<std::string> unchecked = machines_where(groups, [](const ShownGroup& it) {
    const Capability* pmu = it.capability(Capability::Kind::kPmu);
    return pmu != nullptr && pmu->state == Capability::State::kUnknown;
  });
  if (!unchecked.empty()) {
    clauses.push_back("hardware counters were not checked on " + first_few(unchecked, 4));
  }
  tell(kWarns, "has a warning", "have warnings");
  if (groups.size() > 1) clauses.push_back("they form " + count_of(groups.size(), "group"));
  return {fmt::format("No check fails on {}{}.", machines,
                      clauses.empty() ? "" : ", but " + listed(clauses)),
          lacking > 0 || !unchecked.empty() ? Tone::kWarning
          : clauses.empty()                 ? Tone::kGood
                                            : Tone::kPlain};
}

void add_fleet_findings(const Fleet& fleet, const ShownGroups& groups, Document& document) {
  document.findings.push_back(fleet_headline(fleet, groups, document.status));
  std::map<std::string, std::vector<std::string>> by_remedy;
  for (const ShownGroup& shown : groups) {
    if (!shown.lacks_counters()) continue;
    std::ranges::copy(
        shown.names(),
        std::back_inserter(by_remedy[shown.capability(Capability::Kind::kPmu)->remedy]));
  }
  for (const auto& [remedy, names] : by_remedy) {
    document.findings.push_back(
        {fmt::format("No hardware counters on {}. {}", first_few(names, 4), remedy),
         Tone::kWarning});
  }
  const std::vector<std::string> unlike =
      machines_where(groups, [](const ShownGroup& it) { return !it.group.differences.empty(); });
  if (!fleet.reference_given && !unlike.empty()) {
    document.findings.push_back({fmt::format("{} from the commonest kind, that of {}: {}.",
                                             count_of(unlike.size(), "machine") +
                                                 (unlike.size() == 1 ? " differs" : " differ"),
                                             fleet.reference, first_few(unlike, 4)),
                                 Tone::kWarning});
  }
  std::set<std::string> unknown;
  const std::vector<std::string> partly = machines_where(groups, [&](const ShownGroup& it) {
    unknown.insert(it.group.not_compared.begin(), it.group.not_compared.end());
    return !it.group.not_compared.empty();
  });
  if (!partly.empty()) {
    document.findings.push_back(
        {fmt::format("Not compared for {}, because only one side records it: {}.",
                     first_few(partly, 4), join({unknown.begin(), unknown.end()}, ", ")),
         Tone::kWarning});
  }
  // What no machine was checked for is not in the matrix, and is easily taken for passed.
  std::map<std::string, bool> has_run;
  for (const ShownGroup& shown : groups) {
    for (const Check* check : shown.checks) {
      has_run[check->name] |= check->result != Result::kSkip;
    }
  }
  std::vector<std::string> skipped;
  for (const auto& [check, ran] : has_run) {
    if (!ran) skipped.push_back(check);
  }
  if (!skipped.empty()) {
    document.findings.push_back({"Skipped on every machine: " + first_few(skipped) + "."});
  }
}

std::string what_is_odd(const Fleet& fleet, const ShownGroup& shown, std::size_t most_clauses) {
  std::vector<std::string> clauses;
  for (const FleetMember& member : shown.group.machines) {
    const std::string problem(split(member.problem + "\n", '\n').front());
    constexpr std::size_t kMostProblems = 4;
    if (problem.empty() || std::ranges::count(clauses, problem) != 0) continue;
    clauses.push_back(clauses.size() < kMostProblems ? problem : "…");
    if (clauses.size() > kMostProblems) break;
  }
  for (const auto& [result, lead] :
       {std::pair{Result::kFail, "fails "}, {Result::kWarn, "warning from "}}) {
    const std::vector<std::string> checks = shown.checks_that(result);
    if (!fleet.reference_given && !checks.empty()) clauses.push_back(lead + first_few(checks));
  }
  if (shown.lacks_counters()) clauses.emplace_back("no hardware counters");
  append(clauses, shown.group.differences);
  if (clauses.empty() && !shown.group.not_compared.empty()) {
    return "not compared: " + join(shown.group.not_compared, ", ");
  }
  if (clauses.size() > most_clauses) {
    const std::size_t more = clauses.size() - most_clauses;
    clauses.resize(most_clauses);
    clauses.push_back(fmt::format("and {} more", more));
  }
  return join(clauses, "; ");
}

Table group_table(const Fleet& fleet, const ShownGroups& groups, std::size_t most_clauses) {
  Table table{.columns = {{"group"}, {"machines"}, {"result"}, {"what is odd", false, "nothing"}}};
  for (const ShownGroup& shown : groups) {
    table.rows.push_back({{"#" + shown.number},
                          {first_few(shown.names(), 3)},
                          shown.verdict(fleet),
                          {what_is_odd(fleet, shown, most_clauses)}});
  }
  return table;
}

Table member_table(const ShownGroups& groups) {
  Table table{.columns = {{"group"},
                          {"machine"},
                          {"file", false, "none"},
                          {"kind", false, "unknown"},
                          {"problem", false, "none"}}};
  for (const ShownGroup& shown : groups) {
    for (const auto& [name, file, problem] : shown.group.machines) {
      table.rows.push_back(
          {{"#" + shown.number}, {name}, {file}, {shown.group.description}, {problem}});
    }
  }
  drop_empty_columns(table);
  return table;
}

// As for one machine, with the file before each row, as when other runs are joined, and the group
// after it. A machine without checks has a row too.
void add_fleet_data(const Run& run, const ShownGroups& groups, Document& document) {
  Run all{{.checks = run.checks}};
  std::map<std::string_view, std::pair<std::string, std::string>> places;
  for (const ShownGroup& shown : groups) {
    for (const FleetMember& member : shown.group.machines) {
      places[member.name] = {member.file, shown.number};
      if (shown.standing == ShownGroup::Standing::kMissing || member.problem.empty()) continue;
      all.checks.push_back({.name = kRunCompleteCheck,
                            .subject = member.name,
                            .result = shown.standing == ShownGroup::Standing::kUnreadable
                                          ? Result::kFail
                                          : Result::kSkip,
                            .detail = member.problem});
    }
  }
  all.context = run.context;
  Document plain;
  describe_checks(all, plain);
  // describe() adds the cases of the unfinished parts.
  plain.cases.resize(std::min(plain.cases.size(), run.checks.size()));
  document.cases = std::move(plain.cases);
  Table& data = document.data = std::move(plain.data);
  data.columns.insert(data.columns.begin(), {"run"});
  data.columns.push_back({"group", true});
  for (std::size_t i = 0; i < data.rows.size(); ++i) {
    const auto& [file, group] = places[all.checks.at(i).subject];
    data.rows[i].insert(data.rows[i].begin(), {file});
    data.rows[i].push_back({group});
  }
}

}  // namespace

void describe_fleet(const Run& run, Document& document) {
  const Fleet& fleet = *run.fleet;
  const ShownGroups groups = shown_groups(run);
  add_fleet_findings(fleet, groups, document);
  add_fleet_data(run, groups, document);
  if (groups.empty()) return;
  document.summary = group_table(fleet, groups, 1);
  document.is_listing = groups.size() <= (fleet.reference_given ? 4 : 1) * kGroupsAbreast;
  document.sections.push_back(
      {"Groups of machines that are alike", {group_table(fleet, groups, SIZE_MAX)}});
  const bool checked = std::ranges::any_of(groups, [](auto& it) { return !it.checks.empty(); });
  if (checked && !fleet.reference_given) add_matrix(fleet, groups, document);
  document.sections.push_back({"Every machine", {member_table(groups)}, true});
}

}  // namespace perfrig::harness
