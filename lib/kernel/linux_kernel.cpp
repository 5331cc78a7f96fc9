#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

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

constexpr std::size_t kBytesBeforeConfig3 = 128;

int open_event(void* attr, int task_or_cgroup, const Site& site, std::optional<int> leader,
               unsigned long flags) {
  return static_cast<int>(or_minus_errno(
      ::syscall(SYS_perf_event_open, attr, task_or_cgroup, site.cpu ? number(*site.cpu) : -1,
                leader.value_or(-1), flags | PERF_FLAG_FD_CLOEXEC)));
}

class LinuxKernel final : public Kernel {
 public:
  int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) override {
    // The kernel writes its own size into the attributes when it answers E2BIG.
    perf_event_attr copy = attr;
    return open_event(&copy, site.thread.value_or(-1), site, leader, 0);
  }
  int open_with_extras(const perf_event_attr& attr, const OpenExtras& extras, const Site& site,
                       std::optional<int> leader) override {
    // Laid out by hand, since the build's headers may be older than the kernel. An older kernel
    // takes the longer attributes as long as what it does not know is 0.
    struct {
      std::array<std::byte, kBytesBeforeConfig3> older{};
      std::uint64_t config3;
      std::uint64_t config4;
    } longer{.config3 = extras.config3, .config4 = extras.config4};
    perf_event_attr sized = attr;
    sized.size = sizeof longer;
    std::memcpy(longer.older.data(), &sized, std::min(sizeof sized, longer.older.size()));
    return open_event(&longer, extras.cgroup.value_or(site.thread.value_or(-1)), site, leader,
                      extras.cgroup ? PERF_FLAG_PID_CGROUP : 0);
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
