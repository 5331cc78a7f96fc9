// The samples and rows that the filters of `report` keep, for the made-up profile.
#include <algorithm>

#include "harness/check/perf/recordings/report_tables.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness::conformance::recordings {
namespace {

bool in_library(const Sample& it) { return by_dso(it).starts_with("lib"); }

bool in_hash_or_parse(const Sample& it) {
  return it.leaf().name() == "hash" || it.leaf().name() == "parse";
}

std::vector<Question> filter_questions() {
  return {
      {"report-comms",
       "`--comms` keeps those commands, with their shares of the whole",
       0,
       {"--comms=worker1,tool"},
       [](const Samples& all) {
         return Answer{table(where(all, in_worker1_or_tool), kUsualColumns, all)};
       }},
      {"report-comms-unsorted",
       "`--comms` keeps the same samples if the rows are not by command",
       0,
       {"--sort=sym", "--comms=worker1,tool"},
       [](const Samples& all) {
         return Answer{table(where(all, in_worker1_or_tool), {by_symbol}, all)};
       }},
      {"report-dsos",
       "`--dsos` keeps those libraries, with their shares of the whole",
       0,
       {"--dsos=libwork.so,libnew.so"},
       [](const Samples& all) {
         return Answer{table(where(all, in_library), kUsualColumns, all)};
       }},
      {"report-one-dso",
       "`--dsos` with one library leaves its column out",
       0,
       {"--dsos=app"},
       [](const Samples& all) {
         return Answer{table(where(all, [](const Sample& it) { return by_dso(it) == "app"; }),
                             {by_comm, by_symbol}, all)};
       }},
      {"report-symbols",
       "`--symbols` keeps the functions of just those names, here from a file",
       0,
       {"--symbols=file://names"},
       [](const Samples& all) {
         return Answer{table(where(all, in_hash_or_parse), kUsualColumns, all)};
       },
       {{"names", "parse\nhash\n"}}},
      {"report-symbol-filter",
       "`--symbol-filter` keeps the functions whose names hold the text",
       0,
       {"--symbol-filter=ar"},
       [](const Samples& all) {
         return Answer{
             table(where(all, [](const Sample& it) { return contains(it.leaf().name(), "ar"); }),
                   kUsualColumns, all)};
       }},
      {"report-pid",
       "`--pid` keeps every thread of those processes",
       0,
       {"--sort=pid", "--pid=100,300"},
       [](const Samples& all) {
         return Answer{
             table(where(all, [](const Sample& it) { return it.pid != 200; }), {by_thread}, all)};
       }},
      {"report-tid",
       "`--tid` keeps those threads alone",
       0,
       {"--sort=pid", "--tid=100,1010"},
       [](const Samples& all) {
         return Answer{
             table(where(all, [](const Sample& it) { return it.tid == 100 || it.tid == 1010; }),
                   {by_thread}, all)};
       }},
      {"report-cpu",
       "`--cpu` keeps the samples of a list of CPUs",
       0,
       {"--cpu=1-2,11"},
       [](const Samples& all) {
         return Answer{table(where(all, [](auto& it) { return it.cpu == 2 || it.cpu == 11; }))};
       }},
      {"report-socket-filter",
       "`--socket-filter` keeps the samples of that socket",
       0,
       {"--sort=comm,cpu", "--socket-filter=0"},
       [](const Samples& all) {
         return Answer{table(where(all, [](const Sample& it) { return it.cpu < kCpusInSocket; }),
                             {by_comm, by_cpu}, all)};
       }},
      {"report-parallelism",
       "`--parallelism` keeps the samples at which that many threads ran",
       kSwitches,
       {"--fields=overhead,comm", "--sort=comm", "--parallelism=1,3"},
       [](const Samples&) {
         const Samples all = with_parallelism();
         return Answer{table(where(all, [](auto& it) { return it.number == 1 || it.number == 3; }),
                             {by_comm}, all),
                       {},
                       true};
       }},
      {"report-relative-events",
       "Each event's relative shares have their own base",
       kTwoEvents,
       {"--comms=worker1,tool", "--percentage=relative"},
       [](const Samples& all) {
         const Samples kept = where(all, in_worker1_or_tool);
         return Answer{table(of_event(kept, 0)) + table(of_event(kept, 1))};
       }},
      {"report-hide-unresolved",
       "`--hide-unresolved` leaves out the samples that have no symbol",
       0,
       {"--hide-unresolved"},
       [](const Samples& all) {
         return Answer{table(where(all, [](auto& it) { return !it.leaf().name().empty(); }))};
       }},
      {"report-relative",
       "With `--percentage relative`, the rows that are kept add up to 100%",
       0,
       {"--dsos=libwork.so,libnew.so", "--percentage=relative"},
       [](const Samples& all) { return Answer{table(where(all, in_library))}; }},
      {"report-absolute",
       "`--percentage absolute` overrides the configuration's `relative`",
       0,
       {"--comms=worker1,tool", "--percentage=absolute"},
       [](const Samples& all) {
         return Answer{table(where(all, in_worker1_or_tool), kUsualColumns, all)};
       },
       {{".perfconfig", "[hist]\npercentage = relative\n"}}},
      {"report-two-filters",
       "A row must pass every filter",
       0,
       {"--percentage=relative", "--symbols=hash,parse", "--comms=worker1,tool"},
       [](const Samples& all) {
         return Answer{table(where(where(all, in_hash_or_parse), in_worker1_or_tool))};
       }},
      {"report-filtered-totals",
       "With relative shares, the heading counts only what a filter keeps",
       0,
       {"--percentage=relative", "--dsos=libwork.so,libnew.so"},
       [](const Samples& all) {
         return Answer{totals(where(all, in_library)), kTotals};
       }},
      {"report-percent-limit",
       "`--percent-limit` hides the rows under it, and changes no share",
       0,
       {"--percent-limit=4.7"},
       [](const Samples& all) {
         Lines lines = table(all);
         lines.resize(static_cast<std::size_t>(std::ranges::count_if(
             entries_of(all, kUsualColumns),
             [&](const Entry& it) { return it.period() * 1000 >= 47 * total_period(all); })));
         return Answer{lines};
       }},
      {"report-relative-limit",
       "`--percent-limit` applies to the relative shares",
       0,
       {"--sort=sym", "--symbols=hash,parse,walk", "--percentage=relative", "--percent-limit=19"},
       [](const Samples& all) {
         const Samples kept = where(
             all, [](auto& it) { return in_hash_or_parse(it) || it.leaf().name() == "walk"; });
         return Answer{hierarchy(kept, {by_symbol}, kept, 19)};
       }},
      {"report-hierarchy-limit",
       "`--percent-limit` applies to each level of `--hierarchy`",
       0,
       {"--sort=comm,dso", "--hierarchy", "--percent-limit=6"},
       [](const Samples& all) {
         return Answer{hierarchy(all, {by_comm, by_dso}, all, 6)};
       }},
      {"report-hierarchy-filter",
       "Under `--hierarchy`, a level sums only what a filter keeps",
       0,
       {"--sort=comm,sym", "--hierarchy", "--percentage=relative", "--symbols=hash,parse"},
       [](const Samples& all) {
         const Samples kept = where(all, in_hash_or_parse);
         return Answer{hierarchy(kept, {by_comm, by_symbol}, kept)};
       }},
      {"report-time",
       "`--time` keeps the samples from its start to its stop, both included",
       0,
       {"--time=" + time_of_sample(9) + "," + time_of_sample(50)},
       [](const Samples& all) {
         return Answer{table({all.begin() + 9, all.begin() + 51})};
       }},
      {"report-time-ranges",
       "`--time` takes several ranges, open at either end",
       0,
       {"--time=," + time_of_sample(3) + " " + time_of_sample(60) + ","},
       [](const Samples& all) {
         return Answer{table(concatenated(Samples(all.begin(), all.begin() + 4),
                                          Samples(all.begin() + 60, all.end())))};
       }},
      {"report-time-slices",
       "`--time 20%/2,20%/5` keeps the second fifth and the last",
       0,
       {"--time=20%/2,20%/5"},
       [](const Samples& all) {
         return Answer{table(concatenated(slice(all, 20, 40), slice(all, 80, 100)))};
       }},
      {"report-time-percent",
       "`--time 0%-15%,50%-70%` keeps those parts",
       0,
       {"--time=0%-15%,50%-70%"},
       [](const Samples& all) {
         return Answer{table(concatenated(slice(all, 0, 15), slice(all, 50, 70)))};
       }},
      {"report-switch-on",
       "`--switch-on` starts at that event's first sample",
       kTwoEvents,
       {"--show-on-off-events", "--switch-on=page-faults"},
       [](const Samples& all) {
         const Samples kept = between(all, of_event(all, 1).front().record.time, UINT64_MAX);
         return Answer{totals(of_event(kept, 0)) + totals(of_event(kept, 1)), kTotals};
       }},
  };
}

}  // namespace

PerfChecks report_filter_checks = checks_of({"report", "--stdio"}, {filter_questions()});

}  // namespace perfrig::harness::conformance::recordings
