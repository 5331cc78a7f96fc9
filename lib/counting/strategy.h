// The named ways of counting. A strategy is a pair: which operations there are (the plan's
// options), and from where and in what order they run (the schedule).
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig {

class Executor;
class Kernel;
class Schedule;

struct Strategy {
  std::string_view name;
  // One read for each group, not for each event.
  bool group_read;
  // Puts events that never compete for a counter into hidden groups.
  bool merges;
  // May start workers, whose system calls vary from run to run on a real kernel.
  bool threaded;
  std::unique_ptr<Schedule> (*make_schedule)(Kernel&, Executor&);
  // Asks for each member's id, as perf does. That is one more system call for each counter.
  bool asks_ids = true;
};

// Oldest first.
std::vector<std::string> strategy_names();

// Throws InputError for an unknown name.
const Strategy& find_strategy(std::string_view name);

}  // namespace perfrig
