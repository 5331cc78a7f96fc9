// A model of the kernel's side of counting, for any number of CPUs: which calls interrupt another
// CPU, event states, group rules, PMUs with few counters, threads, and refusals.
// docs/simulated-kernel.md gives the rules. It takes one call at a time and reads no real clock.
//
// A call gives its result, or minus its errno. Its descriptors name events and are never given out
// twice; whoever serves a process maps that process's own to them, and closes an event with the
// last of those.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "harness/sim/admission.h"
#include "harness/sim/open_call.h"
#include "harness/sim/pmu_schedule.h"
#include "harness/sim/sim_machine.h"
#include "perfrig/counting/readings.h"
#include "perfrig/kernel/kernel.h"

namespace perfrig::harness {

struct SimCall {
  enum class Kind {
    kOpen,
    kEnable,
    kDisable,
    kReset,
    kSetFilter,
    kGetId,
    kRead,
    kClose,
    kGetAffinity,
    kSetAffinity,
    kSetLimit
  };
  Kind kind;
  // Where the calling thread is.
  Cpu from;
  // The counter's; for a move to one CPU, that CPU.
  Site site;
  std::uint64_t config = 0;
  bool is_member = false;
};

// An open event, as it was asked for.
struct EventInfo {
  EventCode code;
  // Its thread is never 0.
  Site site;
  // Its own descriptor, unless it is a member of a group.
  int leader = 0;
  std::uint64_t read_format = 0;
  // The PMU that took it; empty on a bare machine.
  std::string_view pmu;
};

class SimulatedKernel final : public Kernel {
 public:
  // Throws InputError if there is no CPU to run on.
  explicit SimulatedKernel(SimMachine machine);
  SimulatedKernel(const SimulatedKernel&) = delete;
  SimulatedKernel& operator=(const SimulatedKernel&) = delete;

  // A thread starts with its parent's affinity and a copy of its inherited events; one without a
  // parent may run anywhere. Unless the machine is bare, a call that names any other gets ESRCH.
  void add_thread(pid_t thread, std::optional<pid_t> parent = {}, bool in_same_process = false);
  bool has_thread(pid_t thread) const { return threads_.contains(thread); }
  // The calls that follow are this thread's. One that is not known is added without a parent.
  void call_from(pid_t thread);
  void exec(pid_t thread);
  void exit(pid_t thread);

  int open(const OpenCall& call);
  int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) override;
  // Any request but PERF_EVENT_IOC_ID and PERF_EVENT_IOC_SET_FILTER, which have methods. It
  // follows no pointer.
  int ioctl(int fd, std::uint32_t request, std::uint64_t argument);
  int enable(int fd) override { return ioctl(fd, PERF_EVENT_IOC_ENABLE, 0); }
  int disable(int fd) override { return ioctl(fd, PERF_EVENT_IOC_DISABLE, 0); }
  // prctl(PR_TASK_PERF_EVENTS_ENABLE) and its opposite: the events that the caller opened.
  void switch_own_events(bool on);
  int set_filter(int fd, const char* filter) override;
  int open_with_extras(const perf_event_attr& attr, const OpenExtras& extras, const Site& site,
                       std::optional<int> leader) override;
  int get_id(int fd, std::uint64_t& id) override;
  // In any read_format, of which none needs more than kLargestRead words.
  long read(int fd, std::span<std::uint64_t> buffer) override;
  static constexpr std::size_t kLargestRead = 2048;
  int close(int fd) override;

  // Thread 0 is the caller. A thread moves, to the first CPU of its mask, only when it must.
  int get_affinity(pid_t thread, CpuMap& cpus);
  int set_affinity(pid_t thread, std::span<const Cpu> cpus);
  int get_affinity(CpuMap& cpus) override { return get_affinity(0, cpus); }
  int set_affinity(std::span<const Cpu> cpus) override { return set_affinity(0, cpus); }
  Cpu current_cpu() override { return caller_->cpu; }

  // Open events and the three standard streams count against it.
  DescriptorLimit descriptor_limit() override { return machine_.descriptors; }
  int set_descriptor_limit(DescriptorLimit limit) override;
  std::chrono::nanoseconds now() override { return now_; }
  std::optional<int> paranoid_level() override { return machine_.paranoid; }

  // None if it is not open.
  std::optional<EventInfo> describe(int fd) const;
  // Whether poll() would give POLLHUP: every thread that it counted has ended.
  bool has_hung_up(int fd) const;
  // Its `online` changes when a CPU goes offline.
  const SimMachine& machine() const { return machine_; }

  // Sees every call first. If it gives an errno, the call fails with that.
  std::function<int(const SimCall&)> on_call;

  // What an event of a bare machine counts in each millisecond that it runs: different for every
  // config and site.
  static std::uint64_t rate(std::uint64_t config, const Site& site);
  static constexpr std::chrono::milliseconds kStep{1000};
  // Hardware events that do not fit take turns of a millisecond.
  void run_for(std::chrono::milliseconds time);
  // A CPU that goes offline takes its counters with it, for good.
  void set_online(Cpu cpu, bool online);
  // From now on a real-time task keeps every thread of ours off this CPU.
  void hold(Cpu cpu) { held_.insert(cpu); }

  // For SimulatedExecutor.
  bool may_run_on(Cpu cpu) const;
  bool is_held(Cpu cpu) const { return held_.contains(cpu); }
  void run_on(Cpu cpu, const std::function<void()>& job);

