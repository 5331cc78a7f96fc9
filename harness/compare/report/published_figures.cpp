// The figures that were published with perf's affinity and group read changes, beside ours.
#include <fmt/format.h>

#include "harness/compare/report/sweep_parts.h"
#include "harness/report/text_format.h"

namespace perfrig::harness {
namespace {

struct PublishedCall {
  const char* name;
  // Those of ours that make it.
  std::vector<Phase> phases;
  // Before, then after.
  std::array<double, 2> calls;
  std::array<double, 2> microseconds_each;
};

// Andi Kleen, 2019: 94 CPUs and some 700 events, by strace -c.
const std::vector<PublishedCall>& published_calls() {
  static const std::vector<PublishedCall> calls{
      {"perf_event_open", {Phase::kOpen}, {60046, 58069}, {67, 16}},
      {"ioctl", {Phase::kEnable, Phase::kDisable}, {84812, 84796}, {22, 10}},
      {"read", {Phase::kRead}, {22082, 22082}, {4, 3}},
      {"close", {Phase::kClose}, {61483, 61485}, {50, 11}}};
  return calls;
}

// perf had group read before it had affinity.
Side before_affinity(const Scenario& scenario) { return {scenario.group > 1 ? "grouped" : kNaive}; }

Cell before_and_after(const std::array<double, 2>& figures) {
  return {format_count(figures[0]) + " → " + format_count(figures[1])};
}

}  // namespace

void add_published_figures(const RowIndex& rows, Document& document) {
  const Scenario* shown = nullptr;
  for (const Place on : {Place::kSim, Place::kGuest, Place::kHost}) {
    const Scenario* largest = largest_scenario(rows, on);
    if (largest != nullptr && largest->has(before_affinity(*largest)) && largest->has({"affinity"}))
      shown = largest;
  }
  if (shown == nullptr) return;
  const bool timed = shown->on != Place::kSim && !shown->variant.emulated;

  Table table{.columns = {{"Call"},
                          {"Published calls", true},
                          {"Published µs a call", true},
                          {"Our calls", true},
                          {"Our µs a call", true},
                          {"Our IPIs", true}}};
  const bool has_ipis =
      rows.find(shown->key({"affinity"}, Phase::kTotal, Quantity::kIpis)) != nullptr;
  for (const PublishedCall& call : published_calls()) {
    const auto ours = [&](const Quantity& metric) {
      std::array<double, 2> sums{};
      for (const Phase phase : call.phases) {
        sums[0] += rows.value(shown->key(before_affinity(*shown), phase, metric)).value_or(0);
        sums[1] += rows.value(shown->key({"affinity"}, phase, metric)).value_or(0);
      }
      return sums;
    };
    const std::array<double, 2> calls = ours({Quantity::kCall, call.name});
    // A run file that another program wrote or cut down may lack them.
    if (calls[0] == 0 || calls[1] == 0) return;
    const std::array<double, 2> time = ours(Quantity::kTime);
    table.rows.push_back(
        {{call.name},
         before_and_after(call.calls),
         before_and_after(call.microseconds_each),
         before_and_after(calls),
         timed ? before_and_after({time[0] / calls[0] / 1e3, time[1] / calls[1] / 1e3}) : Cell{},
         has_ipis ? before_and_after(ours(Quantity::kIpis)) : Cell{}});
  }
  drop_empty_columns(table);
  document.sections.push_back(
      {"Beside the published figures, before → after affinity",
       {table, Paragraph{fmt::format(
                             "Published: Andi Kleen, 2019, on 94 CPUs with some 700 events, by "
                             "strace -c. Ours: {}. The number of calls barely moves; the gain "
                             "is in IPIs. Today's kernels open a disabled event without an IPI, so "
                             "the first row reproduces only with --open-enabled. For group read, "
                             "Jiri Olsa, 2017, published 1.88× fewer kernel cycles with groups of "
                             "two.",
                             placed_label(*shown)),
                         Tone::kMuted}}});
}

}  // namespace perfrig::harness
