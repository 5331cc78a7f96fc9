// What `report` prints other than its tables: totals, losses, tasks and the header.
#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/recordings/report_tables.h"

namespace perfrig::harness::conformance::recordings {
namespace {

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

PerfChecks report_summary_checks = checks_of({"report", "--stdio"}, {summary_questions()});

}  // namespace perfrig::harness::conformance::recordings
