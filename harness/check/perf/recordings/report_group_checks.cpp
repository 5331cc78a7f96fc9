// A group's events side by side in `report`, for the made-up profile.
#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/recordings/report_tables.h"

namespace perfrig::harness::conformance::recordings {
namespace {

// Two shares, two numbers of samples and two periods in each line.
Lines group_table(const Samples& all, int sorted_by = 0) {
  std::vector<Entry> entries = entries_of(all, {by_thread});
  std::ranges::sort(entries, std::greater(),
                    [&](const Entry& it) { return total_period(of_event(it.samples, sorted_by)); });
  return each(entries, [&](const Entry& it) {
    const Samples first = of_event(it.samples, 0);
    const Samples second = of_event(it.samples, 1);
    return fmt::format("{} {} {} {} {} {} {}",
                       share(total_period(first), total_period(of_event(all, 0))),
                       share(total_period(second), total_period(of_event(all, 1))), first.size(),
                       second.size(), total_period(first), total_period(second), it.key);
  });
}

// Each event's share of its own total in `whole`.
std::string group_shares(const Samples& part, const Samples& whole) {
  return share(total_period(of_event(part, 0)), total_period(of_event(whole, 0))) + " " +
         share(total_period(of_event(part, 1)), total_period(of_event(whole, 1)));
}

Lines group_rows(const Samples& shown, const Columns& columns, const Samples& whole) {
  return each(entries_of(shown, columns),
              [&](const Entry& it) { return group_shares(it.samples, whole) + " " + it.key; });
}

std::vector<Question> group_questions() {
  const Words by_threads = kCounted + Words{"--sort=pid"};
  return {
      {"report-group", "A group's events stand side by side, each with its own 100%",
       kTwoEvents | kGrouped, by_threads,
       [](const Samples& all) { return Answer{group_table(all)}; }},
      {"report-forced-group", "`--group` puts events side by side that were no group", kTwoEvents,
       by_threads + Words{"--group"}, [](const Samples& all) { return Answer{group_table(all)}; }},
      {"report-no-group", "`--no-group` gives a group's events a table each", kTwoEvents | kGrouped,
       kCounted + Words{"--sort=sym", "--no-group"},
       [](const Samples& all) { return Answer{table_of_each_event(all)}; }},
      {"report-group-sort", "`--group-sort-idx` orders the rows by that member",
       kTwoEvents | kGrouped, by_threads + Words{"--group-sort-idx=1"},
       [](const Samples& all) { return Answer{group_table(all, 1)}; }},
      {"report-group-totals",
       "A group's heading counts the samples of all its members",
       kTwoEvents | kGrouped,
       {"--percentage=relative", "--comms=worker1,tool"},
       [](const Samples& all) {
         const Samples kept = where(all, in_worker1_or_tool);
         return Answer{{fmt::format("# Samples: {} of events ...", kept.size()),
                        fmt::format("# Event count (approx.): {}", total_period(kept))},
                       kTotals};
       }},
      {"report-group-member-only",
       "A row that only a group's member has is shown",
       kTwoEvents | kGrouped,
       {"--sort=sym"},
       [](const Samples& all) {
         return Answer{group_rows(all, {by_symbol}, all), {}, true};
       }},
      {"report-group-relative",
       "Each member's relative shares are of what a filter keeps of its own",
       kTwoEvents | kGrouped,
       {"--sort=comm,dso", "--comms=worker1,tool", "--percentage=relative"},
       [](const Samples& all) {
         const Samples kept = where(all, in_worker1_or_tool);
         return Answer{group_rows(kept, {by_comm, by_dso}, kept), {}, true};
       }},
      {"report-group-hierarchy",
       "Each level of `--hierarchy` has each member's sum",
       kTwoEvents | kGrouped,
       {"--sort=comm,dso", "--hierarchy"},
       [](const Samples& all) {
         Answer answer{group_rows(all, {by_comm}, all), {}, true};
         for (const Entry& it : entries_of(all, {by_comm}))
           answer.lines = answer.lines + group_rows(it.samples, {by_dso}, all);
         return answer;
       }},
      {"report-leader-time",
       "A member's period is still its growth since the last sample under `--time`",
       kTwoEvents | kGrouped | kLeaderSampled,
       {"--sort=comm", "--time=40%-100%"},
       [](const Samples& all) {
         const Samples kept = slice(all, 40, 100);
         return Answer{group_rows(kept, {by_comm}, kept), {}, true};
       }},
      {"report-leader-sampling", "With `:S`, a member's period is its count's growth on that CPU",
       kTwoEvents | kGrouped | kLeaderSampled, by_threads,
       [](const Samples& all) { return Answer{group_table(all)}; }},
  };
}

}  // namespace

PerfChecks report_group_checks = checks_of({"report", "--stdio"}, {group_questions()});

}  // namespace perfrig::harness::conformance::recordings
