// Opens a plan, and changes it where the kernel refuses. Every fallback is here, decided between
// passes and from the whole table, so that the outcome is the same under every schedule.
#pragma once

#include <vector>

#include "perfrig/counting/counters.h"
#include "perfrig/counting/passes.h"

namespace perfrig {

struct Opened {
  // Those that are open.
  std::vector<Batch> batches;
  // By event.
  std::vector<EventStatus> statuses;
  // By site: a CPU that is offline, or a thread that has ended.
  std::vector<bool> dropped;
};

// `events` are those of `table`; one that opens only in another form is left in that form. If it
// throws, what it had opened is still in `table`.
Opened open_batches(std::vector<Batch> batches, EventList& events, CounterTable& table,
                    Passes& passes, Kernel& kernel, const Target& target, bool enabled);

}  // namespace perfrig
