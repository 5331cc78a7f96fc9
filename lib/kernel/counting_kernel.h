// A Kernel that passes every call on to another, and tallies the system calls.
#pragma once

#include "perfrig/kernel/kernel.h"
#include "perfrig/kernel/syscall_tally.h"

namespace perfrig {

class CountingKernel : public Kernel {
 public:
  CountingKernel(Kernel& inner, SyscallTally& tally) : inner_(inner), tally_(tally) {}

  int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) override {
    return tallied(Syscall::kOpen).open(attr, site, leader);
  }
  int open_with_extras(const perf_event_attr& attr, const OpenExtras& extras, const Site& site,
                       std::optional<int> leader) override {
    return tallied(Syscall::kOpen).open_with_extras(attr, extras, site, leader);
  }
  int enable(int fd) override { return tallied(Syscall::kIoctl).enable(fd); }
  int disable(int fd) override { return tallied(Syscall::kIoctl).disable(fd); }
  int set_filter(int fd, const char* filter) override {
    return tallied(Syscall::kIoctl).set_filter(fd, filter);
  }
  int get_id(int fd, std::uint64_t& id) override { return tallied(Syscall::kIoctl).get_id(fd, id); }
  long read(int fd, std::span<std::uint64_t> buffer) override {
    return tallied(Syscall::kRead).read(fd, buffer);
  }
  int close(int fd) override { return tallied(Syscall::kClose).close(fd); }
  int get_affinity(CpuMap& cpus) override {
    return tallied(Syscall::kGetAffinity).get_affinity(cpus);
  }
  int set_affinity(std::span<const Cpu> cpus) override {
    return tallied(Syscall::kSetAffinity).set_affinity(cpus);
  }
  DescriptorLimit descriptor_limit() override {
    return tallied(Syscall::kLimit).descriptor_limit();
  }
  int set_descriptor_limit(DescriptorLimit limit) override {
    return tallied(Syscall::kLimit).set_descriptor_limit(limit);
  }
  Cpu current_cpu() override { return inner_.current_cpu(); }
  std::chrono::nanoseconds now() override { return inner_.now(); }
  std::optional<int> paranoid_level() override { return inner_.paranoid_level(); }

 private:
  Kernel& tallied(Syscall call) {
    tally_.add(call);
    return inner_;
  }

  Kernel& inner_;
  SyscallTally& tally_;
};

}  // namespace perfrig
