#include "perfrig/counting/topdown_groups.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "perfrig/events/qualifiers.h"
#include "perfrig/events/topdown.h"

namespace perfrig {
namespace {

// The hardware divides up what `slots` counts, so a fraction's own modifiers would be ignored.
bool count_the_same_work(const Event& one, const Event& other) {
  const auto work = [](const Event& event) {
    return std::tie(event.exclude_user, event.exclude_kernel, event.sides, event.chosen_cpus,
                    event.cgroup);
  };
  return work(one) == work(other);
}

Event slots_for(const Event& fraction) {
  Event slots = fraction;
  slots.name = fraction.cpus ? fraction.pmu + "/slots/" : "slots";
  slots.config = kTopdownSlots;
  slots.topdown = TopdownRole::kSlots;
  slots.unit.clear();
  slots.scale = 1;
  if (slots.exclude_user != slots.exclude_kernel) {
    add_modifier_to_name(slots, slots.exclude_user ? 'k' : 'u');
  }
  return slots;
}

class TopdownGatherer {
 public:
  TopdownGatherer(std::vector<Batch>& batches, EventList& events)
      : batches_(batches), events_(events) {}

  // Groups go first, so that single events can join them.
  void gather() {
    for (Batch& batch : batches_) {
      if (batch.events.size() > 1 && first_with(TopdownRole::kFraction, batch)) lead(batch);
    }
    for (Batch& batch : batches_) {
      if (!is_single(TopdownRole::kFraction, batch)) continue;
      if (Batch* host = batch_to_join(batch.events.front())) {
        host->events.push_back(std::exchange(batch.events, {}).front());
        pin_only_the_leader(*host);
      } else {
        batch.kind = Batch::Kind::kTopdown;
        lead(batch);
      }
    }
    std::erase_if(batches_, [](const Batch& batch) { return batch.events.empty(); });
  }

 private:
  std::optional<std::size_t> first_with(TopdownRole role, const Batch& batch) const {
    const auto found = std::ranges::find_if(
        batch.events, [&](std::size_t event) { return events_[event].topdown == role; });
    return found == batch.events.end() ? std::nullopt : std::optional(*found);
  }

  bool is_single(TopdownRole role, const Batch& batch) const {
    return batch.events.size() == 1 && first_with(role, batch);
  }

  void lead(Batch& batch) {
    std::optional<std::size_t> slots = first_with(TopdownRole::kSlots, batch);
    if (!slots) slots = take_slots(events_[*first_with(TopdownRole::kFraction, batch)]);
    std::erase(batch.events, *slots);
    batch.events.insert(batch.events.begin(), *slots);
    pin_only_the_leader(batch);
  }

  std::size_t take_slots(const Event& fraction) {
    for (Batch& batch : batches_) {
      if (is_single(TopdownRole::kSlots, batch) &&
          count_the_same_work(events_[batch.events.front()], fraction)) {
        return std::exchange(batch.events, {}).front();
      }
    }
    return events_.add(slots_for(fraction));
  }

  // There is one counter for `slots`, so a second group would halve both groups' time.
  Batch* batch_to_join(std::size_t fraction) {
    const Event& wanted = events_[fraction];
    for (Batch& batch : batches_) {
      if (batch.events.size() < 2 || !first_with(TopdownRole::kSlots, batch)) continue;
      const bool has_twin = std::ranges::any_of(batch.events, [&](std::size_t event) {
        return events_[event].topdown == wanted.topdown && events_[event].config == wanted.config;
      });
      if (has_twin ||
          !count_the_same_work(events_[*first_with(TopdownRole::kSlots, batch)], wanted)) {
        continue;
      }
      lead(batch);
      return &batch;
    }
    return nullptr;
  }

  void pin_only_the_leader(const Batch& batch) {
    bool pinned = false;
    for (const std::size_t event : batch.events) {
      pinned = std::exchange(events_[event].pinned, false) || pinned;
    }
    events_[batch.events.front()].pinned = pinned;
  }

  std::vector<Batch>& batches_;
  EventList& events_;
};

}  // namespace

void gather_topdown(std::vector<Batch>& batches, EventList& events) {
  if (std::ranges::count(events, TopdownRole::kFraction, &Event::topdown) == 0) return;
  TopdownGatherer(batches, events).gather();
}

std::vector<Batch> break_up(const Batch& batch, const EventList& events) {
  const bool slots_leads = events[batch.events.front()].topdown == TopdownRole::kSlots;
  std::vector<Batch> parts;
  for (const std::size_t event : batch.events) {
    if (slots_leads && events[event].topdown == TopdownRole::kFraction) {
      parts.front().events.push_back(event);
      parts.front() = {parts.front().events, Batch::Kind::kTopdown, batch.group_read, batch.by_id};
    } else {
      parts.push_back({.events = {event}});
    }
  }
  return parts;
}

}  // namespace perfrig
