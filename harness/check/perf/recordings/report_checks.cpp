// The tables of `report`, for the made-up profile.
#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/recordings/histogram.h"

namespace perfrig::harness::conformance::recordings {
namespace {

bool in_worker1_or_tool(const Sample& it) { return it.is_named("worker1") || it.is_named("tool"); }
bool in_library(const Sample& it) { return by_dso(it).starts_with("lib"); }
bool in_hash_or_parse(const Sample& it) {
  return it.leaf().name() == "hash" || it.leaf().name() == "parse";
}

std::string by_socket(const Sample& it) { return fmt::format("{:03}", it.cpu / kCpusInSocket); }
std::string by_weight(const Sample& it) { return std::to_string(it.record.weight); }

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

const Words kTotals{"# Samples:", "# Event count"};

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

// From `from` to `to` percent of the time between the first sample and the last.
Samples slice(const Samples& all, std::uint64_t from, std::uint64_t to) {
  const std::uint64_t first = all.front().record.time;
  const std::uint64_t length = all.back().record.time - first;
  return between(all, first + length * from / 100, first + length * to / 100);
}

// Each call as a sample of weight 1, with the callee and the caller as its frames.
Samples calls_of(const Samples& all) {
  Samples calls;
  for (Sample sample : all) {
    sample.period = 1;
    sample.number = 0;
    for (; sample.frames.size() > 1; sample.frames.erase(sample.frames.begin()), ++sample.number) {
      calls.push_back(sample);
    }
  }
  return calls;
}

Samples weighted(const Samples& all) {
  return changed(all, [](Sample& it) { it.period = it.record.weight; });
}

// How many threads ran at each sample: one at first, then as they are switched in, out, and end.
Samples with_parallelism() {
  int running = 1;
  const Samples all = changed(records_of(kSwitches), [&](Sample& it) {
    if (it.kind == kReturns) ++running;
    if (it.kind == kLeaves || it.kind == kExits) --running;
    it.number = std::max(running, 1);
  });
  return where(all, [](const Sample& it) { return it.kind == kSamples; });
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

const Words kCounted{"--show-nr-samples", "--show-total-period"};

std::vector<Question> sorting_questions() {
  return {
      {"report-overhead",
       "Each command, library and symbol has its share of the periods' sum",
       0,
       {"--show-nr-samples", "--show-total-period"},
       [](const Samples& all) { return Answer{counted(all, kUsualColumns)}; }},
      {"report-totals",
       "Each event's heading has its number of samples and their periods' sum",
       kTwoEvents,
       {"--no-group"},
       [](const Samples& all) {
         return Answer{totals(of_event(all, 0)) + totals(of_event(all, 1)), kTotals};
       }},
      {"report-each-event", "Each event has a table of its own, and its own 100%", kTwoEvents,
       kCounted + Words{"--sort=sym"},
       [](const Samples& all) { return Answer{table_of_each_event(all)}; }},
      {"report-fixed-period", "A sample without a period has its own event's",
       kTwoEvents | kFixedPeriod, kCounted + Words{"--sort=sym"},
       [](const Samples& all) {
         return Answer{table_of_each_event(all), {}, true};
       }},
      {"report-mixed-events",
       "Events whose samples have different fields are each read by their own", kTwoEvents | kMixed,
       kCounted + Words{"--sort=sym"},
       [](const Samples& all) {
         return Answer{table_of_each_event(all), {}, true};
       }},
      {"report-namesakes",
       "Functions of one name in two programs have a row each",
       kNamesakes,
       {"--sort=sym"},
       [](const Samples& all) {
         return Answer{each(entries_of(all, {by_symbol, by_dso}), [&](const Entry& it) {
           return table(it.samples, {by_symbol}, all).front();
         })};
       }},
      {"report-sort-address",
       "`--sort addr` has a row for each address",
       0,
       {"--time=0%-40%", "--sort=comm,addr"},
       [](const Samples& all) {
         return Answer{table(slice(all, 0, 40), {by_comm,
                                                 [](const Sample& it) {
                                                   return fmt::format("{:#x}", it.leaf().address);
                                                 }}),
                       {},
                       true};
       }},
      {"report-sort-parallelism",
       "`--sort parallelism` follows how many threads ran",
       kSwitches,
       {"--sort=parallelism"},
       [](const Samples&) {
         return Answer{table(with_parallelism(),
                             {[](const Sample& it) { return fmt::format("* {}", it.number); }})};
       }},
      {"report-latency",
       "`--latency` divides each period by the threads that ran",
       kSwitches,
       {"--sort=comm", "--fields=latency,comm", "--latency"},
       [](const Samples&) {
         return Answer{table(changed(with_parallelism(),
                                     [](Sample& it) {
                                       it.period =
                                           it.period * 1000 / static_cast<unsigned>(it.number);
                                     }),
                             {by_comm}),
                       {},
                       true};
       }},
      {"report-added-fields",
       "`--fields +FIELD` adds to the usual columns",
       0,
       {"--sort=comm", "--fields=+period,sample"},
       [](const Samples& all) {
         return Answer{each(entries_of(all, {by_comm}), [&](const Entry& it) {
           return fmt::format("{} {} {} {}", share(it.period(), total_period(all)), it.period(),
                              it.samples.size(), it.key);
         })};
       }},
      {"report-column-widths",
       "`--column-widths` cuts names, and joins no rows",
       0,
       {"--sort=comm", "--column-widths=0,6"},
       [](const Samples& all) {
         return Answer{each(entries_of(all, {by_comm}), [&](const Entry& it) {
           return share(it.period(), total_period(all)) + " " + it.key.substr(0, 6);
         })};
       }},
      {"report-configured",
       "The configuration sets the sort order and the limit",
       0,
       {},
       [](const Samples& all) { return Answer{hierarchy(all, {by_dso}, all, 5)}; },
       {{".perfconfig", "[report]\nsort_order = dso\npercent-limit = 5\n"}}},
      {"report-hierarchy-counts",
       "Each level of `--hierarchy` has its samples and its periods' sum", 0,
       kCounted + Words{"--sort=pid,dso", "--hierarchy"},
       [](const Samples& all) {
         Answer answer;
         const auto add = [&](const Entry& it) {
           answer.lines.push_back(
               fmt::format("* {} {} {}", it.samples.size(), it.period(), it.key));
         };
         for (const Entry& thread : entries_of(all, {by_thread})) {
           add(thread);
           std::ranges::for_each(entries_of(thread.samples, {by_dso}), add);
         }
         return answer;
       }},
      {"report-wide-periods", "Periods of more than 32 bits are summed whole", kMemory,
       kCounted + Words{"--sort=dso"},
       [](const Samples& all) { return Answer{counted(all, {by_dso})}; }},
      {"report-sort-comm",
       "A sample has the name that its thread had then, also if its id is reused", kReusedId,
       kCounted + Words{"--sort=comm"},
       [](const Samples& all) { return Answer{counted(all, {by_comm})}; }},
      {"report-sort-pid",
       "`--sort pid` has a row for each thread",
       0,
       {"--sort=pid"},
       [](const Samples& all) { return Answer{table(all, {by_thread})}; }},
      {"report-sort-tgid",
       "`--sort tgid` has a row for each process",
       0,
       {"--sort=tgid"},
       [](const Samples& all) {
         return Answer{table(changed(all, [](Sample& it) { it.tid = it.pid; }), {by_thread})};
       }},
      {"report-sort-comm-nodigit",
       "`--sort comm_nodigit` joins names that differ in a number",
       0,
       {"--sort=comm_nodigit"},
       [](const Samples& all) {
         return Answer{table(all, {[](const Sample& it) {
                               return by_comm(it).starts_with("worker") ? "worker<N>" : by_comm(it);
                             }})};
       }},
      {"report-sort-cpu",
       "`--sort cpu` gives CPUs by their numbers",
       0,
       {"--sort=cpu,dso"},
       [](const Samples& all) {
         return Answer{table(all, {by_cpu, by_dso})};
       }},
      {"report-sort-socket",
       "`--sort socket` follows the recorded topology",
       0,
       {"--sort=socket"},
       [](const Samples& all) { return Answer{table(all, {by_socket})}; }},
      {"report-sort-symbol-size",
       "`--sort symbol_size` gives each function's size",
       0,
       {"--hide-unresolved", "--sort=symbol_size"},
       [](const Samples& all) {
         return Answer{table(
             where(all, [](const Sample& it) { return !it.leaf().name().empty(); }),
             {[](const Sample& it) { return fmt::format("{} ...", it.leaf().function->size); }})};
       }},
      {"report-sort-symoff",
       "`--sort symoff` has a row for each offset in a function",
       0,
       {"--hide-unresolved", "--sort=symoff"},
       [](const Samples& all) {
         return Answer{table(where(all, [](const Sample& it) { return !it.leaf().name().empty(); }),
                             {[](const Sample& it) {
                               return fmt::format("{}+{:#x}", by_symbol(it), it.leaf().offset);
                             }}),
                       {},
                       true};
       }},
      {"report-sort-time",
       "`--sort time` has a row for each `--time-quantum`",
       0,
       {"--sort=time", "--time-quantum=20ms"},
       [](const Samples& all) {
         return Answer{table(all, {[](const Sample& it) {
                               return in_seconds(it.record.time / 20'000'000 * 20'000'000);
                             }}),
                       {},
                       true};
       }},
      {"report-sort-cgroup",
       "`--sort cgroup` gives each cgroup by its path",
       kCgroupIds,
       {"--sort=cgroup"},
       [](const Samples& all) {
         return Answer{
             table(all, {[](const Sample& it) { return fmt::format("/jobs/{}", it.pid); }})};
       }},
      {"report-fields",
       "`--fields` chooses the columns, and the first orders the rows",
       0,
       {"--sort=sample", "--fields=sample,period,dso"},
       [](const Samples& all) {
         std::vector<Entry> entries = entries_of(all, {by_dso});
         std::ranges::sort(entries, std::greater(), [](auto& it) { return it.samples.size(); });
         return Answer{each(entries, [](const Entry& it) {
           return fmt::format("{} {} {}", it.samples.size(), it.period(), it.key);
         })};
       }},
      {"report-separator",
       "`--field-separator` parts the columns, and is replaced in names",
       0,
       {"--sort=sym", "--field-separator=_"},
       [](const Samples& all) {
         return Answer{table(all, {[](const Sample& it) {
                               std::string symbol = by_symbol(it);
                               std::ranges::replace(symbol, '_', '.');
                               return "_" + symbol;
                             }})};
       }},
      {"report-kernel-symbols",
       "Samples in the kernel have the symbols of `--kallsyms`",
       kKernelFrames,
       {"--sort=dso,sym"},
       [](const Samples& all) {
         return Answer{table(all, {by_dso, by_symbol})};
       }},
      {"report-cpu-modes",
       "`--show-cpu-utilization` parts each share into kernel and user",
       kKernelFrames,
       {"--sort=comm", "--show-cpu-utilization"},
       [](const Samples& all) {
         return Answer{each(entries_of(all, {by_comm}), [&](const Entry& it) {
           const std::uint64_t whole = total_period(all);
           const std::uint64_t kernel =
               total_period(where(it.samples, [](auto& one) { return one.leaf().in_kernel(); }));
           return fmt::format("{} {} {} {}", share(it.period(), whole), share(kernel, whole),
                              share(it.period() - kernel, whole), it.key);
         })};
       }},
      {"report-hierarchy",
       "Under `--hierarchy`, each level is the sum of those below it",
       0,
       {"--hierarchy"},
       [](const Samples& all) { return Answer{hierarchy(all, kUsualColumns, all)}; }},
      {"report-symfs",
       "`--symfs` finds the programs under another root",
       kForeignRoot,
       {"--sort=sym"},
       [](const Samples& all) { return Answer{table(all, {by_symbol})}; }},
      {"report-pipe", "A stream on standard input gives the same tables as a file",
       kPiped | kTwoEvents, kCounted + Words{"--sort=sym"},
       [](const Samples& all) { return Answer{table_of_each_event(all)}; }},
      {"report-byte-order", "A file of the other byte order gives the same tables",
       kSwapped | kTwoEvents, kCounted + Words{"--sort=sym"},
       [](const Samples& all) { return Answer{table_of_each_event(all)}; }},
  };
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

std::vector<Question> memory_and_branch_questions() {
  return {
      {"report-data-addresses",
       "`--mem-mode` sums the weights at each data address",
       kMemory,
       {"--mem-mode", "--sort=symbol_daddr,sym"},
       [](const Samples& all) {
         return Answer{table(weighted(all), {[](const Sample& it) {
                               return fmt::format("[.] {:#018x} {} ...", it.record.address,
                                                  by_symbol(it));
                             }}),
                       {},
                       true};
       }},
      {"report-memory-levels",
       "`--mem-mode` sums the weights by cache level and page size",
       kMemory,
       {"--mem-mode", "--sort=mem,data_page_size"},
       [](const Samples& all) {
         return Answer{table(weighted(all), {[](const Sample& it) -> std::string {
                               return it.record.nth % 2 == 0 ? "L1 hit 4K" : "L2 hit 2M";
                             }})};
       }},
      {"report-code-pages",
       "`--sort code_page_size` has a row for each size",
       kMemory,
       {"--sort=code_page_size"},
       [](const Samples& all) {
         return Answer{table(
             all, {[](const Sample& it) -> std::string { return it.pid == 100 ? "4K" : "64K"; }})};
       }},
      {"report-total-weights",
       "`--sort weight` gives the sum of a row's weights",
       kMemory,
       {"--sort=weight"},
       [](const Samples& all) {
         return Answer{each(entries_of(all, {by_weight}), [&](const Entry& it) {
           return fmt::format("{} {}", share(it.period(), total_period(all)),
                              total_period(weighted(it.samples)));
         })};
       }},
      {"report-branch-symbols",
       "`symbol_from` and `symbol_to` count the calls of each pair of functions",
       kBranches,
       {"--time=0%-82%", "--sort=dso_from", "--fields=overhead,symbol_from,symbol_to"},
       [](const Samples& all) {
         return Answer{table(calls_of(slice(all, 0, 82)), {[](const Sample& it) {
                               return fmt::format("[.] {} {} ...", it.frames[1].name(),
                                                  by_symbol(it));
                             }}),
                       {},
                       true};
       }},
      {"report-weights",
       "`--sort local_weight` has a row for each weight",
       kMemory,
       {"--sort=local_weight"},
       [](const Samples& all) { return Answer{table(all, {by_weight})}; }},
      {"report-mean-weight",
       "The field `weight1` is the mean of a row's weights",
       kMemory,
       {"--sort=comm", "--fields=comm,weight1"},
       [](const Samples& all) {
         return Answer{each(entries_of(weighted(all), {by_comm}),
                            [](const Entry& it) {
                              return fmt::format("{} {:.1f}", it.key,
                                                 static_cast<double>(it.period()) /
                                                     static_cast<double>(it.samples.size()));
                            }),
                       {},
                       true};
       }},
      {"report-branches",
       "Each branch of a branch stack counts once, from its source to its target",
       kBranches,
       {"--sort=dso_from,dso_to,mispredict"},
       [](const Samples& all) {
         return Answer{table(calls_of(all), {[](const Sample& it) {
                               return fmt::format("{} {} {}", it.frames[1].program().name,
                                                  by_dso(it), it.number == 0 ? "Y" : "N");
                             }}),
                       {},
                       true};
       }},
      {"report-no-branches",
       "`--no-branch-stack` gives the table of the samples",
       kBranches,
       {"--no-branch-stack"},
       [](const Samples& all) { return Answer{table(all)}; }},
  };
}

std::vector<Question> summary_questions() {
  return {
      {"report-lost-samples",
       "The heading has the sum of the samples that were lost",
       kTwoEvents | kLosses,
       {"--sort=comm"},
       [](const Samples&) {
         return Answer{{"# Total Lost Samples: 417"}, {"Total Lost"}};
       }},
      {"report-lost-warning",
       "The warnings give the chunks and the share that were lost",
       kLosses,
       {"--sort=comm"},
       [](const Samples& all) {
         return Answer{{"Processed * events and lost 2 chunks!",
                        fmt::format("Processed {} samples and lost {}!", all.size() + 417,
                                    share(417, all.size() + 417))},
                       {"Processed"},
                       false,
                       kMessages};
       }},
      {"report-stats",
       "`--stats` counts the records of each kind, and each event's samples",
       kTwoEvents,
       {"--stats"},
       [](const Samples& all) {
         const auto count = [](std::initializer_list<SceneKind> kinds) {
           return where(records_of(0), [&](auto& it) { return std::ranges::count(kinds, it.kind); })
               .size();
         };
         return Answer{{fmt::format("COMM events: {} ...", count({kExecs, kRenames})),
                        fmt::format("EXIT events: {} ...", count({kExits})),
                        fmt::format("FORK events: {} ...", count({kForks})),
                        fmt::format("SAMPLE events: {} ...", all.size()),
                        fmt::format("MMAP2 events: {} ...", count({kMaps})),
                        fmt::format("SAMPLE events: {}", of_event(all, 0).size()),
                        fmt::format("SAMPLE events: {}", of_event(all, 1).size())},
                       {"COMM ", "EXIT ", "FORK ", "SAMPLE ", "MMAP2 "}};
       }},
      {"report-stats-lost",
       "`--stats` gives each event its own lost samples",
       kTwoEvents | kLosses,
       {"--stats"},
       [](const Samples&) {
         return Answer{
             {"LOST_SAMPLES events: 2 ...", "LOST_SAMPLES events: 17", "LOST_SAMPLES events: 400"},
             {"LOST_SAMPLES"}};
       }},
      {"report-thread-counts",
       "`--threads` sums each thread's counts of each event",
       kTwoEvents | kThreadCounts,
       {"--sort=cpu", "--threads"},
       [](const Samples&) {
         return Answer{{"100 101 202 404", "200 200 400 800"}, {"100 ", "200 "}};
       }},
      {"report-raw-thread-counts",
       "`--pretty raw` gives each thread's count of each event a line",
       kTwoEvents | kThreadCounts,
       {"--sort=cpu", "--threads", "--pretty=raw"},
       [](const Samples&) {
         return Answer{{"100 101 cpu-clock * 202", "100 101 page-faults * 404",
                        "200 200 cpu-clock * 400", "200 200 page-faults * 800"},
                       {"100 ", "200 "}};
       }},
      {"report-raw-dump",
       "`--dump-raw-trace` gives each sample's task, address and period, in the order of time",
       0,
       {"--dump-raw-trace"},
       [](const Samples& all) {
         return Answer{
             each(all,
                  [](const Sample& it) {
                    return fmt::format(
                        "{} {} * * PERF_RECORD_SAMPLE(IP, 0x2): {}/{}: {:#x} period: {} ...",
                        it.cpu, it.record.time, it.pid, it.tid, it.leaf().address, it.period);
                  }),
             {"PERF_RECORD_SAMPLE"}};
       }},
      {"report-tasks",
       "`--tasks` gives each thread's process, parent and last name",
       0,
       {"--tasks"},
       [](const Samples&) {
         return Answer{{"100 100 -1 app", "100 101 100 worker1", "100 1010 101 worker22",
                        "200 200 100 app", "300 300 200 tool"},
                       {"00 "},
                       true};
       }},
      {"report-mmaps",
       "`--mmaps` shows what is left of a mapping that another has split",
       0,
       {"--mmaps"},
       [](const Samples&) {
         // In the process that mapped it, and in its child.
         const Lines parts{"7f0000010000-7f0000011000 * 00001000 ...",
                           "7f0000012000-7f0000013000 * 00003000 ..."};
         return Answer{parts + parts, {"-7f0000011000", "7f0000012000-"}};
       }},
      {"report-header",
       "`--header-only` gives the recorded machine and the samples' times",
       0,
       {"--header-only"},
       [](const Samples& all) {
         const std::uint64_t first = all.front().record.time;
         const std::uint64_t last = all.back().record.time;
         return Answer{
             {"# hostname : made-up", "# os release : 1.2.3", "# nrcpus online : 11",
              "# nrcpus avail : 12", "# total memory : 5000000000 kB",
              "# time of first sample : " + in_seconds(first),
              "# time of last sample : " + in_seconds(last),
              fmt::format("# sample duration : {:.3f} ms",
                          static_cast<double>(last - first) / 1e6)},
             {"hostname", "os release", "nrcpus", "total memory", "sample :", "duration"}};
       }},
      {"report-header-topology",
       "`--show-info` gives each CPU's core and socket",
       0,
       {"--header-only", "--show-info"},
       [](const Samples&) {
         Answer answer{{}, {"Core ID"}};
         for (int cpu = 0; cpu < kProfileCpus; ++cpu) {
           answer.lines.push_back(fmt::format("# CPU {}: Core ID {}, Socket ID {}", cpu,
                                              cpu % kCpusInSocket, cpu / kCpusInSocket));
         }
         return answer;
       }},
  };
}

}  // namespace

PerfChecks report_checks =
    checks_of({"report", "--stdio"}, {sorting_questions(), filter_questions(), group_questions(),
                                      memory_and_branch_questions(), summary_questions()});

}  // namespace perfrig::harness::conformance::recordings
