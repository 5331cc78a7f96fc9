// The samples of the workload's made-up profile, from which right answers are worked out.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/check/perf/workload/profile.h"

namespace perfrig::harness::conformance::recordings {

struct Frame {
  // Empty if it has no symbol.
  std::string name() const { return function->name; }
  const ProfileProgram& program() const { return kProfilePrograms[function->program]; }
  bool in_kernel() const { return function->program == kVmlinux; }
  std::uint64_t offset_in_file() const { return kTextOffset + function->offset + offset; }

  const ProfileFunction* function;
  // In the function.
  std::uint64_t offset;
  std::uint64_t address;
};

struct Sample : Scene {
  const Frame& leaf() const { return frames.front(); }
  bool is_named(std::string_view name) const { return comm == name; }

  ProfileRecord record;
  // Callee first.
  std::vector<Frame> frames;
};

using Samples = std::vector<Sample>;

// Every record, in the order of time. Each has its own period and event.
Samples records_of(unsigned traits);

// The samples alone. A sample that reads a group's counts gives one for each count that has grown.
Samples samples_of(unsigned traits);

Samples where(Samples samples, const std::function<bool(const Sample&)>& kept);
Samples of_event(const Samples& samples, int event);
// Both ends are included.
Samples between(const Samples& samples, std::uint64_t first, std::uint64_t last);
Samples changed(Samples samples, const std::function<void(Sample&)>& change);
// Each with no more than so many frames.
Samples cut_to(const Samples& samples, std::size_t depth);

std::uint64_t total_period(const Samples& samples);

// Nanoseconds as seconds, cut off after six decimals or nine.
std::string in_seconds(std::uint64_t time, int decimals = 6);

// As --time takes it, and `later` by so many nanoseconds.
std::string time_of_sample(std::size_t nth, std::int64_t later = 0);

}  // namespace perfrig::harness::conformance::recordings
