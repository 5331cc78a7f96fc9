// The samples that `record` writes, against the page faults that the workload took.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "harness/check/perf/recordings/recorder.h"

namespace perfrig::harness::conformance::recordings {

PerfChecks sampling_checks;

namespace {

// In the process, in a thread of it, and in a child.
const Words kThreeTasks{"burst", "0", "300", "in-thread", "burst 1 170", "in-child", "burst 2 90"};

std::string expect_own_thread_alone(Lab& lab, const std::string& option) {
  const PerfData data = record(lab, kEveryFault + Words{option}, kThreeTasks);
  const std::vector<Burst> bursts = bursts_of(lab, 3);
  expect_sampled(data, bursts[0]);
  expect_unsampled(data, bursts[1]);
  expect_unsampled(data, bursts[2]);
  return "300 samples of the first thread, and none of the others";
}

PERF_CHECK(sampling_checks, "record-every-fault", {kCounting},
           "With `--count 1` each page fault of each thread and child has one sample, with its "
           "address") {
  return exactly([&] {
    const PerfData data = record(lab, kEveryFault, kThreeTasks);
    for (const Burst& burst : bursts_of(lab, 3)) expect_sampled(data, burst);
    return "300, 170 and 90 samples";
  });
}

PERF_CHECK(sampling_checks, "record-no-inherit", {kCounting},
           "`--no-inherit` samples neither new threads nor children") {
  return exactly([&] { return expect_own_thread_alone(lab, "--no-inherit"); });
}

PERF_CHECK(sampling_checks, "record-per-thread", {kCounting},
           "`--per-thread` samples neither new threads nor children") {
  return exactly([&] { return expect_own_thread_alone(lab, "--per-thread"); });
}

PERF_CHECK(sampling_checks, "record-periods", {kCounting},
           "Events with the periods 7 and 11 sample every 7th fault and every 11th") {
  return exactly([&] {
    const PerfData data =
        record(lab, {"--event=page-faults:u,minor-faults/period=11/u", "--data", "--count=7"},
               {"burst", "0", "770"}, on_last_cpu());
    const Burst burst = bursts_of(lab, 1)[0];
    expect_sampled(data, burst, 7, 0);
    expect_sampled(data, burst, 11, 1);
    return "110 and 70 samples of 770 faults";
  });
}

PERF_CHECK(sampling_checks, "record-sample-cpu", {kCounting, kTwoCpus},
           "Every CPU's buffer is read, and `--sample-cpu` gives each sample's CPU") {
  return exactly([&] {
    const PerfData data = record(
        lab, kEveryFault + Words{"--sample-cpu"},
        on_last_cpu() + Words{"burst", "0", "200"} + on_first_cpu() + Words{"burst", "1", "70"});
    const std::vector<Burst> bursts = bursts_of(lab, 2);
    for (const auto& [burst, cpu] : {std::pair(bursts[0], number(allowed_cpus().back())),
                                     std::pair(bursts[1], number(allowed_cpus().front()))}) {
      expect_sampled(data, burst);
      for (const RecordedSample& sample : samples_in(data, burst)) {
        expect(std::cmp_equal(sample.cpu, cpu), fmt::format("CPU {}", cpu),
               std::to_string(sample.cpu));
      }
    }
    return "200 samples on one CPU and 70 on another";
  });
}

PERF_CHECK(sampling_checks, "record-clock-times", {kCounting},
           "With `--clockid`, a sample's time is by the workload's own clock") {
  return exactly([&] {
    const PerfData data = record(lab, kEveryFault + Words{"--clockid=monotonic"}, kThreeTasks);
    for (const Burst& burst : bursts_of(lab, 3)) {
      expect_sampled(data, burst);
      const std::vector<RecordedSample> samples = samples_in(data, burst);
      // The kernel's fast reading of the clock may be a little out of step with the workload's.
      constexpr std::uint64_t kSlack = 1000;
      expect(burst.began <= samples.front().time + kSlack &&
                 samples.back().time <= burst.ended + kSlack,
             fmt::format("times from {} to {}", burst.began, burst.ended),
             fmt::format("{} to {}", samples.front().time, samples.back().time));
    }
    return "each burst's samples lie between its start and its end";
  });
}

Judgement expect_time_boundary(Lab& lab, const Words& options) {
  const PerfData data =
      record(lab, kEveryFault + options,
             Words{"burst", "0", "20"} + on_first_cpu() + Words{"burst", "1", "9"}, on_last_cpu());
  expect(!data.samples.empty(), "samples", "none");
  const auto [first, last] = std::ranges::minmax(data.samples, {}, &RecordedSample::time);
  expect(data.first_time == first.time && data.last_time == last.time,
         fmt::format("the times {} and {}", first.time, last.time),
         fmt::format("{} and {}", data.first_time, data.last_time),
         data.last_time == 0 ? "the header has no times" : "the header has other times");
  return {Result::kPass, "both are exact to the nanosecond"};
}

PERF_CHECK(sampling_checks, "record-time-boundary", {kCounting},
           "`--timestamp-boundary` puts the first and last sample's times in the header, also "
           "under `-N`") {
  return expect_time_boundary(lab, {"--timestamp-boundary"});
}

PERF_CHECK(
    sampling_checks, "record-sample-times", {kCounting},
    "The header has the first and last sample's times if build ids are collected at the end") {
  return expect_time_boundary(lab, {"--no-buildid-mmap"});
}

PERF_CHECK(sampling_checks, "record-leader-sampling", {kCounting},
           "With `:S`, each of the leader's samples has the counts of the whole group") {
  return exactly([&] {
    const PerfData data = record(
        lab, {"--event={page-faults,alignment-faults,minor-faults}:Su", "--data", "--count=10"},
        {"burst", "0", "400"}, on_last_cpu());
    const Burst burst = bursts_of(lab, 1)[0];
    expect_sampled(data, burst, 10);
    expect_unsampled(data, burst, 2);
    const std::vector<RecordedSample> samples = samples_in(data, burst);
    const auto& first = samples.front().counts;
    const auto& last = samples.back().counts;
    expect(first.size() == 3 && last.size() == 3, "3 counts in a sample",
           std::to_string(first.size()));
    std::string grown =
        fmt::format("{}, {}, {}", last[0] - first[0], last[1] - first[1], last[2] - first[2]);
    expect(grown == "390, 0, 390", "the counts to grow by 390, 0, 390", grown);
    return grown;
  });
}

PERF_CHECK(sampling_checks, "record-control", {kCounting},
           "With `--delay -1`, only what happens between `enable` and `disable` is sampled") {
  return exactly([&] {
    const PerfData data =
        record(lab, kEveryFault + kControlled + Words{"--delay=-1"},
               {"burst", "0", "50", "tell", "enable", "burst", "1", "130", "tell", "disable",
                "burst", "2", "70", "tell", "enable", "burst", "3", "20"},
               {"fifos"});
    const std::vector<Burst> bursts = bursts_of(lab, 4);
    for (const std::size_t off : {0U, 2U}) {
      expect_unsampled(data, bursts[off]);
      expect_sampled(data, bursts[off + 1]);
    }
    return "130 and 20 samples, and none of the 50 and 70 faults before them";
  });
}

PERF_CHECK(sampling_checks, "record-control-event", {kCounting},
           "`disable NAME` stops that event alone") {
  return exactly([&] {
    const PerfData data = record(
        lab, kEveryFault + kControlled + Words{"--event=minor-faults:u"},
        {"burst", "0", "50", "tell", "disable minor-faults:u", "burst", "1", "130"}, {"fifos"});
    const std::vector<Burst> bursts = bursts_of(lab, 2);
    for (const Burst& burst : bursts) expect_sampled(data, burst);
    expect_sampled(data, bursts[0], 1, 1);
    expect_unsampled(data, bursts[1], 1);
    return "180 samples of one event, and 50 of the other";
  });
}

PERF_CHECK(sampling_checks, "record-delay", {kCounting},
           "`--delay` leaves out the start, and samples what follows it") {
  return with_retries([&](int stretch) {
    const PerfData data =
        record(lab, kEveryFault + Words{fmt::format("--delay={}", 100 * stretch)},
               {"burst", "0", "50", "sleep", std::to_string(250 * stretch), "burst", "1", "130"});
    const std::vector<Burst> bursts = bursts_of(lab, 2);
    expect_unsampled(data, bursts[0]);
    expect_sampled(data, bursts[1]);
    return Judgement("130 samples after the delay", "none of the 50 faults before");
  });
}

PERF_CHECK(sampling_checks, "record-buffer-wraps", {kCounting},
           "No sample is lost, repeated or torn where a small buffer wraps around") {
  return exactly([&] {
    Words steps = kDrained;
    constexpr std::size_t kBursts = 12;
    for (std::size_t i = 0; i < kBursts; ++i) {
      steps = steps + Words{"burst", "0", std::to_string(100 + i)} + kDrained;
    }
    const PerfData data = record(lab, kEveryFault + kControlled + Words{"--mmap-pages=16K"}, steps,
                                 on_last_cpu() + Words{"fifos"});
    for (const Burst& burst : bursts_of(lab, kBursts)) expect_sampled(data, burst);
    return "1266 samples through a buffer of 16 KiB";
  });
}

// Stops perf for two bursts that are far larger than its buffers, and unequal.
PERF_CHECK(sampling_checks, "record-lost-samples", {kCounting},
           "Each event's samples and lost samples add up to its faults, over all CPUs") {
  return exactly([&] {
    const PerfData data = record(
        lab,
        kEveryFault + kControlled + Words{"--event=minor-faults/period=3/u", "--mmap-pages=16K"},
        kDrained + signalling(SIGSTOP) + on_first_cpu() + Words{"burst", "0", "1500"} +
            on_last_cpu() + Words{"burst", "0", "4500"} + signalling(SIGCONT),
        {"fifos"});
    require_feature((data.events.front().read_format & kReadsLost) != 0,
                    "count of lost samples, or this kernel has none");
    const std::vector<Burst> bursts = bursts_of(lab, 2);
    for (const std::size_t event : {0U, 1U}) {
      const std::uint64_t right = event == 0 ? 6000 : 2000;
      const std::uint64_t lost =
          data.lost_samples.contains(event) ? data.lost_samples.at(event) : 0;
      const std::uint64_t all = lost + samples_in(data, bursts[0], event).size() +
                                samples_in(data, bursts[1], event).size();
      // The workload's own few faults, and its other records, are lost too.
      expect(lost > 0 && all + 2 >= right && all <= right + 100,
             fmt::format("{} samples, most of them lost", right),
             fmt::format("{}, of which {} were lost", all, lost));
    }
    return "6000 of one event and 2000 of the other";
  });
}

PERF_CHECK(sampling_checks, "record-overwrite", {kCounting},
           "`--overwrite` keeps the newest samples that fit the buffer, each once") {
  return exactly([&] {
    const PerfData data = record(lab, kEveryFault + Words{"--mmap-pages=40K", "--overwrite"},
                                 {"burst", "0", "5000"}, on_last_cpu());
    Burst newest = bursts_of(lab, 1)[0];
    const std::size_t kept = samples_in(data, newest).size();
    // The size is rounded up to a power of two, and a sample has 40 to 64 bytes.
    expect(kept > 900 && kept < 1700, "as many samples as fill 64 KiB", std::to_string(kept));
    newest.first_page += (newest.pages - kept) * static_cast<std::uint64_t>(::getpagesize());
    newest.pages = kept;
    expect_sampled(data, newest);
    return fmt::format("the last {} of 5000", kept);
  });
}

// The files of --switch-output, oldest first, of which each must have one burst of three.
std::string expect_last_bursts(Lab& lab, const Words& options, std::size_t files) {
  const Words next = switching_output();
  remove_switched_files(lab);
  run_record(lab, kEveryFault + kControlled + options,
             kDrained + Words{"burst", "0", "50"} + next + Words{"burst", "1", "130"} + next +
                 Words{"burst", "2", "70"},
             {"fifos"});
  const std::vector<Burst> bursts = bursts_of(lab, 3);
  const Words paths = switched_files(lab);
  expect(paths.size() == files, fmt::format("{} files", files), std::to_string(paths.size()));
  std::size_t own = bursts.size() - files;
  for (const std::string& path : paths) {
    const PerfData data = read_perf_data(lab.read(path).value_or(""));
    for (std::size_t i = 0; i < bursts.size(); ++i) {
      i == own ? expect_sampled(data, bursts[i]) : expect_unsampled(data, bursts[i]);
    }
    ++own;
  }
  return fmt::format("{} files, each with its own samples", files);
}

PERF_CHECK(sampling_checks, "record-switch-output", {kCounting},
           "`--switch-output` starts a new file at each signal, and each sample is in one file") {
  return exactly([&] { return expect_last_bursts(lab, {"--switch-output"}, 3); });
}

PERF_CHECK(sampling_checks, "record-switch-max-files", {kCounting},
           "`--switch-max-files` keeps that many, the newest") {
  return exactly([&] {
    return expect_last_bursts(lab, {"--switch-output", "--switch-max-files=2"}, 2);
  });
}

PERF_CHECK(sampling_checks, "record-interrupt", {kCounting},
           "After an interrupt the file is whole, with every sample up to then") {
  return exactly([&] {
    lab.write(PERFRIG_BURSTS_FILE, "");
    // perf ends the workload, and then itself by the same signal, which the job turns into a
    // status.
    lab.attempt(
        recording(kEveryFault + kControlled, kDrained + Words{"burst", "0", "50"} +
                                                 signalling(SIGINT) + Words{"sleep", "60000"}),
        {{"few-kernel-symbols", "fifos", "job"}});
    expect_sampled(read_perf_data(lab.read("perf.data").value_or("")), bursts_of(lab, 1)[0]);
    return "50 samples";
  });
}

PERF_CHECK(sampling_checks, "record-old-file", {kCounting},
           "An earlier recording is kept as `perf.data.old`") {
  return exactly([&] {
    lab.write("perf.data", "earlier");
    const PerfData data = record(lab, kEveryFault, {"burst", "0", "50"});
    expect_sampled(data, bursts_of(lab, 1)[0]);
    const std::string old = lab.read("perf.data.old").value_or("");
    expect(old == "earlier", "the earlier file in perf.data.old", excerpt(old));
    return "it is unchanged, and the new file has 50 samples";
  });
}

PERF_CHECK(sampling_checks, "record-exit-status", {kCounting},
           "`record` exits with the workload's status, and its file is whole") {
  return exactly([&] {
    lab.write(PERFRIG_BURSTS_FILE, "");
    const int status = lab.attempt(recording(kEveryFault, {"burst", "0", "50", "exit", "7"}),
                                   {{"few-kernel-symbols"}})
                           .status;
    expect(status == 7, "status 7", std::to_string(status));
    expect_sampled(read_perf_data(lab.read("perf.data").value_or("")), bursts_of(lab, 1)[0]);
    return "status 7 and 50 samples";
  });
}

}  // namespace
}  // namespace perfrig::harness::conformance::recordings
