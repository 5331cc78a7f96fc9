#include "harness/check/perf/recordings/report_tables.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfrig::harness::conformance::recordings {

bool in_worker1_or_tool(const Sample& it) { return it.is_named("worker1") || it.is_named("tool"); }

Lines counted(const Samples& all, const Columns& columns) {
  return each(entries_of(all, columns), [&](const Entry& it) {
    return fmt::format("{} {} {} {}", share(it.period(), total_period(all)), it.samples.size(),
                       it.period(), it.key);
  });
}

Lines table_of_each_event(const Samples& all) {
  return counted(of_event(all, 0), {by_symbol}) + counted(of_event(all, 1), {by_symbol});
}

Lines totals(const Samples& samples) {
  return {fmt::format("# Samples: {} of event* '{}'", samples.size(),
                      kProfileEvents[samples.front().event].name),
          fmt::format("# Event count (approx.): {}", total_period(samples))};
}

Samples slice(const Samples& all, std::uint64_t from, std::uint64_t to) {
  const std::uint64_t first = all.front().record.time;
  const std::uint64_t length = all.back().record.time - first;
  return between(all, first + length * from / 100, first + length * to / 100);
}

Samples with_parallelism() {
  int running = 1;
  const Samples all = changed(records_of(kSwitches), [&](Sample& it) {
    if (it.kind == kReturns) ++running;
    if (it.kind == kLeaves || it.kind == kExits) --running;
    it.number = std::max(running, 1);
  });
  return where(all, [](const Sample& it) { return it.kind == kSamples; });
}

}  // namespace perfrig::harness::conformance::recordings
