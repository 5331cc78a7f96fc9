// The groups that compete for one PMU's counters, on one CPU or in one thread. Pinned groups keep
// theirs. The others take turns: each turn places them in order, from that turn's first, until one
// does not fit. The order is that of their configs, so that it does not depend on that of opening.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>

#include "harness/sim/sim_pmu.h"

namespace perfrig::harness {

// The counters that some events need at once.
class Demand {
 public:
  Demand() = default;
  // Of one event. An exclusive one shares the PMU with no other group.
  Demand(const SimPmu& pmu, Role role, bool exclusive = false);

  Demand& operator+=(const Demand& other);
  // Whether a group's own demand fits beside that of other groups.
  bool fits(const SimPmu& pmu, const Demand& others) const;

 private:
  std::uint32_t events_ = 0;
  // By Role, the fixed counters that are wanted. Each saves one general counter.
  std::uint32_t fixed_ = 0;
  // Two events want a counter for which there is no substitute.
  bool clash_ = false;
  bool exclusive_ = false;
};

class PmuSchedule {
 public:
  // A leader's config and id.
  using Group = std::pair<std::uint64_t, int>;

  PmuSchedule(const SimPmu& pmu, bool watchdog);

  // False, and nothing changes, for a pinned group that does not fit.
  bool add(Group group, const Demand& demand, bool pinned);
  void remove(Group group);
  bool empty() const { return pinned_.empty() && flexible_.empty(); }

  bool is_placed(Group group) const;
  // Lets that many turns pass, and adds to `had`, by leader, the number that each group got.
  void take_turns(std::uint64_t turns, std::unordered_map<int, std::uint64_t>& had);

 private:
  using Groups = std::map<Group, Demand>;

  Groups::const_iterator wrapped(Groups::const_iterator group) const {
    return group == flexible_.end() ? flexible_.begin() : group;
  }
  Demand reserved() const;
  // How many groups are placed in a turn that starts with this one.
  std::size_t placed_from(Groups::const_iterator first, Demand taken) const;

  const SimPmu& pmu_;
  Demand watchdog_;
  Groups pinned_;
  Groups flexible_;
  // This turn starts with the first group that is not before it.
  Group first_;
};

}  // namespace perfrig::harness
