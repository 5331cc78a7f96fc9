// A model of the kernel's side of counting, for any number of CPUs: which calls interrupt another
// CPU, event states, group rules, a PMU with few counters, and refusals. docs/method.md gives the
// rules. It has one thread, and its clock moves only in run_for().
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "perfrig/counting/readings.h"
#include "perfrig/kernel/kernel.h"

namespace perfrig::harness {

struct SimMachine {
  CpuMap online;
  // If empty, the online CPUs.
  CpuMap possible;
  // The CPUs that the process may run on; if empty, all.
  CpuMap cpuset;
  // Of each PMU other than the software ones. With none, their events do not exist.
  std::size_t hardware_counters = 4;
  // Applies if set; otherwise the user is privileged.
  std::optional<int> paranoid;
  DescriptorLimit descriptors{1 << 30, 1 << 30};
  bool refuses_group_read_with_inherit = false;
};

struct SimCall {
  enum class Kind {
    kOpen,
    kEnable,
    kDisable,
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

class SimulatedKernel final : public Kernel {
 public:
  explicit SimulatedKernel(SimMachine machine);

  int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) override;
  int enable(int fd) override { return switch_to(fd, true); }
  int disable(int fd) override { return switch_to(fd, false); }
  int set_filter(int fd, const char* filter) override;
  int get_id(int fd, std::uint64_t& id) override;
  long read(int fd, std::span<std::uint64_t> buffer) override;
  int close(int fd) override;
  int get_affinity(CpuMap& cpus) override;
  int set_affinity(std::span<const Cpu> cpus) override;
  DescriptorLimit descriptor_limit() override { return machine_.descriptors; }
  int set_descriptor_limit(DescriptorLimit limit) override;
  Cpu current_cpu() override { return current_; }
  std::chrono::nanoseconds now() override { return now_; }
  std::optional<int> paranoid_level() override { return machine_.paranoid; }

  // Sees every call first. If it gives an errno, the call fails with that.
  std::function<int(const SimCall&)> on_call;

  // What an event counts in each millisecond that it runs: different for every config and site.
  static std::uint64_t rate(std::uint64_t config, const Site& site);
  // Hardware events that do not fit take turns of a millisecond.
  void run_for(std::chrono::milliseconds time);
  void exec(pid_t thread);
  // A CPU that goes offline takes its counters with it, for good.
  void set_online(Cpu cpu, bool online);
  // From now on a real-time task keeps every thread of ours off this CPU.
  void hold(Cpu cpu) { held_.insert(cpu); }

  // For SimulatedExecutor.
  bool may_run_on(Cpu cpu) const;
  bool is_held(Cpu cpu) const { return held_.contains(cpu); }
  void run_on(Cpu cpu, const std::function<void()>& job);

  std::uint64_t ipis() const { return ipis_; }
  // How often a thread had to wait for a held CPU.
  std::uint64_t stalls() const { return stalls_; }
  std::size_t open_descriptors() const { return open_; }
  // Calls on a descriptor that was not open, such as a second close.
  std::size_t stray_calls() const { return stray_; }
  const CpuMap& affinity() const { return affinity_; }

 private:
  enum class State : std::uint8_t { kOff, kOn, kError, kDead, kDeadButOn, kClosed };

  // A descriptor is never given out twice, so that a stale one is always noticed.
  struct Counter {
    Site site;
    std::uint64_t config = 0;
    std::uint32_t type = 0;
    int leader = 0;
    Reading reading;
    std::uint8_t read_format = 0;
    State state = State::kOff;
    bool pinned = false;
    bool inherit = false;
    bool on_exec = false;
    // For the leader of hardware events: whether they have the PMU.
    bool placed = true;
  };

  Counter& counter(int fd) { return counters_[static_cast<std::size_t>(fd - kFirstDescriptor)]; }
  bool is_open(int fd);
  int inject(SimCall::Kind kind, const Site& site = {}, std::uint64_t config = 0,
             bool is_member = false);
  int enter(SimCall::Kind kind, int fd);
  int refusal(const perf_event_attr& attr, const Site& site) const;
  int group_refusal(const perf_event_attr& attr, const Site& site, int leader);
  int switch_to(int fd, bool on);
  std::vector<int> group_of(int leader);
  // The PMU of each event of the group that needs a counter.
  std::vector<std::uint32_t> hardware_in(int leader);
  void dissolve(int leader);
  bool is_enabled(const Counter& event);
  void interrupt(const Site& site);
  void place_groups();
  void advance(std::chrono::milliseconds time);

  static constexpr int kFirstDescriptor = 3;
  SimMachine machine_;
  CpuMap affinity_;
  Cpu current_;
  std::chrono::nanoseconds now_{};
  std::deque<Counter> counters_;
  // By leader, in the order of opening.
  std::map<int, std::vector<int>> members_;
  std::set<int> hardware_leaders_;
  // By CPU number.
  std::vector<std::size_t> counters_on_;
  std::set<Cpu> held_;
  std::ptrdiff_t turn_ = 0;
  std::size_t open_ = 0;
  std::size_t stray_ = 0;
  std::uint64_t ipis_ = 0;
  std::uint64_t stalls_ = 0;
};

}  // namespace perfrig::harness
