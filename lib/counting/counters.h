// An event list, open on its target. Whatever fails, every descriptor is closed once and the
// calling thread's affinity is what it was. One thread at a time may use an instance.
#pragma once

#include <memory>
#include <string>

#include "perfrig/counting/readings.h"
#include "perfrig/counting/request.h"
#include "perfrig/events/event_list.h"
#include "perfrig/kernel/executor.h"
#include "perfrig/kernel/kernel.h"

namespace perfrig {

struct EventStatus {
  enum class State {
    kOpen,
    // The kernel refused this event.
    kNotSupported,
    // It has no site, its group was refused, or it is pinned and a read found it off the PMU.
    kNotCounted,
  };
  State state = State::kOpen;
  // Why it is not open, as a sentence for the user.
  std::string reason;
  // The errno of the refusal, if there was one.
  int code = 0;

  friend bool operator==(const EventStatus&, const EventStatus&) = default;
};

class Counters {
 public:
  // Opens the events. One that the kernel does not support is no error: see status(). Raises the
  // soft descriptor limit if it must, and leaves it raised. Throws Unavailable, with the errno, if
  // the user lacks the right or the descriptors, and InputError for a bad strategy or filter.
  Counters(EventList events, const Target& target, const CountingOptions& options = {},
           Kernel& kernel = linux_kernel(), Executor& executor = thread_executor());
  Counters(Counters&&) noexcept;
  Counters& operator=(Counters&&) noexcept;
  ~Counters();

  void enable();
  void disable();
  // Starts or stops the group of this event alone. Throws InputError if that is a hidden group.
  void switch_group(std::size_t event, bool on);
  // The result is overwritten by the next call.
  const Readings& read();
  // As the destructor does, but reports a failure. Only the queries below may follow it.
  void close();

  // As they are counted. A `slots` that topdown events lacked is at the end, and an event that its
  // PMU takes only for the host has the modifier H.
  const EventList& events() const;
  const EventStatus& status(std::size_t event) const;
  // CPUs that were offline at open, or that a read found to have stopped counting. The kernel does
  // not revive their counters; their readings stay at what they had reached.
  CpuMap lost_cpus() const;

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace perfrig
