// A fleet's checks: a row for each, and a column for each group of machines.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "harness/check/fleet/groups.h"
#include "harness/check/framework/judgement.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// For hardware counters that work, how many each core PMU has.
Cell capability_cell(const Capability* capability) {
  using enum Capability::State;
  if (capability == nullptr) return {};
  if (capability->state != kWorks) {
    return {name(capability->state), capability->state == kWrong ? Tone::kBad : Tone::kWarning};
  }
  std::vector<std::string> counts;
  counts.reserve(capability->pmus.size());
  for (const PmuCounters& pmu : capability->pmus) counts.push_back(std::to_string(pmu.counters));
  return {counts.empty() ? name(kWorks) : join(counts, "/"), Tone::kGood};
}

void add_capability_rows(std::span<const ShownGroup> groups, Table& table) {
  using enum Capability::Kind;
  for (const auto& [kind, title] : {std::pair{kPmu, "hardware counters"},
                                    {kUncore, "uncore"},
                                    {kSampling, "sampling"},
                                    {kRdpmc, "rdpmc"}}) {
    std::vector<Cell> row{{title}};
    row.reserve(groups.size() + 1);
    bool known = false;
    for (const ShownGroup& group : groups) {
      row.push_back(capability_cell(group.capability(kind)));
      known = known || !row.back().text.empty();
    }
    if (known) table.rows.push_back(std::move(row));
  }
}

// With `all` false, it leaves out a check that every group passes, or that every group skips.
Table matrix_of(const Fleet& fleet, std::span<const ShownGroup> groups, bool all) {
  Table table{.columns = {{"check"}}, .rows = {{{"machines"}}, {{"all checks"}}}};
  std::vector<std::string> order;
  std::map<std::string, std::vector<const Check*>> lines;
  std::size_t checked = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const ShownGroup& group = groups[i];
    table.columns.push_back({"#" + group.number, false, "not run"});
    table.rows[0].push_back({std::to_string(group.group.machines.size())});
    table.rows[1].push_back(group.verdict(fleet));
    if (!group.checks.empty()) ++checked;
    for (const Check* check : group.checks) {
      const auto [line, fresh] = lines.try_emplace(check->name, groups.size(), nullptr);
      if (fresh) order.push_back(check->name);
      line->second[i] = check;
    }
  }
  add_capability_rows(groups, table);
  const auto groups_that = [&](const std::string& check, Result result) {
    return static_cast<std::size_t>(std::ranges::count_if(
        lines[check], [&](const Check* it) { return it != nullptr && it->result == result; }));
  };
  std::ranges::stable_sort(order, {}, [&](const std::string& check) {
    return std::pair(groups_that(check, Result::kFail) == 0,
                     groups_that(check, Result::kWarn) == 0);
  });
  for (const std::string& check : order) {
    const bool dull = groups_that(check, Result::kPass) == checked ||
                      groups_that(check, Result::kSkip) == checked;
    if (dull && !all) continue;
    std::vector<Cell>& row = table.rows.emplace_back(1, Cell{check});
    for (const Check* it : lines[check]) {
      row.push_back(it == nullptr ? Cell() : Cell{name(it->result), tone_of(it->result)});
    }
  }
  return table;
}

Table group_faults(std::span<const ShownGroup> groups, bool whole) {
  Table table{.columns = {{"group"}, {"check"}, {"result"}, {"on its first machine"}}};
  for (const ShownGroup& group : groups) {
    for (const Result result : {Result::kFail, Result::kWarn}) {
      for (const Check* check : group.checks) {
        if (check->result != result) continue;
        const std::size_t end = whole ? std::string::npos : check->detail.find('\n');
        table.rows.push_back(
            {{"#" + group.number},
             {check->name},
             {name(result), tone_of(result)},
             {check->detail.substr(0, end) + (end == std::string::npos ? "" : " …")}});
      }
    }
  }
  return table;
}

Table group_skips(const std::vector<ShownGroup>& groups) {
  // By reason and checks.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> skipping;
  for (const ShownGroup& group : groups) {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const Check* check : group.checks) {
      if (check->result == Result::kSkip) by_reason[check->detail].push_back(check->name);
    }
    for (const auto& [reason, checks] : by_reason) {
      skipping[{reason, join(checks, ", ")}].push_back("#" + group.number);
    }
  }
  Table table{.columns = {{"groups"}, {"checks"}, {"reason", false, "none given"}}};
  for (const auto& [skip, numbers] : skipping) {
    table.rows.push_back({{numbers.size() == groups.size() ? "all" : first_few(numbers)},
                          {skip.second},
                          {skip.first}});
  }
  return table;
}

}  // namespace

void add_matrix(const Fleet& fleet, const std::vector<ShownGroup>& groups, Document& document) {
  const auto side_by_side = [&](std::size_t first) {
    return std::span(groups).subspan(first, std::min(kGroupsAbreast, groups.size() - first));
  };
  const auto add_table = [&](const char* title, Table table, bool detail) {
    if (!table.rows.empty()) document.sections.push_back({title, {std::move(table)}, detail});
  };
  document.sections.push_back(
      {groups.size() > kGroupsAbreast ? fmt::format("Checks by the first {} groups", kGroupsAbreast)
                                      : "Checks by group",
       {matrix_of(fleet, side_by_side(0), false),
        Paragraph{"A check that all of these pass, or that all skip, is left out.",
                  Tone::kMuted}}});
  add_table("Failures and warnings", group_faults(side_by_side(0), false), false);

  // A page of a thousand groups would be too large to open with every cell in it.
  const bool few = groups.size() <= 4 * kGroupsAbreast;
  Section whole{.title = few ? "Every check by group" : "Checks by every group", .detail = true};
  for (std::size_t first = 0; first < groups.size(); first += kGroupsAbreast) {
    whole.blocks.emplace_back(matrix_of(fleet, side_by_side(first), few));
  }
  document.sections.push_back(std::move(whole));
  add_table("Every failure and warning in full", group_faults(groups, true), true);
  add_table("Skips", group_skips(groups), true);
}

}  // namespace perfrig::harness
