// Every strategy. To add one, define it in the file of its schedule and name it here.
#pragma once

#include "perfrig/counting/strategy.h"

// Oldest first. It is a macro so that one list both declares them and orders them.
#define PERFRIG_STRATEGIES                                                                  \
  kNaiveStrategy, kGroupedStrategy, kAffinityStrategy, kWorkersStrategy, kAdaptiveStrategy, \
      kSelectiveStrategy

namespace perfrig {

extern const Strategy PERFRIG_STRATEGIES;

}  // namespace perfrig
