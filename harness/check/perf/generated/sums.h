// The oracle's arithmetic: what each row must hold, from what the kernel answered.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/check/perf/generated/counters.h"
#include "harness/check/perf/generated/printed.h"

namespace perfrig::harness::generated {

// The counters of one event in one place, in one interval or run.
struct Sum {
  // Scaled for multiplexing, and not by the event's unit.
  long double value = 0;
  std::uint64_t enabled = 0;
  std::uint64_t running = 0;
  std::size_t counters = 0;
  // Of these, how many did not run or could not be read.
  std::size_t idle = 0;
  // Further readings of a per-package counter, which are in no sum.
  std::size_t dropped = 0;
  std::set<Cpu> cpus;

  bool ran() const { return running > 0; }
};

// How far two multiplexed copies of a metric's event may differ, as they take other turns.
inline constexpr double kCopiesDiffer = 3e-3;

// By the places' labels.
using Sums = std::map<std::string, Sum>;

// Of some of an event's parts together.
Sums sums_of(const Case& made, const TracedCounters& counters, const WantedEvent& event,
             const std::vector<const Part*>& parts, Page page, std::size_t run);

// The pages that the case prints.
std::vector<Page> pages_of(const Case& made);

// Such as " in interval 2"; empty where there is only one page.
std::string page_text(const Case& made, Page page);

}  // namespace perfrig::harness::generated
