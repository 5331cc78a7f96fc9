#include "harness/check/perf/recordings/profile.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfrig::harness::conformance::recordings {

Samples records_of(unsigned traits) {
  std::vector<ProfileRecord> records(kMostRecords);
  records.resize(static_cast<std::size_t>(profile_records(traits, records.data())));
  Samples all;
  for (const ProfileRecord& record : records) {
    Sample sample{*record.scene, record, {}};
    sample.period = record.period;
    sample.event = record.event;
    for (std::size_t depth = 0; record.chain[depth] != '\0'; ++depth) {
      sample.frames.push_back({profile_function(record.chain[depth]), frame_offset(&record, depth),
                               frame_address(&record, depth)});
    }
    all.push_back(sample);
  }
  return all;
}

Samples samples_of(unsigned traits) {
  Samples samples;
  for (Sample sample : records_of(traits)) {
    if (sample.kind != kSamples) continue;
    samples.push_back(sample);
    sample.event = 1;
    sample.period = sample.record.member_period;
    if ((traits & kLeaderSampled) != 0 && sample.period > 0) samples.push_back(sample);
  }
  return samples;
}

Samples where(Samples samples, const std::function<bool(const Sample&)>& kept) {
  std::erase_if(samples, std::not_fn(kept));
  return samples;
}

Samples of_event(const Samples& samples, int event) {
  return where(samples, [&](const Sample& it) { return it.event == event; });
}

Samples between(const Samples& samples, std::uint64_t first, std::uint64_t last) {
  return where(samples,
               [&](const Sample& it) { return first <= it.record.time && it.record.time <= last; });
}

Samples changed(Samples samples, const std::function<void(Sample&)>& change) {
  std::ranges::for_each(samples, change);
  return samples;
}

Samples cut_to(const Samples& samples, std::size_t depth) {
  return changed(samples, [&](Sample& it) { it.frames.resize(std::min(depth, it.frames.size())); });
}

std::uint64_t total_period(const Samples& samples) {
  std::uint64_t total = 0;
  for (const Sample& sample : samples) total += sample.period;
  return total;
}

std::string in_seconds(std::uint64_t time, int decimals) {
  constexpr std::uint64_t kSecond = 1'000'000'000;
  return fmt::format("{}.{:0{}}", time / kSecond, time % kSecond / (decimals == 6 ? 1000 : 1),
                     decimals);
}

std::string time_of_sample(std::size_t nth, std::int64_t later) {
  return in_seconds(samples_of(0).at(nth).record.time + static_cast<std::uint64_t>(later), 9);
}

}  // namespace perfrig::harness::conformance::recordings
