#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "perfrig/kernel/affinity_mask.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

template <typename Integer>
Integer or_minus_errno(Integer result) {
  return result < 0 ? -errno : result;
}

// The kernel refuses a mask narrower than its possible CPUs, and does not say how many they are.
std::size_t probe_mask_bits() {
  std::size_t bits = CPU_SETSIZE;
  for (; bits <= CpuMap::kHighestNumber; bits *= 2) {
    AffinityMask mask(bits);
    if (::sched_getaffinity(0, mask.bytes(), mask.get()) == 0 || errno != EINVAL) break;
  }
  return bits;
}

class LinuxKernel final : public Kernel {
 public:
  int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) override {
    // The kernel writes its own size into the attributes when it answers E2BIG.
    perf_event_attr copy = attr;
    return static_cast<int>(or_minus_errno(
        ::syscall(SYS_perf_event_open, &copy, site.thread.value_or(-1),
                  site.cpu ? number(*site.cpu) : -1, leader.value_or(-1), PERF_FLAG_FD_CLOEXEC)));
  }
  int enable(int fd) override { return or_minus_errno(::ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)); }
  int disable(int fd) override { return or_minus_errno(::ioctl(fd, PERF_EVENT_IOC_DISABLE, 0)); }
  int set_filter(int fd, const char* filter) override {
    return or_minus_errno(::ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter));
  }
  int get_id(int fd, std::uint64_t& id) override {
    return or_minus_errno(::ioctl(fd, PERF_EVENT_IOC_ID, &id));
  }
  long read(int fd, std::span<std::uint64_t> buffer) override {
    return or_minus_errno(::read(fd, buffer.data(), buffer.size_bytes()));
  }
  int close(int fd) override { return or_minus_errno(::close(fd)); }

  int get_affinity(CpuMap& cpus) override {
    AffinityMask mask(mask_bits_);
    const int result = or_minus_errno(::sched_getaffinity(0, mask.bytes(), mask.get()));
    cpus = mask.cpus();
    return result;
  }
  int set_affinity(std::span<const Cpu> cpus) override {
    AffinityMask mask(cpus);
    return or_minus_errno(::sched_setaffinity(0, mask.bytes(), mask.get()));
  }

  DescriptorLimit descriptor_limit() override {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return {limit.rlim_cur, limit.rlim_max};
  }
  int set_descriptor_limit(DescriptorLimit limit) override {
    const rlimit wanted{limit.soft, limit.hard};
    return or_minus_errno(::setrlimit(RLIMIT_NOFILE, &wanted));
  }

  Cpu current_cpu() override { return Cpu{::sched_getcpu()}; }
  std::chrono::nanoseconds now() override {
    return std::chrono::steady_clock::now().time_since_epoch();
  }
  std::optional<int> paranoid_level() override {
    const auto text = try_read_file("/proc/sys/kernel/perf_event_paranoid");
    return text ? parse_number<int>(trim(*text)) : std::nullopt;
  }

 private:
  const std::size_t mask_bits_ = probe_mask_bits();
};

}  // namespace

Kernel& linux_kernel() {
  static LinuxKernel kernel;
  return kernel;
}

}  // namespace perfrig
