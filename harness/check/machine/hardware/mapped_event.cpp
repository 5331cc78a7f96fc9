#include "harness/check/machine/hardware/mapped_event.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "harness/compare/probes/all_open.h"

namespace perfrig::harness::machine_checks {
namespace {

constexpr std::size_t kRingPages = 2;

Counters open_one(const Event& event, Kernel& kernel) {
  EventList list;
  list.add(event);
  Counters counters(std::move(list), kThisThread, {.strategy = "grouped"}, kernel);
  require_all_open(counters);
  return counters;
}

}  // namespace

int MappedEvent::Opener::open(const perf_event_attr& attr, const Site& site,
                              std::optional<int> leader) {
  perf_event_attr sampled = attr;
  sampled.sample_period = period;
  return fd = CountingKernel::open(sampled, site, leader);
}

MappedEvent::MappedEvent(const LiveMachine& machine, const Event& event, std::uint64_t period)
    : opener_(machine.kernel, tally_, period),
      counters_(open_one(event, opener_)),
      pages_(machine.map(opener_.fd, period == 0 ? 0 : kRingPages)) {}

const volatile perf_event_mmap_page& MappedEvent::header() const {
  return *reinterpret_cast<const volatile perf_event_mmap_page*>(pages_->bytes().data());
}

RecordCounts MappedEvent::records() const {
  std::span<const std::byte> ring = pages_->bytes();
  ring = ring.subspan(static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)));
  // The kernel wrote them on this thread's behalf, so they need no barrier.
  const std::uint64_t head = header().data_head;
  ring = ring.first(std::min<std::size_t>(head, ring.size()));
  RecordCounts counts;
  for (perf_event_header record{}; ring.size() >= sizeof record; ring = ring.subspan(record.size)) {
    std::memcpy(&record, ring.data(), sizeof record);
    if (record.size < sizeof record || record.size > ring.size()) {
      throw Error("the kernel wrote a record of a wrong size into an event's ring");
    }
    if (record.type == PERF_RECORD_SAMPLE) ++counts.samples;
    if (record.type == PERF_RECORD_THROTTLE) ++counts.throttles;
  }
  return counts;
}

DirectRead MappedEvent::read_directly() const {
  using enum DirectRead::Ending;
  constexpr int kMostTries = 1000;
  const volatile perf_event_mmap_page& page = header();
  for (int tries = 0; tries < kMostTries; ++tries) {
    const std::uint32_t sequence = page.lock;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const std::uint32_t index = page.index;
    const unsigned width = page.pmc_width;
    DirectRead read{kNotOffered};
    if (page.cap_user_rdpmc && index != 0 && width >= 1 && width <= 64) {
      const auto offset = static_cast<std::uint64_t>(page.offset);
      read = {kTrapped};
      if (const std::optional<std::uint64_t> raw = pages_->read_counter(index - 1)) {
        // The kernel starts a counter below zero, so that it overflows in time.
        const std::int64_t extended =
            static_cast<std::int64_t>(*raw << (64 - width)) >> (64 - width);
        read = {kRead, offset + static_cast<std::uint64_t>(extended)};
      }
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (page.lock == sequence) return read;
  }
  throw Unavailable("the machine is too busy: the event's page changed during every read");
}

}  // namespace perfrig::harness::machine_checks
