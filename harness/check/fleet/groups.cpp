#include "harness/check/fleet/groups.h"

#include <algorithm>
#include <map>

#include "harness/report/text_format.h"

namespace perfrig::harness {
namespace {

ShownGroup::Standing standing_of_group(const ShownGroup& shown) {
  using enum ShownGroup::Standing;
  const FleetGroup::State state = shown.group.state;
  if (state == FleetGroup::State::kMissing) return kMissing;
  if (state == FleetGroup::State::kUnreadable) return kUnreadable;
  if (std::ranges::any_of(shown.checks, [](const Check* it) { return is_new_failure(*it); })) {
    return kFails;
  }
  if (state == FleetGroup::State::kUnfinished) return kUnfinished;
  return shown.checks_that(Result::kWarn).empty() ? kSound : kWarns;
}

}  // namespace

std::vector<std::string> ShownGroup::names() const {
  std::vector<std::string> all(group.machines.size());
  std::ranges::transform(group.machines, all.begin(), &FleetMember::name);
  return all;
}

std::vector<std::string> ShownGroup::checks_that(Result result) const {
  std::vector<std::string> found;
  for (const Check* check : checks) {
    if (check->result == result) found.push_back(check->name);
  }
  return found;
}

const Capability* ShownGroup::capability(Capability::Kind kind) const {
  const auto found = std::ranges::find(group.capabilities, kind, &Capability::kind);
  return found == group.capabilities.end() ? nullptr : &*found;
}

bool ShownGroup::lacks_counters() const {
  const Capability* pmu = capability(Capability::Kind::kPmu);
  return pmu != nullptr && pmu->state == Capability::State::kAbsent;
}

Cell ShownGroup::verdict(const Fleet& fleet) const {
  switch (standing) {
    case Standing::kMissing:
      return {"missing", Tone::kBad};
    case Standing::kUnreadable:
      return {"unreadable", Tone::kBad};
    case Standing::kFails:
      return {fleet.reference_given ? "differs" : "fail", Tone::kBad};
    case Standing::kUnfinished:
      return {"unfinished", Tone::kWarning};
    case Standing::kWarns:
      return {"warn", Tone::kWarning};
    case Standing::kSound:
      break;
  }
  return {fleet.reference_given ? "same" : "pass", Tone::kGood};
}

std::vector<ShownGroup> shown_groups(const Run& run) {
  std::map<std::string_view, std::vector<const Check*>> by_machine;
  for (const Check& check : run.checks) by_machine[check.subject].push_back(&check);
  std::vector<ShownGroup> groups;
  for (const FleetGroup& group : run.fleet->groups) {
    if (group.machines.empty()) continue;
    groups.push_back({group, std::to_string(groups.size() + 1)});
    ShownGroup& shown = groups.back();
    if (group.state != FleetGroup::State::kMissing) {
      shown.checks = std::move(by_machine[group.machines.front().name]);
    }
    shown.standing = standing_of_group(shown);
  }
  return groups;
}

}  // namespace perfrig::harness
