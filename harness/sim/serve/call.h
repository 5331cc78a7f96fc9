// One system call of a served program, with all that its handler may use.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "harness/sim/serve/listener.h"
#include "harness/sim/serve/process_tree.h"
#include "harness/sim/serve/program_memory.h"

namespace perfrig::harness {

// All that lasts from one call to the next.
struct ServingState {
  ServingState(SimMachine machine, const Sysfs& sysfs, int socket, int limit)
      : kernel(std::move(machine)),
        tree(sysfs, kernel.machine()),
        listener(socket),
        real_limit(limit) {}

  SimulatedKernel kernel;
  MachineTree tree;
  // It outlasts the processes, whose calls would fail without it.
  Listener listener;
  ProcessTree processes{kernel};
  // The program's real limit on descriptors.
  int real_limit;
  // The stand-in for events and folders. It is a pipe without a writer, since an event that is not
  // mapped polls as hung up.
  Descriptor stand_in = Pipe().reader;
  int events_opened = 0;
  bool has_mapped_an_event = false;
  // The events that have a `hang_up`.
  std::vector<std::weak_ptr<ServedEvent>> polled;
  bool has_handler_without_restart = false;
  std::vector<std::string> refusals;
  std::vector<std::string> notes;
};

// Adds `text` unless it is there.
void say_once(std::vector<std::string>& texts, std::string text);

struct Reply {
  enum class Kind { kAnswer, kPassToKernel, kAnswered };

  // The call's result, or minus its errno.
  Reply(std::int64_t value) : result(value) {}
  explicit Reply(Kind how) : kind(how) {}

  Kind kind = Kind::kAnswer;
  std::int64_t result = 0;
};

inline const Reply kPassToKernel{Reply::Kind::kPassToKernel};

struct Call {
  ServingState& state;
  ServedThread& thread;
  std::array<std::uint64_t, 6> arguments;
  ProgramMemory memory;
  // Set by a call that the run's figures count.
  std::optional<CallRole> role;
  ServedCall record;

  // An argument of type int, whose upper half the kernel ignores.
  int integer(std::size_t argument) const { return static_cast<int>(arguments.at(argument)); }
  // An argument that names a thread, as our id of it.
  pid_t thread_id(std::size_t argument) const {
    return state.processes.named_by(thread, integer(argument));
  }
  DescriptorTable& descriptors() const { return *thread.process->descriptors; }
  // Null if it is the real kernel's, or not open.
  ServedDescriptor* find(int fd) const;
  // Null unless `fd` is an event, and then the call counts as one on that event.
  ServedEvent* use_event(int fd, CallRole as);
  // Where /proc shows the caller's descriptor.
  std::string link_to(int fd) const;

  // Answers with a new descriptor: that `number`, or else the lowest that is free. `stand_in` is
  // the file that the real kernel holds for it.
  Reply give(ServedDescriptor descriptor, int stand_in, std::optional<int> number = {});
  // The same with the common stand-in, or with none if the process has many.
  Reply give(ServedDescriptor descriptor, std::optional<int> number = {});
};

struct Route {
  Interception interception;
  Reply (*handler)(Call&);
};

// Each is in the file of that name.
std::vector<Route> descriptor_calls();
std::vector<Route> event_calls();
std::vector<Route> file_calls();
std::vector<Route> thread_calls();

// Of an int argument, for an Interception.
inline constexpr std::uint64_t kWholeInt = 0xffffffff;

// Makes the C library's sched_getcpu() agree with the model. The thread becomes the model's caller.
void publish_cpu(ServingState& state, ServedThread& thread);

}  // namespace perfrig::harness
