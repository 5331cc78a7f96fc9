// Those descriptors of a served process that stand for an event, or for a file of the machine.
//
// The real kernel holds a stand-in under the same number, so that it gives that number to nothing
// else. Past a process's first events there is none: a number above the real limit needs none.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/sim/serve/call_log.h"
#include "harness/sim/serve/machine_tree.h"
#include "harness/sim/simulated_kernel.h"
#include "harness/system/pipe.h"

namespace perfrig::harness {

// Closes the model's event when the last descriptor for it goes.
struct ServedEvent {
  ServedEvent(SimulatedKernel& model, int model_descriptor, std::shared_ptr<const AskedEvent> as)
      : kernel(model), handle(model_descriptor), asked(std::move(as)) {}
  ServedEvent(const ServedEvent&) = delete;
  ServedEvent& operator=(const ServedEvent&) = delete;
  ~ServedEvent() { kernel.close(handle); }

  SimulatedKernel& kernel;
  int handle;
  std::shared_ptr<const AskedEvent> asked;
  bool is_mapped = false;
  // What a mapped event is polled through. Its writer is closed when the event hangs up.
  std::optional<Pipe> hang_up;
};

struct ServedNode {
  TreeNode node;
  // A folder's names, once it is being read, and how many have been.
  std::vector<std::string> names;
  std::size_t position = 0;
};

// It has one of `event` and `file`.
struct ServedDescriptor {
  std::shared_ptr<ServedEvent> event;
  std::shared_ptr<ServedNode> file;
  bool close_on_exec = false;
  // Whether its stand-in is the event's `hang_up`.
  bool waits_for_hang_up = false;
};

using DescriptorTable = std::map<int, ServedDescriptor>;

}  // namespace perfrig::harness
