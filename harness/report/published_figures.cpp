// The figures that were published with perf's affinity and group read changes, beside ours.
#include <fmt/core.h>

#include "harness/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/results/run_file.h"

namespace perfrig::harness {
namespace {

struct PublishedCall {
  const char* name;
  // Those of ours that make it.
  std::vector<const char*> phases;
  // Before, then after.
  std::array<double, 2> calls;
  std::array<double, 2> microseconds_each;
};

// Andi Kleen, 2019: 94 CPUs and some 700 events, by strace -c.
const std::vector<PublishedCall>& published_calls() {
  static const std::vector<PublishedCall> calls{
      {"perf_event_open", {"open"}, {60046, 58069}, {67, 16}},
      {"ioctl", {"enable", "disable"}, {84812, 84796}, {22, 10}},
      {"read", {"read"}, {22082, 22082}, {4, 3}},
      {"close", {"close"}, {61483, 61485}, {50, 11}}};
  return calls;
}

// perf had group read before it had affinity.
SweepSide before_affinity(const SweepPlace& place) {
  return {place.key.group > 1 ? "grouped" : "naive"};
}

Cell before_and_after(const std::array<double, 2>& figures) {
  return {format_count(figures[0]) + " → " + format_count(figures[1])};
}

}  // namespace

void add_published_figures(const SweepView& view, Document& document) {
  const SweepPlace* place = nullptr;
  for (const Source on : {Source::kSim, Source::kGuest, Source::kHost}) {
    const SweepPlace* largest = view.largest(on);
    if (largest != nullptr && largest->has(before_affinity(*largest)) && largest->has({"affinity"}))
      place = largest;
  }
  if (place == nullptr) return;
  const bool timed = place->key.on != Source::kSim && !place->emulated;
  const bool has_ipis = view.value(*place, before_affinity(*place), "total", "ipis").has_value();

  Table table{
      .columns = {
          {"Call"}, {"Published calls", true}, {"Published µs a call", true}, {"Our calls", true}}};
  if (timed) table.columns.push_back({"Our µs a call", true});
  if (has_ipis) table.columns.push_back({"Our IPIs", true});
  for (const PublishedCall& call : published_calls()) {
    const auto ours = [&](const std::string& metric) {
      std::array<double, 2> sums{};
      for (const char* phase : call.phases) {
        sums[0] += view.value(*place, before_affinity(*place), phase, metric).value_or(0);
        sums[1] += view.value(*place, {"affinity"}, phase, metric).value_or(0);
      }
      return sums;
    };
    const std::array<double, 2> calls = ours(std::string("syscalls:") + call.name);
    // A run file that another program wrote or cut down may lack them.
    if (calls[0] == 0 || calls[1] == 0) return;
    const std::array<double, 2> time = ours("time_ns");
    std::vector<Cell> row{{call.name},
                          before_and_after(call.calls),
                          before_and_after(call.microseconds_each),
                          before_and_after(calls)};
    if (timed)
      row.push_back(before_and_after({time[0] / calls[0] / 1e3, time[1] / calls[1] / 1e3}));
    if (has_ipis) row.push_back(before_and_after(ours("ipis")));
    table.rows.push_back(std::move(row));
  }
  document.sections.push_back(
      {"Beside the published figures, before → after affinity",
       {table, Paragraph{fmt::format(
                             "Published: Andi Kleen, 2019, on 94 CPUs with some 700 events, by "
                             "strace -c. Ours: {}, {}. The number of calls barely moves; the gain "
                             "is in IPIs. Today's kernels open a disabled event without an IPI, so "
                             "the first row reproduces only with --open-enabled. For group read, "
                             "Jiri Olsa, 2017, published 1.88× fewer kernel cycles with groups of "
                             "two.",
                             name(place->key.on), place->label()),
                         Tone::kMuted}}});
}

}  // namespace perfrig::harness
