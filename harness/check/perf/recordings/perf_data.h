// Reads what `record` wrote, so that it is judged without the help of `report` or `script`.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness::conformance::recordings {

// PERF_FORMAT_LOST, which headers before Linux 6.0 lack.
constexpr std::uint64_t kReadsLost = 1 << 4;

struct RecordedSample {
  // In PerfData::events.
  std::size_t event = 0;
  std::uint64_t ip = 0;
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  std::uint64_t time = 0;
  std::uint64_t address = 0;
  std::uint32_t cpu = 0;
  // The counts that it read.
  std::vector<std::uint64_t> counts;
};

struct PerfData {
  std::vector<perf_event_attr> events;
  // In the file's order.
  std::vector<RecordedSample> samples;
  // By event.
  std::map<std::size_t, std::uint64_t> lost_samples;
  std::map<std::size_t, std::vector<std::string>> cpus;
  // Of the samples, as the header gives them.
  std::uint64_t first_time = 0;
  std::uint64_t last_time = 0;
};

// Takes a file of this machine's byte order that is neither a stream nor compressed. Fails the
// check if it is not whole.
PerfData read_perf_data(std::string_view content);

}  // namespace perfrig::harness::conformance::recordings
