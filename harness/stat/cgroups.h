// Gives events their cgroups, as -G and --for-each-cgroup name them.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "perfrig/events/event_list.h"
#include "perfrig/metrics/plan.h"
#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

// Owns the descriptors that the events are given. Throws InputError for a cgroup that does not
// exist, and Unavailable if no mounted hierarchy has the perf_event controller.
class StatCgroups {
 public:
  // Gives the events from `first` on one name each, or all the only name. An empty name is none.
  void assign(std::span<const std::string> names, EventList& events, std::size_t first);
  // Repeats the events and their metrics for each cgroup that a name or a pattern stands for.
  void repeat_for_each(std::span<const std::string> patterns, EventList& events,
                       std::vector<BoundMetric>& metrics);

  bool empty() const { return folders_.empty(); }

 private:
  const std::string& root();
  Cgroup open(const std::string& name);
  std::vector<std::string> matching(const std::string& pattern);

  std::optional<std::string> root_;
  std::map<std::string, Descriptor> folders_;
};

}  // namespace perfrig::harness
