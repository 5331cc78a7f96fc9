// The arguments of perf_event_open(), as Linux 7.3 takes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "harness/sim/sim_pmu.h"
#include "perfrig/kernel/kernel.h"

namespace perfrig::harness {

struct OpenCall {
  perf_event_attr attr{};
  // These lie past the end of older headers' perf_event_attr.
  std::uint64_t config3 = 0;
  std::uint64_t config4 = 0;
  // Thread 0 is the caller. A pid or CPU of -1 is absent.
  Site site;
  std::optional<int> leader;
  // PERF_FLAG_*.
  std::uint64_t flags = 0;
  // With PERF_FLAG_PID_CGROUP, in place of the thread: anything that tells the cgroup from others.
  std::optional<std::uint64_t> cgroup;

  EventCode code() const {
    return {attr.type, attr.config, attr.config1, attr.config2, config3, config4};
  }
};

// What the kernel writes back to attr.size when it answers E2BIG for an attribute.
inline constexpr std::uint32_t kKnownAttrSize = 144;

// How many bytes the kernel reads of an attribute with this `size`; none if it answers E2BIG.
std::optional<std::size_t> attr_bytes(std::uint32_t size);

// Fills the attribute from that many bytes. False, which is E2BIG, if any that it does not know is
// set.
bool copy_attr(std::span<const std::byte> bytes, OpenCall& call);

// The errno for flags or an attribute that no PMU would take, or 0.
int malformed(const OpenCall& call);

// PERF_FORMAT_LOST, which older headers lack.
inline constexpr std::uint64_t kFormatLost = 1U << 4;

// How many words a read in this format gives, for an event in a group of this size.
std::size_t read_words(std::uint64_t format, std::size_t members);

// The model takes no samples: it refuses such an event with EOPNOTSUPP.
inline bool is_sampling(const perf_event_attr& attr) { return attr.sample_period != 0; }

}  // namespace perfrig::harness
