#include "harness/check/fleet/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "perfrig/support/error.h"

namespace perfrig::harness {

Layout::Layout(const MachineSummary& machine) : smt(machine.smt) {
  // Twice what a snapshot may name. A run file can have been edited.
  constexpr std::size_t kMostNamed = std::size_t{1} << 24;
  std::size_t named = 0;
  const auto parse = [&](const std::string& list) {
    CpuMap cpus = CpuMap::parse(list);
    named += cpus.size();
    if (named > kMostNamed) {
      throw InputError(fmt::format("its units name more than {} CPUs in all", kMostNamed));
    }
    return cpus;
  };
  online = parse(machine.online.value_or(fmt::format("0-{}", std::max(machine.cpus, 1) - 1)));
  if (machine.present) present = parse(*machine.present);
  if (machine.possible) possible = parse(*machine.possible);

  std::map<std::string, std::vector<Part>> by_kind;
  for (const MachineUnit& unit : machine.units) {
    CpuMap cpus = parse(unit.cpus);
    const bool labelled = !cpus.empty() && (unit.kind == "package" || unit.kind == "node" ||
                                            unit.kind == "core type");
    by_kind[unit.kind].push_back({std::move(cpus), labelled ? unit.label : "", unit.bytes});
  }
  for (auto& [kind, parts] : by_kind) std::ranges::sort(parts);
  const auto take = [&](const char* kind, const char* noun, std::optional<int> count) {
    Level level{.noun = noun, .parts = std::move(by_kind[kind])};
    if (count) level.count = static_cast<std::size_t>(std::max(*count, 0));
    by_kind.erase(kind);
    return level;
  };
  cores = take("core", "core", machine.cores);
  nodes = take("node", "NUMA node", machine.nodes);
  others = {take("package", "package", machine.packages), take("die", "die", machine.dies),
            take("cluster", "cluster", machine.clusters),
            take("core type", "core type", machine.core_types)};
  // A machine of one type may or may not list it, as it has a core PMU or not.
  if (machine.core_types.value_or(1) == 1) others.back() = {.noun = "core type", .count = 1};
  for (auto& [kind, parts] : by_kind) {
    Level& level = caches[kind];
    level.noun = kind + " cache";
    level.count = parts.size();
    level.parts = std::move(parts);
  }
}

std::string Layout::fingerprint() const {
  std::string text =
      fmt::format("{};{};{};{}", online.to_string(), present ? present->to_string() : "?",
                  possible ? possible->to_string() : "?", smt ? int{*smt} : -1);
  const auto add = [&](const Level& level) {
    text += fmt::format("\n{} {}:", level.noun, level.count ? std::to_string(*level.count) : "?");
    for (const auto& [cpus, label, bytes] : level.parts) {
      text += fmt::format("{}{{{}}}{};", label, cpus.to_string(), bytes.value_or(0));
    }
  };
  add(cores);
  add(nodes);
  for (const Level& level : others) add(level);
  for (const auto& [name, level] : caches) add(level);
  return text;
}

}  // namespace perfrig::harness
