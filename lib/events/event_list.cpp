#include "perfrig/events/event_list.h"

#include <iterator>
#include <utility>

namespace perfrig {

std::size_t EventList::add(Event event) {
  groups_.push_back({.first = size()});
  events_.push_back(std::move(event));
  return size() - 1;
}

std::size_t EventList::add_group(std::vector<Event> events, bool weak) {
  const std::size_t first = size();
  if (!events.empty()) groups_.push_back({first, events.size(), weak});
  std::move(events.begin(), events.end(), std::back_inserter(events_));
  return first;
}

std::size_t EventList::append(EventList other) {
  const std::size_t first = size();
  if (first == 0) {
    *this = std::move(other);
    return first;
  }
  for (const EventGroup& group : other.groups_) {
    groups_.push_back({first + group.first, group.size, group.weak});
  }
  for (Event& event : other) {
    if (event.merge_key) *event.merge_key += first;
    events_.push_back(std::move(event));
  }
  return first;
}

}  // namespace perfrig
