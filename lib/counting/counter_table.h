// The descriptors of an event list, by event and site, and the operations on one of them. It owns
// the descriptors. Operations on different sites may run at once; none throws, each notes what
// went wrong at its site.
#pragma once

#include <optional>
#include <vector>

#include "perfrig/counting/plan.h"
#include "perfrig/counting/readings.h"

namespace perfrig {

class CounterTable {
 public:
  struct Counter {
    std::uint64_t id = 0;
    int fd = -1;
    // The errno with which the last open was refused.
    std::int16_t refusal = 0;
    // Kept for leaders only.
    bool on = false;
    // It is pinned, and lost its place on the PMU.
    bool evicted = false;
  };

  // A call that failed on an open descriptor.
  struct Failure {
    enum class Call { kSetFilter, kGetId, kEnable, kRead, kDisable, kClose };
    Call call;
    std::size_t event;
    int code;
  };

  struct alignas(64) SiteState {
    // The first one.
    std::optional<Failure> failure;
    // A group came apart, which the kernel does when its CPU goes offline.
    bool dissolved = false;
    bool has_evictions = false;
  };

  CounterTable(Kernel& kernel, const EventList& events, const Target& target, bool open_enabled);
  CounterTable(const CounterTable&) = delete;
  CounterTable& operator=(const CounterTable&) = delete;
  ~CounterTable();

  const EventList& events() const { return events_; }
  const std::vector<Site>& sites() const { return readings_.sites(); }
  const Readings& readings() const { return readings_; }
  Counter& at(std::size_t event, std::size_t site) {
    return counters_[site * events_.size() + event];
  }
  SiteState& state(std::size_t site) { return states_[site]; }
  bool is_wanted(std::size_t event, std::size_t site) const {
    return counts_at(events_[event], sites()[site], target_);
  }

  // The errno of a refusal, or 0. A member's leader must be open.
  int open(std::size_t site, const Batch& batch, std::size_t event);
  void close(std::size_t site, std::size_t event);
  // These do nothing where the batch is not open.
  void switch_to(bool on, std::size_t site, const Batch& batch);
  void read(std::size_t site, const Batch& batch);

 private:
  perf_event_attr attributes(const Batch& batch, std::size_t event, const Site& site) const;
  std::span<const std::uint64_t> read_words(std::size_t site, std::size_t event,
                                            std::span<std::uint64_t> buffer);
  void read_singly(std::size_t site, const Batch& batch);
  void read_group(std::size_t site, const Batch& batch);
  void note(std::size_t site, Failure::Call call, std::size_t event, long result);

  Kernel& kernel_;
  const EventList& events_;
  const Target& target_;
  const bool open_enabled_;
  Readings readings_;
  std::vector<Counter> counters_;
  std::vector<SiteState> states_;
};

}  // namespace perfrig
