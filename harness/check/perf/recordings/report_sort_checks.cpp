// The columns of `report` and the order of its rows, for the made-up profile.
#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/recordings/report_tables.h"

namespace perfrig::harness::conformance::recordings {
namespace {

std::string by_socket(const Sample& it) { return fmt::format("{:03}", it.cpu / kCpusInSocket); }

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

}  // namespace

PerfChecks report_sort_checks = checks_of({"report", "--stdio"}, {sorting_questions()});

}  // namespace perfrig::harness::conformance::recordings
