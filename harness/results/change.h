// A step in a tracked series.
#pragma once

#include <string>

#include "harness/stats/outcome.h"

namespace perfrig::harness {

enum class ChangeState { kOpen, kAccepted, kGone };

struct Change {
  std::string series;
  // Of the first changed point.
  std::string date;
  double ratio = 1;
  Outcome outcome = Outcome::kRegressed;
  ChangeState state = ChangeState::kOpen;
};

}  // namespace perfrig::harness
