// What a report says about a machine's topology.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/check/machine/machine_boxes.h"
#include "harness/check/section.h"
#include "harness/report/text_format.h"
#include "perfrig/cpumap/cpu_map.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using MachineKind = std::vector<const MachineUnit*>;

MachineKind units_of_kind(const MachineSummary& machine, std::string_view kind) {
  MachineKind units;
  for (const MachineUnit& unit : machine.units) {
    if (unit.kind == kind) units.push_back(&unit);
  }
  return units;
}

Cell cell_if_known(const std::optional<std::string>& text) {
  return text ? Cell{*text} : Cell{"unknown", Tone::kMuted};
}

Cell count_if_known(std::optional<int> count) {
  return cell_if_known(count ? std::optional(std::to_string(*count)) : std::nullopt);
}

Cell truth_if_known(std::optional<bool> truth) {
  return cell_if_known(truth ? std::optional(*truth ? "true" : "false") : std::nullopt);
}

// As many as fit on a line.
std::string sample_of_units(const MachineKind& units, bool labelled) {
  constexpr std::size_t kWidth = 56;
  std::string text;
  for (const MachineUnit* unit : units) {
    const std::string cpus = "{" + unit->cpus + "}";
    const std::string item = labelled ? unit->label + " " + cpus : cpus;
    if (!text.empty() && text.size() + item.size() > kWidth) return text + " …";
    text += (text.empty() ? "" : " ") + item;
  }
  return text;
}

void add_cache_rows(const MachineSummary& machine, Table& table) {
  std::map<std::pair<std::string, std::optional<std::uint64_t>>, MachineKind> alike;
  for (const MachineUnit& unit : machine.units) {
    if (unit.kind.starts_with('L')) alike[{unit.kind, unit.bytes}].push_back(&unit);
  }
  for (const auto& [shared, caches] : alike) {
    const auto& [kind, size] = shared;
    table.rows.push_back({{kind + ", " + (size ? format_cache_size(*size) : "size unknown")},
                          {std::to_string(caches.size())},
                          {sample_of_units(caches, false)}});
  }
}

Table topology_table(const MachineSummary& machine) {
  Table table{.columns = {{"What"}, {"Value", true}, {"CPUs", false, "not listed"}}};
  const auto add_units = [&](const char* title, std::optional<int> count, const char* kind) {
    table.rows.push_back(
        {{title}, count_if_known(count), {sample_of_units(units_of_kind(machine, kind), true)}});
  };
  const auto add_list = [&](const char* title, const std::optional<std::string>& list) {
    const Cell count = list ? Cell{std::to_string(CpuMap::parse(*list).size())} : cell_if_known({});
    table.rows.push_back({{title}, count, {list.value_or("")}});
  };
  table.rows.push_back(
      {{"online CPUs"}, count_if_known(machine.cpus), {machine.online.value_or("")}});
  add_list("present CPUs", machine.present);
  add_list("possible CPUs", machine.possible);
  add_units("packages", machine.packages, "package");
  add_units("dies", machine.dies, "die");
  add_units("NUMA nodes", machine.nodes, "node");
  add_units("clusters", machine.clusters, "cluster");
  add_units("cores", machine.cores, "core");
  add_units("core types", machine.core_types, "core type");
  table.rows.push_back({{"caches"}, count_if_known(machine.caches), {machine.online.value_or("")}});
  add_cache_rows(machine, table);
  table.rows.push_back({{"smt_on"}, truth_if_known(machine.smt), {machine.online.value_or("")}});
  const std::string& options = machine.core_wide_for;
  table.rows.push_back({{"core_wide"},
                        truth_if_known(machine.core_wide),
                        {options.starts_with("-a") ? "with " + options : "without -a"}});
  return table;
}

Table unit_table(const MachineSummary& machine) {
  Table table{.columns = {{"kind"}, {"label"}, {"cpus", false, "none"}, {"bytes", true, "n/a"}}};
  for (const auto& [kind, label, cpus, bytes] : machine.units) {
    table.rows.push_back({{kind}, {label}, {cpus}, {bytes ? std::to_string(*bytes) : ""}});
  }
  return table;
}

std::string topology_in_brief(const MachineSummary& machine) {
  std::vector<std::string> parts;
  const auto add = [&](std::optional<int> count, const char* noun) {
    if (count) parts.push_back(count_of(static_cast<std::size_t>(std::max(*count, 0)), noun));
  };
  add(machine.cpus, "online CPU");
  add(machine.cores, "core");
  if (machine.dies != machine.packages) add(machine.dies, "die");
  add(machine.packages, "package");
  add(machine.nodes, "NUMA node");
  add(machine.caches, "cache");
  return join(parts, ", ") + (!machine.smt ? "." : *machine.smt ? "; SMT is on." : "; SMT is off.");
}

}  // namespace

void describe_machine(const Run& run, Document& document) {
  if (!run.machine) return;
  const MachineSummary& machine = *run.machine;
  document.findings.push_back({topology_in_brief(machine)});
  // Beside checks or figures, the topology is only background.
  const bool background = !run.checks.empty() || !run.measurements.empty() || !run.metrics.empty();
  if (!background) document.is_listing = true;
  Section section{.title = "Topology", .blocks = {topology_table(machine)}, .detail = background};
  if (!machine.pmus.empty())
    section.blocks.emplace_back(Paragraph{"PMUs: " + join(machine.pmus, ", ")});
  if (std::optional<std::string> markup = draw_machine(machine)) {
    section.blocks.insert(section.blocks.begin(),
                          Figure{"What the CPUs share", *std::move(markup)});
  }
  document.sections.push_back(std::move(section));
  if (machine.units.empty()) return;
  document.sections.push_back(
      {.title = "Every unit", .blocks = {unit_table(machine)}, .detail = true});
  if (!background) document.data = unit_table(machine);
}

}  // namespace perfrig::harness
