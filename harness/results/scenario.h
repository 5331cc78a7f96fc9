// One point of a comparison: what is counted, where, and by whom.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "harness/results/key.h"

namespace perfrig::harness {

// A subject as it ran in a scenario.
struct Side {
  std::string subject;
  bool unmerged = false;
  bool control = false;

  // "adaptive", or "adaptive, unmerged".
  std::string label() const { return unmerged ? subject + ", unmerged" : subject; }
  friend bool operator==(const Side&, const Side&) = default;
};

struct Scenario {
  Place on = Place::kHost;
  int cpus = 1;
  int events = 1;
  int group = 1;
  Load load = Load::kIdle;
  // What holds for all its sides. `emulated` reaches only the keys of times.
  Variant variant;
  // The first is the one that the others are measured against.
  std::vector<Side> sides;

  Key key(const Side& side, Phase phase = Phase::kTotal, const Quantity& metric = {}) const {
    Key key{side.subject, on, cpus, events, group, load, phase, metric, variant};
    key.variant.unmerged = side.unmerged;
    key.variant.control = side.control;
    key.variant.emulated = variant.emulated && metric.is_time();
    return key;
  }
  bool has(const Side& side) const { return std::ranges::count(sides, side) > 0; }
};

inline Side side_of(const Key& key) {
  return {key.subject, key.variant.unmerged, key.variant.control};
}

}  // namespace perfrig::harness
