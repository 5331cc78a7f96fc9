#include "harness/check/perf/generated/counters.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <cerrno>
#include <span>

namespace perfrig::harness::generated {
namespace {

bool is_encoded_as(const TracedCounter& counter, const Part& part) {
  return std::ranges::count(part.codes, counter.call().code()) > 0;
}

std::uint64_t running_of(const TracedCounter& counter) {
  return counter.answers.front().value_or(Answer()).running;
}

// Two parts of a hybrid machine may have one encoding, and differ only in their CPUs.
bool may_be_of(const TracedCounter& counter, const Part& part) {
  const std::optional<Cpu> cpu = counter.call().site.cpu;
  const bool on_other_cores = part.pmu != nullptr && cpu && !part.pmu->covers(*cpu);
  return is_encoded_as(counter, part) && !on_other_cores;
}

}  // namespace

TracedCounters::TracedCounters(const Case& made, const std::vector<ServedCall>& trace) {
  follow(trace);
  for (const TracedCounter& counter : all_) {
    if (!counter.answers.empty()) assign(counter, made);
  }
}

void TracedCounters::follow(const std::vector<ServedCall>& trace) {
  std::map<std::uint64_t, int> ids;
  std::size_t run = 0;
  bool has_read = false;
  for (const ServedCall& call : trace) {
    if (!call.event) continue;
    const int number = call.event->number;
    if (call.role == CallRole::kOpen) {
      if (std::exchange(has_read, false)) ++run;
      if (number != 0) places_[number] = all_.size();
      all_.push_back({.asked = call.event.get(), .run = run, .refusal = call.error});
      continue;
    }
    TracedCounter& counter = all_.at(places_.at(number));
    // perf asks for the rest of a group that has lost a member.
    if (call.role == CallRole::kRead && call.error != ENOSPC) {
      has_read = true;
      ++counter.reads;
      share_out(call, ids);
    } else if (call.role == CallRole::kSetUp && !call.words.empty()) {
      ids[call.words.front()] = number;
    }
    counter.was_enabled = counter.was_enabled || call.role == CallRole::kEnable;
    counter.was_closed = counter.was_closed || (call.role == CallRole::kClose && call.counted);
  }
}

// A read gives a value and the times or, for a group, its size, the times and each member's value.
void TracedCounters::share_out(const ServedCall& read, const std::map<std::uint64_t, int>& ids) {
  TracedCounter& counter = all_.at(places_.at(read.event->number));
  const std::vector<std::uint64_t>& words = read.words;
  if (words.empty()) return counter.answers.push_back(std::nullopt);
  const std::uint64_t format = counter.call().attr.read_format;
  std::size_t at = 1;
  Answer answer{words[0]};
  if ((format & PERF_FORMAT_TOTAL_TIME_ENABLED) != 0) answer.enabled = words.at(at++);
  if ((format & PERF_FORMAT_TOTAL_TIME_RUNNING) != 0) answer.running = words.at(at++);
  if ((format & PERF_FORMAT_GROUP) == 0) return counter.answers.push_back(answer);

  const std::size_t width = (words.size() - at) / std::max<std::uint64_t>(words[0], 1);
  // Without ids, the values are in the order in which the members were opened.
  std::vector<TracedCounter*> members;
  for (TracedCounter& other :
       (format & PERF_FORMAT_ID) == 0 ? std::span(all_) : std::span<TracedCounter>()) {
    const bool is_open = other.refusal == 0 && !other.was_closed;
    if (is_open && other.leader() == counter.leader()) members.push_back(&other);
  }
  for (std::size_t member = 0; at < words.size(); at += width, ++member) {
    answer.value = words[at];
    const bool has_id = (format & PERF_FORMAT_ID) != 0 && ids.contains(words.at(at + 1));
    if (has_id) {
      all_.at(places_.at(ids.at(words[at + 1]))).answers.emplace_back(answer);
    } else if (words[0] == 1) {
      counter.answers.emplace_back(answer);
    } else if (members.size() == words[0]) {
      members.at(member)->answers.emplace_back(answer);
    }
  }
}

// An event that is named twice has its counters in the order of their opens.
void TracedCounters::assign(const TracedCounter& counter, const Case& made) {
  const auto is_beside = [&](const TracedCounter* other) {
    return other->run == counter.run && other->call().site == counter.call().site;
  };
  for (const WantedEvent& event : made.events) {
    const bool wants_kernel_only = event.modifiers == "k";
    if (event.implied && wants_kernel_only != (counter.call().attr.exclude_user != 0)) continue;
    for (const Part& part : event.parts) {
      if (!may_be_of(counter, part)) continue;
      std::vector<const TracedCounter*>& own = assigned_[&part];
      const auto twin = std::ranges::find_if(own, is_beside);
      if (twin == own.end()) return own.push_back(&counter);
      // Any copy may be the one that a metric uses, so the one that ran least decides.
      if (event.implied && running_of(counter) < running_of(**twin)) *twin = &counter;
    }
  }
  strays_.push_back(&counter);
}

std::vector<const TracedCounter*> TracedCounters::of(const Part& part, std::size_t run) const {
  if (!assigned_.contains(&part)) return {};
  std::vector<const TracedCounter*> found = assigned_.at(&part);
  std::erase_if(found, [&](const TracedCounter* counter) { return counter->run != run; });
  return found;
}

std::vector<const TracedCounter*> TracedCounters::tried_for(const Part& part) const {
  std::vector<const TracedCounter*> found;
  for (const TracedCounter& counter : all_) {
    if (is_encoded_as(counter, part)) found.push_back(&counter);
  }
  return found;
}

}  // namespace perfrig::harness::generated
