// The kernel opens a topdown event only in a group that `slots` leads, and each just once in it.
#pragma once

#include <vector>

#include "perfrig/counting/plan.h"

namespace perfrig {

// Puts `slots` at the head of each batch that has a topdown event, and lets single ones share a
// batch. A `slots` that the list lacks is added at its end, so no position changes, and planning
// that longer list adds no more.
void gather_topdown(std::vector<Batch>& batches, EventList& events);

// What a batch breaks into: single events, but `slots` keeps its topdown events.
std::vector<Batch> break_up(const Batch& batch, const EventList& events);

}  // namespace perfrig
