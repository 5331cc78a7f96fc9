#include "harness/check/perf/recordings/recorder.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

namespace perfrig::harness::conformance::recordings {

Words recording(const Words& options, const Words& steps) {
  // Without the first two, perf fills a cache and waits a second for BPF programs.
  return Words{"record", "--no-buildid-cache", "--no-bpf-event", "--mmap-pages=64",
               "--output=perf.data"} +
         options + Words{"--", kWorkload} + steps;
}

Finished run_record(Lab& lab, const Words& options, const Words& steps, const Words& within) {
  if (lab.read(PERFRIG_BURSTS_FILE)) lab.write(PERFRIG_BURSTS_FILE, "");
  return run_perf(lab, recording(options, steps), {Words{"few-kernel-symbols"} + within});
}

PerfData record(Lab& lab, const Words& options, const Words& steps, const Words& within) {
  run_record(lab, options, steps, within);
  return read_perf_data(lab.read("perf.data").value_or(""));
}

std::vector<Burst> bursts_of(const Lab& lab, std::size_t count) {
  const std::string bytes = lab.read(PERFRIG_BURSTS_FILE).value_or("");
  expect(bytes.size() == count * sizeof(Burst), "the workload to run once, to its end",
         fmt::format("{} of its {} bursts", bytes.size() / sizeof(Burst), count));
  std::vector<Burst> bursts(count);
  std::memcpy(bursts.data(), bytes.data(), bytes.size());
  return bursts;
}

std::vector<RecordedSample> samples_in(const PerfData& data, const Burst& burst,
                                       std::size_t event) {
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  std::vector<RecordedSample> samples = data.samples;
  std::erase_if(samples, [&](const RecordedSample& it) {
    return it.event != event || it.pid != burst.pid || it.tid != burst.tid ||
           it.ip - burst.function >= kBurstFunctionSize ||
           it.address - burst.first_page >= burst.pages * page;
  });
  std::ranges::stable_sort(samples, {}, &RecordedSample::time);
  return samples;
}

void expect_sampled(const PerfData& data, const Burst& burst, std::uint64_t period,
                    std::size_t event) {
  const std::vector<RecordedSample> samples = samples_in(data, burst, event);
  expect(samples.size() * period == burst.pages,
         fmt::format("{} samples of {} page faults", burst.pages / period, burst.pages),
         std::to_string(samples.size()),
         "samples: " + how_wrong(static_cast<double>(samples.size() * period),
                                 static_cast<double>(burst.pages)));
  const std::uint64_t stride = period * static_cast<std::uint64_t>(::getpagesize());
  const auto apart = [&](auto& one, auto& next) { return next.address - one.address != stride; };
  expect(std::ranges::adjacent_find(samples, apart) == samples.end(),
         fmt::format("a sample every {} pages", period), "other pages");
}

void expect_unsampled(const PerfData& data, const Burst& burst, std::size_t event) {
  const std::size_t count = samples_in(data, burst, event).size();
  expect(count == 0, fmt::format("no sample of the burst of {} page faults", burst.pages),
         std::to_string(count));
}

Words on_first_cpu() { return {"cpus", std::to_string(number(allowed_cpus().front()))}; }

Words on_last_cpu() { return {"cpus", std::to_string(number(allowed_cpus().back()))}; }

Words signalling(int signal) { return {"signal-parent", std::to_string(signal)}; }

Words switching_output() {
  // The files are named by hundredths of a second.
  return signalling(SIGUSR2) + kDrained + Words{"sleep", "15"};
}

Words switched_files(const Lab& lab) {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(lab.folder())) {
    const std::string name = entry.path().filename();
    if (name.starts_with("perf.data.2")) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

void remove_switched_files(const Lab& lab) {
  for (const std::string& name : switched_files(lab))
    std::filesystem::remove(lab.folder() + "/" + name);
}

Judgement exactly(const std::function<std::string()>& attempt) {
  return with_retries([&](int) { return Judgement(Result::kPass, attempt()); }, {.attempts = 2});
}

}  // namespace perfrig::harness::conformance::recordings