  // Running totals: a call's own are the difference. Moves are not among the IPIs.
  std::uint64_t ipis() const { return ipis_; }
  std::uint64_t moves() const { return moves_; }
  // How many whole steps of the clock have passed.
  std::uint64_t steps() const { return static_cast<std::uint64_t>(now_ / kStep); }
  // How often a thread had to wait for a held CPU.
  std::uint64_t stalls() const { return stalls_; }
  std::size_t open_descriptors() const { return open_; }
  // Calls on a descriptor that was not open, such as a second close.
  std::size_t stray_calls() const { return stray_; }
  const CpuMap& affinity() const { return caller_->affinity; }

 private:
  // kDead is on a CPU that went offline; kEnded is on a thread that did.
  enum class State : std::uint8_t { kOff, kOn, kError, kDead, kDeadButOn, kEnded, kClosed };

  // What all counters of one event share.
  struct Kind {
    EventCode asked;
    KnownEvent event;
    Rate rate;
  };

  // An event, whose id is its descriptor, or a thread's inherited copy of one, whose id is
  // negative.
  struct Counter {
    const Kind* kind = nullptr;
    Site site;
    // A copy adds to its original's.
    Reading reading;
    int original = 0;
    // A group is a ring, in the order of opening.
    int leader = 0;
    int next = 0;
    int previous = 0;
    pid_t owner = 0;
    // From 1, in the order in which cgroups are first named.
    std::uint32_t cgroup = 0;
    // The value of `runs_` when it last started to count or was read.
    std::uint32_t seen = 0;
    // These three are the group's, and kept in its leader. The last is its place in `enabled_`.
    const SimPmu* hardware = nullptr;
    std::uint32_t size = 1;
    std::int32_t place = -1;
    std::uint8_t read_format = 0;
    State state = State::kOff;
    bool pinned : 1 = false;
    bool exclusive : 1 = false;
    bool inherit : 1 = false;
    bool inherit_thread : 1 = false;
    bool on_exec : 1 = false;
    bool remove_on_exec : 1 = false;

    bool competes() const { return hardware != nullptr && hardware->counters.has_value(); }
  };

  struct Thread {
    CpuMap affinity;
    Cpu cpu{};
    // From 1, in the order in which threads first have an event on.
    std::uint32_t number = 0;
    std::set<int> counters;
  };

  // A PMU, on one CPU or for one thread.
  using Context = std::tuple<std::optional<Cpu>, std::optional<pid_t>, const SimPmu*>;

  Counter& counter(int id) {
    return id < 0 ? copies_.at(id) : counters_[static_cast<std::size_t>(id - kFirstDescriptor)];
  }
  // Null unless it is open.
  const Counter* find(int fd) const;
  int inject(SimCall::Kind kind, const Site& site = {}, std::uint64_t config = 0,
             bool is_member = false);
  int enter(SimCall::Kind kind, int fd);
  void interrupt(const Counter& event);
  void interrupt_to_read(const Counter& event);
  void switch_to(int id, bool on);
  void reset(int fd);

  // In simulated_open.cpp.
  int early_refusal(const OpenCall& call, const Site& site);
  Admission choose_pmu(const OpenCall& call);
  int late_refusal(const OpenCall& call, const Counter& event);
  int group_refusal(const Counter& event, int leader);
  const Kind* kind_of(const OpenCall& call, const KnownEvent& event);

  // In simulated_groups.cpp.
  static std::optional<Cpu> cpu_of(const Counter& event);
  static Context context_of(const Counter& leader);
  std::vector<int> group_of(int leader);
  std::vector<int> with_copies(int fd) const;
  Demand demand_of(int leader);
  bool is_enabled(const Counter& event);
  bool is_on_pmu(int leader);
  void attach(int id, std::optional<int> leader);
  void detach(int id, State state);
  void schedule(int leader);
  void unschedule(int leader);

  // In simulated_time.cpp.
  bool is_due(int id);
  void step_if_due(int fd);
  void count(const std::vector<int>& leaders, std::uint64_t milliseconds);
  void count_group(int leader, std::uint64_t enabled, std::uint64_t running);

  // In simulated_threads.cpp.
  Thread* thread_of(pid_t thread);
  void keep_to_affinity(Thread& thread);
  void inherit_group(int leader, pid_t thread);
  void end_counters(const std::vector<int>& ids);

  static constexpr int kFirstDescriptor = 3;
  SimMachine machine_;
  // A bare machine's, by type, made as they are named.
  std::map<std::uint32_t, SimPmu> bare_pmus_;
  std::map<std::tuple<EventCode, const SimPmu*, Modes>, Kind> kinds_;
  std::deque<Counter> counters_;
  std::unordered_map<int, Counter> copies_;
  std::map<int, std::set<int>> copies_of_;
  int last_copy_ = 0;
  // The leaders that are on.
  std::vector<int> enabled_;
  std::map<Context, PmuSchedule> schedules_;
  // By CPU number.
  std::vector<std::size_t> counters_on_;

  // Thread 0 is the caller until call_from() names another, and whenever that one has ended.
  std::map<pid_t, Thread> threads_;
  pid_t caller_id_ = 0;
  Thread* caller_ = nullptr;
  std::uint32_t threads_counted_ = 0;
  std::map<std::uint64_t, std::uint32_t> cgroups_;
  std::set<Cpu> held_;

  std::chrono::milliseconds now_{};
  // How often time has passed.
  std::uint32_t runs_ = 0;
  std::size_t open_ = 0;
  std::size_t stray_ = 0;
  std::uint64_t ipis_ = 0;
  std::uint64_t moves_ = 0;
  std::uint64_t stalls_ = 0;
};

}  // namespace perfrig::harness
