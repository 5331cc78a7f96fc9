#include "harness/sim/pmu_schedule.h"

#include <bit>
#include <limits>

namespace perfrig::harness {
namespace {

constexpr std::uint32_t counter_bit(Role role) { return 1U << static_cast<unsigned>(role); }

constexpr std::uint32_t kCanUseGeneralCounters =
    counter_bit(Role::kCycles) | counter_bit(Role::kInstructions);

}  // namespace

Demand::Demand(const SimPmu& pmu, Role role, bool exclusive)
    : events_(1),
      fixed_(pmu.has_fixed(role) || pmu.needs_slots(role) ? counter_bit(role) : 0),
      exclusive_(exclusive) {}

Demand& Demand::operator+=(const Demand& other) {
  clash_ = clash_ || other.clash_ || (fixed_ & other.fixed_ & ~kCanUseGeneralCounters) != 0;
  exclusive_ = exclusive_ || other.exclusive_;
  events_ += other.events_;
  fixed_ |= other.fixed_;
  return *this;
}

bool Demand::fits(const SimPmu& pmu, const Demand& others) const {
  if (!pmu.counters) return true;
  Demand all = *this;
  all += others;
  if (all.clash_ || (all.exclusive_ && others.events_ != 0)) return false;
  return all.events_ - static_cast<std::uint32_t>(std::popcount(all.fixed_)) <= *pmu.counters;
}

PmuSchedule::PmuSchedule(const SimPmu& pmu, bool watchdog)
    : pmu_(pmu),
      watchdog_(watchdog && pmu.kind == SimPmu::Kind::kCore ? Demand(pmu, Role::kCycles)
                                                            : Demand()),
      first_(0, std::numeric_limits<int>::min()) {}

bool PmuSchedule::add(Group group, const Demand& demand, bool pinned) {
  if (pinned && !demand.fits(pmu_, reserved())) return false;
  (pinned ? pinned_ : flexible_).emplace(group, demand);
  return true;
}

void PmuSchedule::remove(Group group) {
  if (flexible_.erase(group) == 0) pinned_.erase(group);
}

Demand PmuSchedule::reserved() const {
  Demand all = watchdog_;
  for (const auto& [group, demand] : pinned_) all += demand;
  return all;
}

std::size_t PmuSchedule::placed_from(Groups::const_iterator first, Demand taken) const {
  std::size_t placed = 0;
  for (auto group = first; placed < flexible_.size() && group->second.fits(pmu_, taken); ++placed) {
    taken += group->second;
    group = wrapped(++group);
  }
  return placed;
}

bool PmuSchedule::is_placed(Group group) const {
  auto next = wrapped(flexible_.lower_bound(first_));
  for (std::size_t left = placed_from(next, reserved()); left > 0; --left) {
    if (next->first == group) return true;
    next = wrapped(++next);
  }
  return pinned_.contains(group);
}

// The turns repeat once every group has been first, so no more than that many are worked out.
void PmuSchedule::take_turns(std::uint64_t turns, std::unordered_map<int, std::uint64_t>& had) {
  for (const auto& [group, demand] : pinned_) had[group.second] += turns;
  if (flexible_.empty()) return;
  const Demand taken = reserved();
  const std::size_t groups = flexible_.size();
  const auto start = wrapped(flexible_.lower_bound(first_));
  // By distance from `start`.
  std::vector<std::uint64_t> shares;
  auto first = start;
  for (std::size_t turn = 0; turn < std::min<std::uint64_t>(groups, turns); ++turn) {
    const std::uint64_t repeats = turns / groups + (turn < turns % groups ? 1 : 0);
    const std::size_t end = turn + placed_from(first, taken);
    if (shares.size() < end) shares.resize(end);
    for (std::size_t place = turn; place < end; ++place) shares[place] += repeats;
    first = wrapped(++first);
    if (turn + 1 == turns % groups) first_ = first->first;
  }
  auto group = start;
  for (const std::uint64_t share : shares) {
    had[group->first.second] += share;
    group = wrapped(++group);
  }
}

}  // namespace perfrig::harness
