#include "harness/check/perf/recordings/perf_data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "harness/check/framework/judgement.h"

namespace perfrig::harness::conformance::recordings {
namespace {

constexpr std::uint32_t kIdIndexRecord = 69;
constexpr unsigned kSampleTimesFeature = 21;

void expect_whole(bool whole, const std::string& fault) {
  expect(whole, "a whole perf.data", fault);
}

class Bytes {
 public:
  explicit Bytes(std::string_view content) : left_(content) {}

  std::string_view take(std::uint64_t size) {
    expect_whole(size <= left_.size(), "a part that is cut short");
    const std::string_view taken = left_.substr(0, size);
    left_.remove_prefix(size);
    return taken;
  }

  template <typename Value = std::uint64_t>
  Value next() {
    Value value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  // The part of `file` whose offset and size come next.
  Bytes section(std::string_view file) {
    Bytes whole(file);
    whole.take(next());
    return Bytes(whole.take(next()));
  }

  std::string_view left() const { return left_; }

 private:
  std::string_view left_;
};

using EventsById = std::map<std::uint64_t, std::size_t>;

std::size_t event_with(std::uint64_t id, const EventsById& ids) {
  expect_whole(ids.contains(id), "a record whose id no event has");
  return ids.at(id);
}

std::vector<std::uint64_t> read_counts(Bytes& bytes, std::uint64_t format) {
  const auto skip = [&](std::uint64_t bits) {
    bytes.take(8 * static_cast<std::uint64_t>(std::popcount(format & bits)));
  };
  constexpr std::uint64_t kTimes = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  const bool group = (format & PERF_FORMAT_GROUP) != 0;
  std::uint64_t members = group ? bytes.next() : 1;
  if (group) skip(kTimes);
  std::vector<std::uint64_t> counts;
  for (; members > 0; --members) {
    counts.push_back(bytes.next());
    skip((group ? 0 : kTimes) | PERF_FORMAT_ID | kReadsLost);
  }
  return counts;
}

RecordedSample read_sample(Bytes bytes, const PerfData& data, const EventsById& ids) {
  RecordedSample sample;
  // Either each sample starts with its id, or all events' samples have the same fields.
  const auto has = [&](std::uint64_t field) {
    return (data.events[sample.event].sample_type & field) != 0;
  };
  if (has(PERF_SAMPLE_IDENTIFIER)) sample.event = event_with(bytes.next(), ids);
  if (has(PERF_SAMPLE_IP)) sample.ip = bytes.next();
  if (has(PERF_SAMPLE_TID)) {
    sample.pid = bytes.next<std::uint32_t>();
    sample.tid = bytes.next<std::uint32_t>();
  }
  if (has(PERF_SAMPLE_TIME)) sample.time = bytes.next();
  if (has(PERF_SAMPLE_ADDR)) sample.address = bytes.next();
  if (has(PERF_SAMPLE_ID)) sample.event = event_with(bytes.next(), ids);
  if (has(PERF_SAMPLE_STREAM_ID)) bytes.next();
  if (has(PERF_SAMPLE_CPU)) sample.cpu = Bytes(bytes.take(8)).next<std::uint32_t>();
  if (has(PERF_SAMPLE_PERIOD)) bytes.next();
  if (has(PERF_SAMPLE_READ))
    sample.counts = read_counts(bytes, data.events[sample.event].read_format);
  return sample;
}

// The id is the last word of the record, or the last before the CPU.
std::size_t event_of_record(Bytes bytes, const PerfData& data, const EventsById& ids) {
  const std::uint64_t fields = data.events.front().sample_type;
  if ((fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) == 0) return 0;
  if ((fields & PERF_SAMPLE_IDENTIFIER) != 0) {
    bytes.take(bytes.left().size() - 8);
  } else {
    bytes.take(8 * static_cast<std::uint64_t>(
                       std::popcount(fields & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME))));
  }
  return event_with(bytes.next(), ids);
}

void read_records(Bytes bytes, PerfData& data, const EventsById& ids) {
  while (!bytes.left().empty()) {
    const auto header = bytes.next<perf_event_header>();
    expect_whole(header.size >= sizeof header, "a record without a size");
    Bytes body(bytes.take(header.size - sizeof header));
    if (header.type == PERF_RECORD_SAMPLE) {
      data.samples.push_back(read_sample(body, data, ids));
    } else if (header.type == kIdIndexRecord) {
      // An id, its buffer, its CPU and its thread.
      for (std::uint64_t left = body.next(); left > 0; --left) {
        const auto entry = body.next<std::array<std::int64_t, 4>>();
        data.cpus[event_with(static_cast<std::uint64_t>(entry[0]), ids)].push_back(
            std::to_string(entry[2]));
      }
    } else if (header.type == PERF_RECORD_LOST_SAMPLES) {
      const std::uint64_t lost = body.next();
      data.lost_samples[event_of_record(body, data, ids)] += lost;
    }
  }
}

}  // namespace

PerfData read_perf_data(std::string_view content) {
  expect_whole(!content.empty(), "none");
  Bytes header(content);
  // "PERFILE2"
  expect_whole(header.next() == 0x32454c4946524550, "another kind of file");
  header.next();
  const std::uint64_t attr_size = header.next() - 16;
  PerfData data;
  EventsById ids;
  for (Bytes attrs = header.section(content); !attrs.left().empty();) {
    const std::string_view bytes = attrs.take(attr_size);
    perf_event_attr& attr = data.events.emplace_back();
    std::memcpy(&attr, bytes.data(), std::min(bytes.size(), sizeof attr));
    for (Bytes own = attrs.section(content); !own.left().empty();) {
      ids[own.next()] = data.events.size() - 1;
    }
  }
  expect_whole(!data.events.empty(), "one without events");
  const Bytes records = header.section(content);
  read_records(records, data, ids);

  header.take(16);
  const std::uint64_t present = header.next();
  Bytes features(content.substr(static_cast<std::size_t>(records.left().end() - content.begin())));
  for (unsigned feature = 0; feature < 64; ++feature) {
    if ((present >> feature & 1) == 0) continue;
    Bytes section = features.section(content);
    if (feature != kSampleTimesFeature) continue;
    data.first_time = section.next();
    data.last_time = section.next();
  }
  return data;
}

}  // namespace perfrig::harness::conformance::recordings
