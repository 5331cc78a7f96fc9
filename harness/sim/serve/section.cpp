#include "harness/sim/serve/section.h"

#include <fmt/format.h>

#include "harness/report/text_format.h"
#include "harness/results/names.h"
#include "harness/sim/serve/simulate.h"

namespace perfrig::harness {

void describe_simulation(const Run& run, Document& document) {
  std::map<Phase, std::map<Quantity, double>> figures;
  std::map<Phase, std::vector<std::string>> calls;
  int cpus = 0;
  for (const auto& [key, value, samples] : run.measurements) {
    if (key.subject != kSimulatedSubject || key.on != Place::kSim) continue;
    cpus = key.cpus;
    figures[key.phase][key.metric] = value;
    if (key.metric.kind == Quantity::kCall) {
      calls[key.phase].push_back(format_count(value) + " " + key.metric.name);
    }
  }
  if (figures.empty()) return;

  const auto figure = [&](Phase phase, Quantity::Kind kind) {
    return format_count(figures[phase][kind]);
  };
  document.findings.push_back({fmt::format(
      "On {}, the command's counting took: syscalls {}, predicted IPIs {}, moves {}.",
      count_of(static_cast<std::size_t>(cpus), "simulated CPU"),
      figure(Phase::kTotal, Quantity::kSyscalls), figure(Phase::kTotal, Quantity::kIpis),
      figure(Phase::kTotal, Quantity::kMoves))});
  Table table{{{"Phase"}, {"Syscalls", true}, {"Predicted IPIs", true}, {"Moves", true}}};
  Table by_name{{{"Phase"}, {"Calls"}}};
  for (const auto& [phase, unused] : figures) {
    table.rows.push_back({{name(phase)},
                          {figure(phase, Quantity::kSyscalls)},
                          {figure(phase, Quantity::kIpis)},
                          {figure(phase, Quantity::kMoves)}});
    if (calls.contains(phase)) by_name.rows.push_back({{name(phase)}, {listed(calls[phase])}});
  }
  if (document.summary.rows.empty()) document.summary = table;
  document.sections.push_back({"In the simulator", {std::move(table), std::move(by_name)}});
}

}  // namespace perfrig::harness
