// A measurement with fewer counters than were asked for would cost too little and count too little.
#pragma once

#include "perfrig/counting/counters.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {

// Throws Unavailable, with the reason, for the first event that is not open.
inline void require_all_open(const Counters& counters) {
  for (std::size_t event = 0; event < counters.events().size(); ++event) {
    const EventStatus& status = counters.status(event);
    if (status.state != EventStatus::State::kOpen) throw Unavailable(status.reason, status.code);
  }
}

}  // namespace perfrig::harness
