// The Kernel seam: every system call that counting makes. Everything above it is the same code on
// a real kernel and in the simulator.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>

#include "perfrig/cpumap/cpu_map.h"

namespace perfrig {

// What a counter watches: everything on one CPU, or one thread wherever it runs.
struct Site {
  std::optional<Cpu> cpu;
  std::optional<pid_t> thread;

  friend bool operator==(const Site&, const Site&) = default;
};

// What an open may ask for beyond the perf_event_attr of older headers.
struct OpenExtras {
  std::uint64_t config3 = 0;
  std::uint64_t config4 = 0;
  // A cgroup's descriptor. The site is then a CPU.
  std::optional<int> cgroup;

  friend bool operator==(const OpenExtras&, const OpenExtras&) = default;
};

struct DescriptorLimit {
  std::uint64_t soft = 0;
  std::uint64_t hard = 0;
};

// A method is one system call unless it says otherwise. Those that return an integer give the
// call's result, or minus its errno. Any thread may call any method.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) = 0;
  // Called in place of open() for an event that has any extras.
  virtual int open_with_extras(const perf_event_attr& /*attr*/, const OpenExtras& /*extras*/,
                               const Site& /*site*/, std::optional<int> /*leader*/) {
    return -ENOSYS;
  }
  virtual int enable(int fd) = 0;
  virtual int disable(int fd) = 0;
  virtual int set_filter(int fd, const char* filter) = 0;
  virtual int get_id(int fd, std::uint64_t& id) = 0;
  // Gives the number of bytes read.
  virtual long read(int fd, std::span<std::uint64_t> buffer) = 0;
  virtual int close(int fd) = 0;

  // The calling thread's affinity.
  virtual int get_affinity(CpuMap& cpus) = 0;
  virtual int set_affinity(std::span<const Cpu> cpus) = 0;

  virtual DescriptorLimit descriptor_limit() = 0;
  virtual int set_descriptor_limit(DescriptorLimit limit) = 0;

  // Neither of these two enters the kernel.
  virtual Cpu current_cpu() = 0;
  virtual std::chrono::nanoseconds now() = 0;

  // kernel.perf_event_paranoid, if it can be read. Asked only to explain a refusal.
  virtual std::optional<int> paranoid_level() = 0;
};

// The kernel that this process runs on.
Kernel& linux_kernel();

}  // namespace perfrig
