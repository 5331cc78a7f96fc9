#include "harness/compare/report/contrast.h"

#include <fmt/format.h>

#include "harness/compare/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"

namespace perfrig::harness {

std::optional<std::array<double, 2>> Contrast::both(Phase phase, const Quantity& metric) const {
  const std::optional<double> was = rows.value(scenario.key(before, phase, metric));
  const std::optional<double> is = rows.value(scenario.key(after, phase, metric));
  return was && is ? std::optional(std::array{*was, *is}) : std::nullopt;
}

const Verdict* Contrast::time(Phase phase) const {
  return rows.verdict(scenario.key(after, phase, Quantity::kTime), before.subject);
}

Table Contrast::by_phase() const {
  const char* ipis = scenario.on == Place::kSim ? "Predicted IPIs" : "IPIs";
  Table table{.columns = {{"Phase"},
                          {ipis, true, "n/a"},
                          {"Moves", true, "n/a"},
                          {"Syscalls", true, "n/a"},
                          {"Time", true, "not timed"},
                          {"Ratio", true, "not compared"},
                          {"Verdict", false, "not judged"}}};
  for (const Phase phase : kPhasesAndStartUp) {
    if (phase == Phase::kStartUp && !both(phase, Quantity::kSyscalls)) continue;
    std::vector<Cell>& row = table.rows.emplace_back(std::vector<Cell>{{in_words(phase)}});
    for (const Quantity metric :
         {Quantity::kIpis, Quantity::kMoves, Quantity::kSyscalls, Quantity::kTime}) {
      // One screen has room for only one of the two.
      const bool left_out =
          metric == (time(Phase::kTotal) != nullptr ? Quantity::kSyscalls : Quantity::kTime);
      const auto figures = left_out ? std::nullopt : both(phase, metric);
      row.push_back({figures ? format_value(metric, (*figures)[0]) + " → " +
                                   format_value(metric, (*figures)[1])
                             : ""});
    }
    if (const Verdict* verdict = time(phase)) {
      row.insert(row.end(), {{format_estimate(*verdict)}, outcome_cell(verdict->outcome)});
    }
    row.resize(table.columns.size());
  }
  drop_empty_columns(table);
  return table;
}

std::string lead_for(const Scenario& scenario) {
  return fmt::format("{} ({})", capitalised(in_words(scenario.on)), label(scenario));
}

std::string speed_in_words(const Verdict& verdict) {
  if (verdict.outcome == Outcome::kUnchanged) return "takes as long";
  if (verdict.outcome == Outcome::kInconclusive || !verdict.ratio) return "is inconclusive";
  return verdict.outcome == Outcome::kRegressed
             ? "takes " + format_ratio(*verdict.ratio) + " as long"
             : "is " + format_ratio(1 / *verdict.ratio) + " as fast";
}

}  // namespace perfrig::harness
