#include "harness/check/fleet/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "harness/check/fleet/layout.h"
#include "harness/check/framework/judgement.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Of two lists in any order.
std::vector<std::string> only_in(std::vector<std::string> these, std::vector<std::string> those) {
  std::ranges::sort(these);
  std::ranges::sort(those);
  std::vector<std::string> rest;
  std::ranges::set_difference(these, those, std::back_inserter(rest));
  return rest;
}

using Settings = std::map<std::string, std::string>;

// Calls visit(name, the reference's, the other's) for each that differs; an absent one is empty.
void each_changed(const Settings& reference, const Settings& other, const auto& visit) {
  std::map<std::string, std::pair<std::string, std::string>> both;
  for (const auto& [name, text] : reference) both[name].first = text;
  for (const auto& [name, text] : other) both[name].second = text;
  for (const auto& [name, texts] : both) {
    if (texts.first != texts.second) visit(name, texts.first, texts.second);
  }
}

// An old capture has no stepping.
bool is_same_but_for_stepping(const std::string& a, const std::string& b) {
  return a.starts_with(b + "-") || b.starts_with(a + "-");
}

void compare_platforms(const Platform& reference, const Platform& other, MachineComparison& found) {
  const auto compare = [&](const std::string& what, const std::string& theirs,
                           const std::string& ours) {
    if (theirs == ours) return;
    if (theirs.empty() || ours.empty()) {
      found.not_compared.push_back(what);
    } else {
      found.differences.push_back(fmt::format("{} is {}, not {}", what, ours, theirs));
    }
  };
  compare("CPU model", reference.model, other.model);
  if (is_same_but_for_stepping(reference.cpuid, other.cpuid)) {
    found.not_compared.emplace_back("stepping");
  } else if (found.differences.empty()) {
    compare("CPU id", reference.cpuid, other.cpuid);
  }
  compare("microcode", reference.microcode, other.microcode);
  compare("kernel", reference.kernel, other.kernel);
  // A dump's cpuinfo says that there is a hypervisor, and not which.
  const auto is_unnamed_beside = [](const Platform& one, const Platform& two) {
    return one.hypervisor == kUnnamedHypervisor && two.hypervisor != kUnnamedHypervisor &&
           two.hypervisor != kNoHypervisor;
  };
  if (is_unnamed_beside(reference, other) || is_unnamed_beside(other, reference)) {
    found.not_compared.emplace_back("hypervisor");
  } else {
    compare("hypervisor", reference.hypervisor, other.hypervisor);
  }
  if (reference.settings.empty() != other.settings.empty()) {
    found.not_compared.emplace_back("perf's settings");
  } else {
    each_changed(reference.settings, other.settings, compare);
  }
}

std::string or_absent(const std::string& text) { return text.empty() ? "absent" : text; }

std::string spelt_or_absent(const std::optional<std::string>& cpus) {
  return cpus == "" ? "empty" : cpus.value_or("absent");
}

// A server has dozens of like PMUs, so those that differ alike share a clause.
void compare_pmu_details(const MachineSummary& reference, const MachineSummary& other,
                         MachineComparison& found) {
  std::map<std::string_view, const PmuSummary*> theirs_by_name;
  for (const PmuSummary& pmu : reference.pmu_details) theirs_by_name[pmu.name] = &pmu;
  // By the words before and after the PMUs' names.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> clauses;
  for (const PmuSummary& ours : other.pmu_details) {
    const auto match = theirs_by_name.find(ours.name);
    if (match == theirs_by_name.end()) continue;
    const PmuSummary& theirs = *match->second;
    const auto say = [&](const std::string& what, const std::string& was, const std::string& is) {
      clauses[{what + " of ", fmt::format(" is {}, not {}", is, was)}].push_back(ours.name);
    };
    if (ours.cpus != theirs.cpus) {
      say("cpumask", spelt_or_absent(theirs.cpus), spelt_or_absent(ours.cpus));
    }
    const std::vector<std::string> lost = only_in(theirs.events, ours.events);
    const std::vector<std::string> added = only_in(ours.events, theirs.events);
    if (!lost.empty())
      clauses[{"events missing from ", ": " + first_few(lost)}].push_back(ours.name);
    if (!added.empty()) clauses[{"extra events on ", ": " + first_few(added)}].push_back(ours.name);
    if (lost.empty() && added.empty() && ours.encodings != theirs.encodings) {
      clauses[{"other formats or event encodings on ", ""}].push_back(ours.name);
    }
    each_changed(theirs.settings, ours.settings,
                 [&](const std::string& file, const std::string& was, const std::string& is) {
                   // Only root may read some switches, and older captures have none.
                   if (file.starts_with("caps/") || (!was.empty() && !is.empty())) {
                     say(file, or_absent(was), or_absent(is));
                   } else if (std::ranges::count(found.not_compared, file) == 0) {
                     found.not_compared.push_back(file);
                   }
                 });
  }
  for (const auto& [words, pmus] : clauses) {
    found.differences.push_back(words.first + first_few(pmus) + words.second);
  }
}

void compare_pmus(const MachineSummary& reference, const MachineSummary& other,
                  MachineComparison& found) {
  const auto name_pmus = [&](const char* lead, const std::vector<std::string>& names) {
    if (names.empty()) return;
    found.differences.push_back(
        fmt::format("{} PMU{} {}", lead, names.size() == 1 ? "" : "s", first_few(names)));
  };
  name_pmus("missing", only_in(reference.pmus, other.pmus));
  name_pmus("extra", only_in(other.pmus, reference.pmus));
  if (reference.pmus.empty() || other.pmus.empty()) return;
  // Older run files have only the names.
  if (reference.pmu_details.empty() != other.pmu_details.empty()) {
    found.not_compared.emplace_back("PMUs' cpumasks and events");
  }
  compare_pmu_details(reference, other, found);
}

}  // namespace

MachineComparison compare_machines(const MachineSummary& reference, const MachineSummary& other) {
  MachineComparison found;
  compare_platforms(reference.platform, other.platform, found);
  for (std::string& clause : layout_differences(Layout(reference), Layout(other))) {
    found.differences.push_back(std::move(clause));
  }
  compare_pmus(reference, other, found);
  return found;
}

std::string machine_fingerprint(const MachineSummary& machine) {
  std::string text = Layout(machine).fingerprint();
  const auto add = [&](std::string_view part) { text.append(part).push_back('\0'); };
  const auto add_settings = [&](const Settings& settings) {
    for (const auto& [name, value] : settings) add(fmt::format("{}={}", name, value));
  };
  add(join(machine.pmus, "/"));
  for (const auto& [name, cpus, events, encodings, settings] : machine.pmu_details) {
    add(join({name, cpus.value_or("absent"), encodings, join(events, ",")}, "/"));
    add_settings(settings);
  }
  const auto& [model, cpuid, microcode, kernel, hypervisor, settings] = machine.platform;
  for (const std::string& fact : {model, cpuid, microcode, kernel, hypervisor}) add(fact);
  add_settings(settings);
  return text;
}

}  // namespace perfrig::harness
