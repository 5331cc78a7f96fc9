// The events of one measurement, in the user's order and groups.
#pragma once

#include <vector>

#include "perfrig/events/event.h"

namespace perfrig {

// Events that go on and off the PMU together; the first is the leader. A single event is a group
// of one.
struct EventGroup {
  std::size_t first = 0;
  std::size_t size = 1;
  // If the kernel will not have them together, count them apart.
  bool weak = false;
};

class EventList {
 public:
  // Each gives the position in the list of the first event that it adds.
  std::size_t add(Event event);
  std::size_t add_group(std::vector<Event> events, bool weak = false);
  std::size_t append(EventList other);

  void reserve(std::size_t events) { events_.reserve(events); }

  std::size_t size() const { return events_.size(); }
  bool empty() const { return events_.empty(); }
  const Event& operator[](std::size_t index) const { return events_[index]; }
  Event& operator[](std::size_t index) { return events_[index]; }
  auto begin() const { return events_.begin(); }
  auto end() const { return events_.end(); }
  auto begin() { return events_.begin(); }
  auto end() { return events_.end(); }
  const std::vector<EventGroup>& groups() const { return groups_; }

 private:
  std::vector<Event> events_;
  std::vector<EventGroup> groups_;
};

}  // namespace perfrig
