// What one read pass found: a raw reading for each event at each site.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "perfrig/kernel/kernel.h"

namespace perfrig {

// Totals since the counter was opened. Times are nanoseconds.
struct Reading {
  std::uint64_t value = 0;
  std::uint64_t enabled = 0;
  std::uint64_t running = 0;

  friend bool operator==(const Reading&, const Reading&) = default;
};

// The value that a multiplexed counter would have reached had it run all the time. Exact, up to
// the largest value that fits. Nothing for a counter that never ran.
std::optional<std::uint64_t> scaled(const Reading& reading);

class Readings {
 public:
  Readings() = default;
  Readings(std::size_t events, std::vector<Site> sites)
      : events_(events), sites_(std::move(sites)), cells_(events * sites_.size()) {}

  std::size_t events() const { return events_; }
  // CPUs in ascending order, then threads.
  const std::vector<Site>& sites() const { return sites_; }

  // By positions in the event list and in sites(). Empty where the event is not open.
  const std::optional<Reading>& at(std::size_t event, std::size_t site) const {
    return cells_[site * events_ + event];
  }
  std::optional<Reading>& at(std::size_t event, std::size_t site) {
    return cells_[site * events_ + event];
  }

  friend bool operator==(const Readings&, const Readings&) = default;

 private:
  std::size_t events_ = 0;
  std::vector<Site> sites_;
  std::vector<std::optional<Reading>> cells_;
};

}  // namespace perfrig
