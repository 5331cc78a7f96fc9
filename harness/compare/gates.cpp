#include "harness/compare/gates.h"

#include <fmt/format.h>
#include <seccomp.h>

#include <algorithm>
#include <map>

#include "harness/results/names.h"
#include "harness/results/row_index.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// The first hides the system call of that name, which is then "syscalls:time".
constexpr auto kGateWords = std::to_array<std::pair<std::string_view, Quantity::Kind>>({
    {"time", Quantity::kTime},
    {"cpu", Quantity::kCpuTime},
    {"syscalls", Quantity::kSyscalls},
    {"ipis", Quantity::kIpis},
    {"away", Quantity::kRemoteOperations},
});

Quantity gate_named(const std::string& given) {
  const std::string word = to_lower(std::string(trim(given)));
  for (const auto& [known, kind] : kGateWords) {
    if (word == known) return kind;
  }
  const std::string prefix = name(Quantity(Quantity::kCall));
  const std::string call = word.substr(word.starts_with(prefix) ? prefix.size() : 0);
  if (::seccomp_syscall_resolve_name(call.c_str()) == __NR_SCMP_ERROR) {
    throw InputError(fmt::format(
        "--gate {}: give time, cpu, syscalls, ipis, away, or a system call such as syscalls:read",
        given));
  }
  return {Quantity::kCall, call};
}

bool is_under(const Key& key, const Quantity& gate) {
  // A phase may be too short to time, and one may gain what another loses.
  if (gate == Quantity::kTime) return key.metric == gate && key.phase == Phase::kTotal;
  return key.metric == gate || (gate == Quantity::kIpis && key.metric == Quantity::kCrossCalls) ||
         (gate == Quantity::kSyscalls && key.metric == Quantity::kGrowingSyscalls);
}

bool a_control_failed(const RowIndex& rows, const Key& key) {
  return std::ranges::any_of(rows.verdicts_beside(key), [&](const Verdict* it) {
    return it->key.variant.control && it->key.phase == key.phase && control_failed(*it);
  });
}

// For a gate on which `later` has no verdict in this scenario.
std::optional<Verdict> verdict_in_default(const RowIndex& rows, const Scenario& scenario,
                                          const Side& first, const Side& later,
                                          const Quantity& gate) {
  Verdict verdict{.key = scenario.key(later, Phase::kTotal, gate),
                  .against = first.subject,
                  .gate = true,
                  .detail = "it could not be measured"};
  const auto has_row = [&](const Side& side, const Quantity& metric) {
    return rows.value(scenario.key(side, Phase::kTotal, metric)) ||
           rows.value(scenario.key(side, Phase::kStartUp, metric));
  };
  const bool calls_counted =
      has_row(first, Quantity::kSyscalls) && has_row(later, Quantity::kSyscalls);
  if (gate.kind == Quantity::kCall && calls_counted) {
    if (!has_row(first, gate) && !has_row(later, gate)) return std::nullopt;
    verdict.outcome = Outcome::kUnchanged;
    verdict.detail = "none more that grow with CPUs or events";
  } else if (gate == Quantity::kTime) {
    if (scenario.on == Place::kSim || scenario.variant.emulated) return std::nullopt;
    if (has_row(first, gate) && has_row(later, gate)) verdict.detail = "one round shows nothing";
  } else if (gate == Quantity::kCpuTime || gate == Quantity::kRemoteOperations) {
    return std::nullopt;
  }
  return verdict;
}

std::string why_no_verdict(const RowIndex& rows, const Quantity& gate) {
  const auto has_two_builds = [](const Scenario& it) { return builds_in(it).size() > 1; };
  if (std::ranges::none_of(rows.scenarios(), has_two_builds)) {
    return "it holds each later --perf against the first, and no two were measured";
  }
  if (gate == Quantity::kTime)
    return "the simulator has no times, and an emulator's are not judged";
  if (gate.kind != Quantity::kCall) return "it is for --before and --after";
  return "no build was seen to make that call; the simulator sees only those on events, affinity "
         "and its own files";
}

}  // namespace

std::set<Quantity> parse_gates(const std::vector<std::string>& words) {
  std::set<Quantity> gates;
  for (const std::string& word : words) gates.insert(gate_named(word));
  return gates;
}

std::string gate_word(const Quantity& gate) {
  for (const auto& [word, kind] : kGateWords) {
    if (gate == kind) return std::string(word);
  }
  return name(gate);
}

Results with_build_gates(Results results, const std::set<Quantity>& gates,
                         const Thresholds& of_time) {
  const RowIndex rows(results);
  for (Verdict& verdict : results.verdicts) {
    const auto names_it = [&](const Quantity& gate) { return is_under(verdict.key, gate); };
    if (!is_between_builds(verdict) || std::ranges::none_of(gates, names_it)) continue;
    verdict.gate = true;
    if (verdict.key.metric.is_time() && !a_control_failed(rows, verdict.key))
      verdict.outcome = judge(verdict.interval, of_time);
  }
  Results more;
  for (const Quantity& gate : gates) {
    bool judged = false;
    for (const Scenario& scenario : rows.scenarios()) {
      const std::vector<Side> builds = builds_in(scenario);
      for (std::size_t later = 1; later < builds.size(); ++later) {
        const auto judges_it = [&](const Verdict* it) {
          return it->gate && it->key.subject == builds[later].subject && is_under(it->key, gate);
        };
        if (std::ranges::any_of(rows.verdicts_beside(scenario.key({})), judges_it)) {
          judged = true;
        } else if (auto verdict =
                       verdict_in_default(rows, scenario, builds[0], builds[later], gate)) {
          more.verdicts.push_back(std::move(*verdict));
          judged = true;
        }
      }
    }
    if (judged) continue;
    more.unfinished.push_back(
        {Unfinished::Cause::kUnavailable,
         fmt::format("--gate {} has no verdict: {}", gate_word(gate), why_no_verdict(rows, gate))});
  }
  return results += std::move(more);
}

}  // namespace perfrig::harness
