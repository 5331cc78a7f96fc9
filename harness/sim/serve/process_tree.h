// The processes and threads of a served program, kept in step with the model's.
//
// The listener shows a fork before it happens and never its result. So what the child inherits is
// set aside then, and handed over at the child's first call or the parent's next.
#pragma once

#include <sys/types.h>

#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "harness/sim/serve/descriptor_table.h"
#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

struct ServedProcess {
  pid_t id = 0;
  // A pidfd.
  Descriptor handle;
  std::shared_ptr<DescriptorTable> descriptors;
  // Set while the current folder is one of the machine's, which the real kernel cannot enter.
  std::optional<std::string> folder;
  // The number of its first thread.
  int number = 0;
  // Threads that have ended, and may still show in /proc.
  std::set<pid_t> ended;
};

// What a fork or clone that is under way passes on.
struct Inheritance {
  pid_t parent = 0;
  bool is_thread = false;
  std::shared_ptr<DescriptorTable> descriptors;
  std::optional<std::string> folder;
  std::uint64_t rseq = 0;
};

struct ServedThread {
  pid_t id = 0;
  // From 1, in the order of their making.
  int number = 0;
  ServedProcess* process = nullptr;
  // Where its C library looks up the current CPU, or 0, and what was last written there.
  std::uint64_t rseq = 0;
  std::optional<Cpu> cpu_in_rseq;
  std::optional<Inheritance> forking;
};

class ProcessTree {
 public:
  explicit ProcessTree(SimulatedKernel& kernel) : kernel_(kernel) {}
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  // Kills those that are left, which nobody would serve.
  ~ProcessTree();

  // The thread that is making a call; null if it has been killed since.
  ServedThread* caller(pid_t id);
  // Null unless it is one of the program's, and alive.
  ServedThread* find(pid_t id);
  // Our id of the thread that `caller` knows as `id`, which differs in a PID namespace of the
  // program's. There it is kNoThread unless the thread is served. An id below 1 stays as it is.
  pid_t named_by(const ServedThread& caller, pid_t id) const;
  static constexpr pid_t kNoThread = std::numeric_limits<pid_t>::max();
  // The number of a thread that a call names, which the model then knows even if it is not the
  // program's; 0 if there is no such thread.
  int introduce(pid_t id);

  // With clone's flags.
  void fork(ServedThread& thread, std::uint64_t flags);
  // These two may destroy `thread`.
  void exec(ServedThread& thread);
  void end_thread(ServedThread& thread);
  void end_process(pid_t id);

  const std::map<pid_t, ServedProcess>& processes() const { return processes_; }

 private:
  ServedThread* adopt_unknown_thread(pid_t id);
  ServedThread* adopt(pid_t id, pid_t process_id, Inheritance inheritance);
  void find_child(ServedThread& parent);
  std::vector<ServedThread*> threads_of(const ServedProcess& process);

  SimulatedKernel& kernel_;
  std::map<pid_t, ServedProcess> processes_;
  std::map<pid_t, ServedThread> threads_;
  // For children whose parent ended before either made a call.
  std::deque<Inheritance> orphans_;
  // Processes that have ended, and may still show in /proc.
  std::set<pid_t> ended_;
  // Of every thread that the model has been told of.
  std::map<pid_t, int> numbers_;
  int last_number_ = 0;
};

}  // namespace perfrig::harness
