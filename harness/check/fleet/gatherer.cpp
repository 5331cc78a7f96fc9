#include "harness/check/fleet/gatherer.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/check/fleet/differences.h"
#include "harness/check/framework/judgement.h"
#include "harness/results/context.h"
#include "harness/results/exit_status.h"
#include "harness/results/names.h"
#include "harness/results/steps.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// So that the run file stays small enough to be read back.
constexpr std::size_t kMostAttachedBytes = std::size_t{4} << 20;

std::string kind_in_a_line(const MachineSummary& machine) {
  const Context context = context_of(machine);
  return context.machine_key + (context.kernel.empty() ? "" : ", Linux " + context.kernel);
}

// Without the details, which have figures that differ from run to run.
std::string outcomes_of(const Results& results, const std::vector<Capability>& capabilities) {
  std::vector<std::string> outcomes;
  outcomes.reserve(results.checks.size() + results.unfinished.size());
  for (const Check& check : results.checks) {
    outcomes.push_back(fmt::format("{} {} {}", check.name, name(check.result), check.known));
  }
  for (const Unfinished& part : results.unfinished) outcomes.push_back(name(part.cause));
  for (const Capability& capability : capabilities) {
    outcomes.push_back(name(capability.kind) + " " + name(capability.state));
    for (const PmuCounters& pmu : capability.pmus) {
      outcomes.push_back(fmt::format("{} has {}", pmu.pmu, pmu.counters));
    }
  }
  std::ranges::sort(outcomes);
  return join(outcomes, "\n");
}

}  // namespace

void FleetGatherer::join_group(FleetMember member, Group group, const std::string& outcomes) {
  const auto [place, fresh] =
      group_by_traits_.try_emplace({group.shown.state, group.kind, outcomes}, groups_.size());
  if (fresh) groups_.push_back(std::move(group));
  groups_[place->second].shown.machines.push_back(std::move(member));
}

void FleetGatherer::add(FleetMember member, Results results) {
  Group group{.status = exit_status(results),
              .warns = std::ranges::count(results.checks, Result::kWarn, &Check::result) != 0};
  if (results.machine) {
    group.shown.capabilities = std::move(results.machine->capabilities);
    std::string fingerprint;
    try {
      fingerprint = machine_fingerprint(*results.machine);
    } catch (const InputError& error) {
      const Unfinished why = unfinished_by(InputError(member.file + ": " + error.what()));
      return add_unreadable(std::move(member), why);
    }
    const auto [place, fresh] =
        kind_by_fingerprint_.try_emplace(std::move(fingerprint), kinds_.size());
    if (fresh) kinds_.push_back({*std::move(results.machine), member.name});
    group.kind = place->second;
    Kind& kind = kinds_[place->second];
    ++kind.machines;
    kind.fails = kind.fails || group.status != kExitOk;
  }
  // Another machine's passes must not stand for this one's.
  if (group.status == kExitSkipped && results.unfinished.empty()) {
    results.unfinished = {{Unfinished::Cause::kUnavailable, "its checks reached no verdict"}};
  }
  const std::string outcomes = outcomes_of(results, group.shown.capabilities);
  for (Unfinished& part : results.unfinished) {
    group.shown.state = FleetGroup::State::kUnfinished;
    member.problem += (member.problem.empty() ? "" : "; ") + part.detail;
    part.detail.insert(0, member.name + ": ");
    results_.unfinished.push_back(std::move(part));
  }
  for (Check& check : results.checks) {
    check.subject = member.name;
    results_.checks.push_back(std::move(check));
  }
  for (Attachment& attachment : results.attachments) {
    attached_bytes_ += attachment.text.size();
    if (attached_bytes_ > kMostAttachedBytes) {
      results.notes.emplace_back(
          "Its full lists of faults are left out; verify it alone for them.");
      break;
    }
    attachment.title.insert(0, member.name + ": ");
    results_.attachments.push_back(std::move(attachment));
  }
  for (const std::string& note : results.notes) notes_[note].push_back(member.name);
  ++answered_;
  join_group(std::move(member), std::move(group), outcomes);
}

void FleetGatherer::add_unreadable(FleetMember member, Unfinished why) {
  member.problem = why.detail;
  const int status = exit_status(why);
  results_.unfinished.push_back(std::move(why));
  join_group(std::move(member),
             {.shown = {.state = FleetGroup::State::kUnreadable}, .status = status}, "");
}

void FleetGatherer::add_missing(FleetMember member) {
  member.problem = "it was expected, and gave no run file of `machine verify`";
  results_.checks.push_back({.name = kAnsweredCheck,
                             .subject = member.name,
                             .result = Result::kFail,
                             .detail = "missing: " + member.problem});
  join_group(std::move(member),
             {.shown = {.state = FleetGroup::State::kMissing}, .status = kExitFailed}, "");
}

void FleetGatherer::compare_groups(const MachineSummary& reference) {
  for (Group& group : groups_) {
    if (!group.kind) continue;
    const MachineSummary& machine = kinds_[*group.kind].summary;
    MachineComparison found = compare_machines(reference, machine);
    group.shown.description = kind_in_a_line(machine);
    group.shown.differences = std::move(found.differences);
    group.shown.not_compared = std::move(found.not_compared);
  }
}

Results FleetGatherer::finish() && {
  if (kinds_.empty()) return std::move(*this).sorted({});
  const auto rank = [](const Kind& kind) { return std::pair(kind.machines, !kind.fails); };
  const Kind& usual = *std::ranges::max_element(kinds_, {}, rank);
  compare_groups(usual.summary);

  // In a fleet of several models, all that sets two models apart would bury what is odd in one.
  std::map<std::string, const Kind*> usual_of_model;
  for (const Kind& kind : kinds_) {
    const Kind*& best = usual_of_model[kind.summary.platform.model];
    if (best == nullptr || rank(kind) > rank(*best)) best = &kind;
  }
  const std::string& usual_model = usual.summary.platform.model;
  for (Group& group : groups_) {
    if (!group.kind) continue;
    const Kind& kind = kinds_[*group.kind];
    const std::string& model = kind.summary.platform.model;
    const Kind& peer = *usual_of_model[model];
    if (model.empty() || usual_model.empty() || model == usual_model || &peer == &kind) continue;
    std::vector<std::string>& clauses = group.shown.differences;
    clauses.resize(1);
    for (const std::string& clause : compare_machines(peer.summary, kind.summary).differences) {
      clauses.push_back(fmt::format("unlike {}, {}", peer.first, clause));
    }
  }
  return std::move(*this).sorted({.reference = usual.first});
}

Results FleetGatherer::finish(const std::string& name, const MachineSummary& reference) && {
  compare_groups(reference);
  return std::move(*this).sorted({.reference = name, .reference_given = true});
}

Results FleetGatherer::sorted(Fleet fleet) && {
  std::ranges::stable_sort(groups_, {}, [](const Group& group) {
    const FleetGroup& shown = group.shown;
    return std::tuple(-severity(group.status), shown.differences.empty(), !group.warns,
                      shown.machines.size());
  });
  fleet.groups.reserve(groups_.size());
  for (Group& group : groups_) fleet.groups.push_back(std::move(group.shown));
  results_.fleet = std::move(fleet);
  for (const auto& [note, machines] : notes_) {
    results_.notes.push_back(machines.size() == answered_ ? note
                                                          : first_few(machines) + ": " + note);
  }
  return std::move(results_);
}

}  // namespace perfrig::harness
