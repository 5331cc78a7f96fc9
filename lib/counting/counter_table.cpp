#include "perfrig/counting/counter_table.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>
#include <utility>

#include "perfrig/counting/read_format.h"

namespace perfrig {

CounterTable::CounterTable(Kernel& kernel, const EventList& events, const Target& target,
                           bool open_enabled)
    : kernel_(kernel),
      events_(events),
      target_(target),
      open_enabled_(open_enabled),
      readings_(events.size(), plan_sites(events, target)),
      counters_(events.size() * sites().size()),
      states_(sites().size()) {}

CounterTable::~CounterTable() {
  for (const Counter& counter : counters_) {
    if (counter.fd >= 0) kernel_.close(counter.fd);
  }
}

perf_event_attr CounterTable::attributes(const Batch& batch, std::size_t event,
                                         const Site& site) const {
  const Event& wanted = events_[event];
  const bool leads = event == batch.events.front();
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = wanted.type;
  attr.config = wanted.config;
  attr.config1 = wanted.config1;
  attr.config2 = wanted.config2;
  attr.exclude_user = wanted.exclude_user;
  attr.exclude_kernel = wanted.exclude_kernel;
  attr.exclude_hv = wanted.exclude_hv;
  attr.exclude_guest = wanted.sides == GuestSides::kHost;
  attr.exclude_host = wanted.sides == GuestSides::kGuest;
  attr.pinned = wanted.pinned;
  attr.read_format = !batch.group_read ? kSingleReadFormat
                     : batch.by_id     ? kGroupReadFormat
                                       : kOrderedReadFormat;
  attr.inherit = site.thread && target_.inherit;
  attr.enable_on_exec = leads && site.thread && target_.enable_on_exec;
  // Members follow their leader. A hidden group shares its leader's times, so it starts only when
  // it is whole.
  attr.disabled =
      leads && (!open_enabled_ || attr.enable_on_exec || batch.kind == Batch::Kind::kHidden);
  return attr;
}

int CounterTable::open(std::size_t site, const Batch& batch, std::size_t event) {
  const std::size_t leader = batch.events.front();
  const perf_event_attr attr = attributes(batch, event, sites()[site]);
  const auto group = event == leader ? std::nullopt : std::optional(at(leader, site).fd);
  const Event& wanted = events_[event];
  OpenExtras extras{wanted.config3, wanted.config4};
  if (wanted.cgroup) extras.cgroup = wanted.cgroup->descriptor;
  const int fd = extras == OpenExtras{}
                     ? kernel_.open(attr, sites()[site], group)
                     : kernel_.open_with_extras(attr, extras, sites()[site], group);
  Counter& counter = at(event, site);
  if (fd < 0) return counter.refusal = static_cast<std::int16_t>(-fd);
  counter = {.fd = fd, .on = !attr.disabled || attr.enable_on_exec};
  if (batch.group_read && batch.by_id) {
    note(site, Failure::Call::kGetId, event, kernel_.get_id(fd, counter.id));
  }
  if (!wanted.filter.empty()) {
    note(site, Failure::Call::kSetFilter, event, kernel_.set_filter(fd, wanted.filter.c_str()));
  }
  return 0;
}

void CounterTable::close(std::size_t site, std::size_t event) {
  // Linux frees a descriptor even when close() fails, so there is never a second try.
  const int fd = std::exchange(at(event, site).fd, -1);
  if (fd >= 0) note(site, Failure::Call::kClose, event, kernel_.close(fd));
}

void CounterTable::switch_to(bool on, std::size_t site, const Batch& batch) {
  Counter& leader = at(batch.events.front(), site);
  if (leader.fd < 0 || leader.on == on) return;
  const int result = on ? kernel_.enable(leader.fd) : kernel_.disable(leader.fd);
  if (result == 0) leader.on = on;
  note(site, on ? Failure::Call::kEnable : Failure::Call::kDisable, batch.events.front(), result);
}

// Empty if there is no reading.
std::span<const std::uint64_t> CounterTable::read_words(std::size_t site, std::size_t event,
                                                        std::span<std::uint64_t> buffer) {
  long bytes = kernel_.read(at(event, site).fd, buffer);
  // A child that is exiting takes its copy of a group apart one event at a time.
  constexpr int kMostWaits = 5000;
  for (int waits = 0; bytes == -ECHILD && waits < kMostWaits; ++waits) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    bytes = kernel_.read(at(event, site).fd, buffer);
  }
  const std::size_t words = bytes > 0 ? static_cast<std::size_t>(bytes) / sizeof buffer[0] : 0;
  if (words >= kReadHeaderWords) return buffer.first(words);
  if (bytes == 0) {
    at(event, site).evicted = states_[site].has_evictions = true;
  } else {
    note(site, Failure::Call::kRead, event, bytes < 0 ? bytes : -EIO);
  }
  return {};
}

void CounterTable::read_group(std::size_t site, const Batch& batch) {
  std::array<std::uint64_t, kLargestReadWords> buffer;
  std::span<const std::uint64_t> words = read_words(site, batch.events.front(), buffer);
  const auto members = static_cast<std::size_t>(std::ranges::count_if(
      batch.events, [&](std::size_t event) { return at(event, site).fd >= 0; }));
  std::size_t position = 0;
  for (const std::size_t event : batch.events) {
    const Counter& counter = at(event, site);
    if (counter.fd < 0) continue;
    std::optional<Reading>& reading = readings_.at(event, site);
    const auto find = [&](std::size_t place, std::size_t among) -> std::optional<Reading> {
      if (words.empty()) return std::nullopt;
      if (batch.by_id) return find_member(words, counter.id, place);
      // A user's own Kernel may give every group's ids, which earlier releases always asked for.
      if (words[0] == among && words.size() == kReadHeaderWords + 2 * among) {
        return Reading{words[kReadHeaderWords + 2 * place], words[1], words[2]};
      }
      return member_at(words, place, among);
    };
    reading = find(position++, members);
    if (reading || words.empty()) continue;
    // Each member is now a group of one, and still holds what it had counted.
    states_[site].dissolved = true;
    if (position > 1) words = read_words(site, event, buffer);
    reading = find(0, 1);
  }
}

void CounterTable::read(std::size_t site, const Batch& batch) {
  if (at(batch.events.front(), site).fd < 0) return;
  batch.group_read ? read_group(site, batch) : read_singly(site, batch);
  if (!sites()[site].cpu || !sites()[site].thread) return;
  // The time that the thread spent on other CPUs is not to be made up for.
  for (const std::size_t event : batch.events) {
    if (auto& reading = readings_.at(event, site)) reading->enabled = reading->running;
  }
}

void CounterTable::read_singly(std::size_t site, const Batch& batch) {
  const Counter& leader = at(batch.events.front(), site);
  for (const std::size_t event : batch.events) {
    if (at(event, site).fd < 0) continue;
    std::array<std::uint64_t, kReadHeaderWords> buffer;
    const std::span<const std::uint64_t> words = read_words(site, event, buffer);
    readings_.at(event, site) = words.empty() || leader.evicted
                                    ? std::nullopt
                                    : std::optional(Reading{words[0], words[1], words[2]});
  }
}

void CounterTable::note(std::size_t site, Failure::Call call, std::size_t event, long result) {
  std::optional<Failure>& failure = states_[site].failure;
  if (result < 0 && !failure) failure = Failure{call, event, static_cast<int>(-result)};
}

}  // namespace perfrig
