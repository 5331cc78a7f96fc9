// Says whether what a PMU measured is right, by the rules of judges.h. Nothing here measures.
#pragma once

#include <map>

#include "harness/check/machine/judges.h"

namespace perfrig::harness::machine_checks {

// What each counter of a group made of a loop, and of one twice as long. The difference leaves out
// the code that starts and stops them.
struct LoopCounts {
  struct Counter {
    std::uint64_t once = 0;
    std::uint64_t twice = 0;
  };
  std::string event;
  // By the shorter loop.
  std::uint64_t executed = 0;
  // Otherwise the handlers of interrupts are counted too.
  bool user_only = true;
  std::vector<Counter> counters;
};
Judgement judge_loop_counts(const LoopCounts& counts);

double gigahertz(const Reading& cycles);
Judgement judge_cycles(std::uint64_t turns, const Reading& cycles);

// Of one group, over a loop and many system calls.
struct ModeCounts {
  std::string event;
  std::uint64_t user = 0;
  std::uint64_t kernel = 0;
  std::uint64_t whole = 0;
};
Judgement judge_modes(const ModeCounts& counts);

// `counts` are of runs of the same loop.
Judgement judge_repeats(const std::string& event, std::vector<std::uint64_t> counts);

struct GroupCapacity {
  std::string event;
  // The largest group that opened.
  std::size_t opened = 0;
  // What the members counted, of the largest group that ran.
  std::vector<std::uint64_t> counts;
  bool nmi_watchdog = false;
};
Judgement judge_group_capacity(const GroupCapacity& capacity);

// `readings` are of more events than there are counters; one event alone counts `expected`.
Judgement judge_multiplexing(std::uint64_t expected, const std::vector<Reading>& readings);

struct RecordCounts {
  std::uint64_t samples = 0;
  std::uint64_t throttles = 0;
};
struct SampleCounts {
  std::string event;
  std::uint64_t period = 0;
  std::uint64_t counted = 0;
  RecordCounts records;
  // It may count on while a host keeps the CPU from taking interrupts.
  bool follows_time = false;
};
Judgement judge_samples(const SampleCounts& counts);

// A read of a counter without a system call.
struct DirectRead {
  enum class Ending { kRead, kNotOffered, kTrapped };
  Ending ending = Ending::kRead;
  std::uint64_t value = 0;
};
Judgement judge_direct_read(const std::string& event, const Reading& before,
                            const DirectRead& direct, const Reading& after);

// The numbered PMUs of one name, such as uncore_imc.
struct UncoreCounts {
  // Where they move on every sound machine.
  enum class Moves { kEverywhere, kSomewhere, kPerhaps };
  std::string family;
  Moves expected = Moves::kPerhaps;
  // For each CPU of their cpumask, whether any of them did.
  std::map<Cpu, bool> moved;
};
Judgement judge_uncore(const std::vector<UncoreCounts>& tried,
                       const std::vector<std::string>& untried);

}  // namespace perfrig::harness::machine_checks
