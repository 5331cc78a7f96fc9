// One point of a sweep: what is counted, where, and by which strategies.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "harness/results/measurement.h"
#include "perfrig/counting/request.h"
#include "perfrig/events/event_list.h"

namespace perfrig::harness {

struct Contender {
  std::string strategy;
  // Its variant: none, unmerged or control.
  std::string tag;
};

struct SweepCell {
  Source on = Source::kHost;
  int cpus = 1;
  int events = 1;
  int group = 1;
  std::string load = "idle";
  bool open_enabled = false;
  // The first is the one that the others are measured against.
  std::vector<Contender> contenders;

  Key key(const Contender& contender, std::string phase, std::string metric) const;
  CountingOptions options(const Contender& contender) const;
  // Page faults, context switches, migrations and minor faults in turn, in groups of `group`.
  EventList event_list() const;
  // For a line of progress.
  std::string describe() const;
};

}  // namespace perfrig::harness
