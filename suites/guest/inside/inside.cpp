#include "suites/guest/inside/inside.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>

#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr const char* kRootCgroup = "/sys/fs/cgroup/cgroup.procs";

bool write_setting(const char* path, std::string_view value) {
  const Descriptor file(::open(path, O_WRONLY | O_CLOEXEC));
  return ::write(file.get(), value.data(), value.size()) >= 0;
}

}  // namespace

void InsideGuest::SetUp() {
  ASSERT_TRUE(std::filesystem::exists("/perfrig/steps")) << "run guest_faults, not this program";
  // The last close of a tracepoint waits for grace periods.
  static const Counters held(known_calls(1, 0), {.cpus = CpuMap::of({0})}, {.strategy = "naive"});
}

Setting::Setting(const std::string& path, const std::string& value, std::string after,
                 const std::string& after_path)
    : path_(after_path.empty() ? path : after_path), after_(std::move(after)) {
  if (!write_setting(path.c_str(), value)) throw_errno("cannot write " + path);
}

Setting::~Setting() { EXPECT_TRUE(write_setting(path_.c_str(), after_)) << path_; }

std::string online_file(int cpu) {
  return "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/online";
}

Setting unplug(int cpu) { return {online_file(cpu), "0", "1"}; }

Setting paranoid(int level) {
  return {"/proc/sys/kernel/perf_event_paranoid", std::to_string(level), "2"};
}

Setting enter_cpuset(const std::string& cpus) {
  EXPECT_TRUE(write_setting("/sys/fs/cgroup/cgroup.subtree_control", "+cpuset"));
  ::mkdir("/sys/fs/cgroup/some", 0755);
  EXPECT_TRUE(write_setting("/sys/fs/cgroup/some/cpuset.cpus", cpus));
  return {"/sys/fs/cgroup/some/cgroup.procs", "0", "0", kRootCgroup};
}

CpuMap own_affinity() {
  CpuMap cpus;
  EXPECT_EQ(linux_kernel().get_affinity(cpus), 0);
  return cpus;
}

Event known_call() {
  static const std::string id =
      read_file("/sys/kernel/tracing/events/syscalls/sys_enter_getsid/id", kMebibyte);
  return {.name = "getsid",
          .type = PERF_TYPE_TRACEPOINT,
          .config = parse_number<std::uint64_t>(trim(id)).value()};
}

EventList known_calls(std::size_t singles, std::size_t grouped) {
  EventList events;
  for (std::size_t i = 0; i < singles; ++i) events.add(known_call());
  if (grouped > 0) events.add_group(std::vector(grouped, known_call()));
  return events;
}

void make_calls(const CpuMap& cpus) {
  const pid_t child = ::fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    write_setting(kRootCgroup, "0");
    for (const Cpu cpu : cpus) {
      if (linux_kernel().set_affinity({&cpu, 1}) != 0) ::_exit(1);
      for (int call = 0; call < 10 + number(cpu); ++call) ::getsid(0);
    }
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  ASSERT_EQ(status, 0) << "cannot run on CPUs " << cpus.to_string();
}

void expect_calls(const Readings& readings, const std::function<int(int cpu)>& rounds) {
  ASSERT_FALSE(readings.sites().empty());
  for (std::size_t site = 0; site < readings.sites().size(); ++site) {
    const int cpu = number(readings.sites()[site].cpu.value());
    for (std::size_t event = 0; event < readings.events(); ++event) {
      const std::optional<Reading>& reading = readings.at(event, site);
      ASSERT_EQ(reading ? static_cast<int>(reading->value) : -1,
                rounds(cpu) < 0 ? -1 : rounds(cpu) * (10 + cpu))
          << "event " << event << " on CPU " << cpu;
    }
  }
}

void expect_exact_counts(Counters& counters, const CpuMap& cpus) {
  const auto once = [&](int cpu) { return cpus.contains(Cpu{cpu}) ? 1 : -1; };
  make_calls(cpus);
  counters.enable();
  make_calls(cpus);
  expect_calls(counters.read(), once);
  counters.disable();
  make_calls(cpus);
  expect_calls(counters.read(), once);
  counters.close();
}

}  // namespace perfrig::harness
