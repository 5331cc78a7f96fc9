// A double of the kernel and its PMU, for the known answers of `machine verify`. Unlike the
// simulator, it counts the work that it is given, samples, offers rdpmc, and takes calls from many
// threads. Each thread has a clock of its own. It is sound until it is given a fault.
#pragma once

#include <cerrno>
#include <map>
#include <mutex>
#include <thread>

#include "harness/check/machine/workloads.h"
#include "perfrig/kernel/memory_sysfs.h"

namespace perfrig::harness::machine_checks {

// How sound machines differ.
struct PmuQuirks {
  std::size_t cpus = 3;
  // If empty, all.
  CpuMap cpuset;
  std::size_t counters = 4;
  // The last CPU has a PMU of its own, with one counter fewer.
  bool hybrid = false;
  // Otherwise a hybrid machine counts only the events that its PMUs name in sysfs.
  bool has_extended_types = true;
  // They are taken on every CPU, and yet a group of all counters opens.
  std::size_t held_counters = 0;
  bool nmi_watchdog = false;
  std::optional<int> paranoid;
  bool has_instructions = true;
  bool has_branches = true;
  bool has_interrupt = true;
  bool has_mode_filter = true;
  bool needs_exclude_guest = false;
  bool offers_rdpmc = true;
  // As on arm64: only to an event that sets the format's term.
  bool rdpmc_on_request = false;
  // An event stops, and is not started again, after this many samples.
  std::optional<std::uint64_t> throttled_after;
  // One on the first CPU and one on the last.
  bool has_uncore = true;
};

struct PmuFaults {
  struct Place {
    Cpu cpu{};
    std::size_t counter = 0;
    // A PERF_COUNT_HW_*.
    std::uint64_t event = 0;
  };
  // What a counter adds for `amount` events.
  std::function<std::uint64_t(const Place&, std::uint64_t amount)> count;
  bool ignores_mode_filter = false;
  bool counts_no_kernel = false;
  // An event that waits for a counter is said to run.
  bool hides_multiplexing = false;
  bool never_rotates = false;
  // For the overflow of this number, from 0; the timer's too.
  std::function<int(std::uint64_t overflow)> samples;
  bool rdpmc_traps = false;
  // The page gives the counter's width as this.
  std::optional<std::uint16_t> wrong_width;
  std::function<bool(const std::string& pmu, Cpu)> stands_still;
};

class PmuDouble final : public Kernel {
 public:
  explicit PmuDouble(PmuQuirks quirks = {});

  int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) override;
  int enable(int fd) override { return switch_to(fd, true); }
  int disable(int fd) override { return switch_to(fd, false); }
  int set_filter(int /*fd*/, const char* /*filter*/) override { return -EINVAL; }
  int get_id(int fd, std::uint64_t& id) override;
  long read(int fd, std::span<std::uint64_t> buffer) override;
  int close(int fd) override;
  int get_affinity(CpuMap& cpus) override;
  int set_affinity(std::span<const Cpu> cpus) override;
  DescriptorLimit descriptor_limit() override;
  int set_descriptor_limit(DescriptorLimit /*limit*/) override { return 0; }
  Cpu current_cpu() override;
  std::chrono::nanoseconds now() override;
  std::optional<int> paranoid_level() override { return quirks_.paranoid; }

  std::size_t open_descriptors() const { return events_.size(); }

  PmuFaults faults;
  MemorySysfs sysfs;
  LiveMachine live{*this, sysfs};

 private:
  class Pages;
  struct Work {
    std::uint64_t instructions = 0;
    std::uint64_t branches = 0;
    std::uint64_t cycles = 0;
    bool in_kernel = false;
  };
  struct OpenEvent {
    perf_event_attr attr{};
    Site site;
    std::thread::id owner;
    int leader = 0;
    bool on = false;
    Reading reading;
    std::size_t counter = 0;
    std::uint64_t overflows = 0;
    std::span<std::byte> pages;
  };
  struct Thread {
    CpuMap affinity;
    std::uint64_t nanoseconds = 0;
    std::uint64_t slices = 0;
  };

  Thread& caller();
  std::size_t counters_of(Cpu cpu) const;
  int refusal(const perf_event_attr& attr, const Site& site) const;
  std::vector<OpenEvent*> group_of(int leader);
  int switch_to(int fd, bool on);
  void enter_kernel();
  void run_loop(std::uint64_t turns);
  void run(const Work& work);
  std::uint64_t amount_of(const OpenEvent& event, const Work& work);
  void overflow(OpenEvent& event) const;

  PmuQuirks quirks_;
  std::mutex mutex_;
  std::map<std::thread::id, Thread> threads_;
  std::map<int, OpenEvent> events_;
  int last_descriptor_ = 2;
};

}  // namespace perfrig::harness::machine_checks
