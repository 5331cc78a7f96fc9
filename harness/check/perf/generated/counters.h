// What the simulated kernel handed out, counter by counter, and which event each counter is of.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "harness/check/perf/generated/case.h"
#include "harness/sim/serve/call_log.h"

namespace perfrig::harness::generated {

struct Answer {
  std::uint64_t value = 0;
  std::uint64_t enabled = 0;
  std::uint64_t running = 0;
};

struct TracedCounter {
  const AskedEvent* asked = nullptr;
  // Of -r, from 0.
  std::size_t run = 0;
  // The errno of its open, or 0.
  int refusal = 0;
  // For each read of it or of its group; nothing where that failed.
  std::vector<std::optional<Answer>> answers;
  // Of its own descriptor.
  std::size_t reads = 0;
  bool was_enabled = false;
  bool was_closed = false;

  const OpenCall& call() const { return asked->call; }
  // The number of its group's leader, which may be its own.
  int leader() const { return call().leader.value_or(asked->number); }
};

// The pointers lead into the case and the trace, which must outlive this.
class TracedCounters {
 public:
  TracedCounters(const Case& made, const std::vector<ServedCall>& trace);
  TracedCounters(const TracedCounters&) = delete;
  TracedCounters& operator=(const TracedCounters&) = delete;

  // In the order of their opens. A program's probes are among them, and are never read.
  const std::vector<TracedCounter>& all() const { return all_; }
  // Those of this part that were read in that run.
  std::vector<const TracedCounter*> of(const Part& part, std::size_t run) const;
  // Those with this part's encoding, whatever became of them.
  std::vector<const TracedCounter*> tried_for(const Part& part) const;
  // Those that were read, and are of none of the case's events.
  const std::vector<const TracedCounter*>& strays() const { return strays_; }

 private:
  void follow(const std::vector<ServedCall>& trace);
  void share_out(const ServedCall& read, const std::map<std::uint64_t, int>& ids);
  void assign(const TracedCounter& counter, const Case& made);

  std::vector<TracedCounter> all_;
  // By an event's number, its place in `all_`.
  std::map<int, std::size_t> places_;
  std::map<const Part*, std::vector<const TracedCounter*>> assigned_;
  std::vector<const TracedCounter*> strays_;
};

}  // namespace perfrig::harness::generated
