// Plays the same calls to the guest's kernel and to the simulator, which must answer alike. For a
// guest of eight CPUs.
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "harness/compare/probes/ipi_probe.h"
#include "harness/sim/simulated_kernel.h"
#include "harness/snapshots/generator.h"
#include "suites/guest/inside/inside.h"

namespace perfrig::harness {
namespace {

constexpr std::uint64_t kTimes = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

perf_event_attr page_faults(bool leader = true) {
  perf_event_attr attr{.type = PERF_TYPE_SOFTWARE,
                       .size = sizeof attr,
                       .config = PERF_COUNT_SW_PAGE_FAULTS,
                       .read_format = kTimes | PERF_FORMAT_GROUP | PERF_FORMAT_ID};
  attr.disabled = leader;
  return attr;
}

// One of the two kernels, and what it has answered.
struct Player {
  Kernel& kernel;
  std::function<std::uint64_t()> ipis;
  std::function<void(int cpu, bool online)> set_online;
  std::vector<std::string> answers;
  std::vector<int> descriptors;

  void note(std::string_view call, long result) {
    answers.push_back(fmt::format(
        "{}: {}", call,
        result < 0 ? strerrorname_np(static_cast<int>(-result)) : std::to_string(result)));
  }

  int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader = {}) {
    const int fd = kernel.open(attr, site, leader);
    if (fd >= 0) descriptors.push_back(fd);
    return fd;
  }

  void note_open(std::string_view call, const perf_event_attr& attr, const Site& site,
                 std::optional<int> leader = {}) {
    note(call, std::min(open(attr, site, leader), 0));
  }

  long read(int fd, std::size_t words = 2048) {
    std::vector<std::uint64_t> buffer(words);
    return kernel.read(fd, buffer);
  }

  void move_to(int cpu) { note(fmt::format("move to {}", cpu), kernel.set_affinity({{Cpu{cpu}}})); }

  // Rounding the mean of many calls leaves out the IPIs that the guest sends by itself.
  void note_ipis(std::string_view call, std::vector<int>& fds,
                 const std::function<void(int&)>& act) {
    const std::uint64_t before = ipis();
    for (int& fd : fds) act(fd);
    note(fmt::format("IPIs of {}", call),
         std::lround(static_cast<double>(ipis() - before) / static_cast<double>(fds.size())));
  }
};

class Model : public InsideGuest {
 protected:
  static void expect_alike(SimMachine machine, const std::function<void(Player&)>& script) {
    machine.online = CpuMap::first(8);
    machine.hardware_counters = 0;
    SimulatedKernel model(machine);
    Player simulated{model, [&] { return model.ipis(); },
                     [&](int cpu, bool online) { model.set_online(Cpu{cpu}, online); }};
    IpiProbe probe;
    std::optional<Setting> offline;
    Player real{linux_kernel(), [&] { return probe.count().value(); },
                [&](int cpu, bool online) {
                  if (online) return offline.reset();
                  offline.emplace(online_file(cpu), "0", "1");
                }};
    for (Player* player : {&simulated, &real}) {
      script(*player);
      for (const int fd : player->descriptors) player->kernel.close(fd);
    }
    real.kernel.set_affinity({machine.online.begin(), machine.online.end()});
    ASSERT_EQ(simulated.answers.size(), real.answers.size());
    for (std::size_t i = 0; i < real.answers.size(); ++i) {
      EXPECT_EQ(simulated.answers[i], real.answers[i]);
    }
  }
};

const Site kThird{.cpu = Cpu{3}};

TEST_F(Model, InterruptsForTheSameCalls) {
  expect_alike({}, [](Player& player) {
    Kernel& kernel = player.kernel;
    for (const int from : {0, 3}) {
      player.move_to(from);
      for (const bool disabled : {true, false}) {
        std::vector<int> fds(64);
        player.note_ipis(disabled ? "open disabled" : "open enabled", fds,
                         [&](int& fd) { fd = kernel.open(page_faults(disabled), kThird, {}); });
        std::vector<int> members(64);
        player.note_ipis("open a member", members,
                         [&](int& fd) { fd = kernel.open(page_faults(false), kThird, fds[0]); });
        player.note_ipis("enable", fds, [&](int fd) { kernel.enable(fd); });
        player.note_ipis("enable again", fds, [&](int fd) { kernel.enable(fd); });
        player.note_ipis("read", fds, [&](int fd) { player.read(fd); });
        player.note_ipis("read a member", members, [&](int fd) { player.read(fd); });
        player.note_ipis("disable", fds, [&](int fd) { kernel.disable(fd); });
        player.note_ipis("disable again", fds, [&](int fd) { kernel.disable(fd); });
        player.note_ipis("read disabled", fds, [&](int fd) { player.read(fd); });
        player.note_ipis("read under a disabled leader", members, [&](int fd) { player.read(fd); });
        player.note_ipis("close a member", members, [&](int fd) { kernel.close(fd); });
        player.note_ipis("close", fds, [&](int fd) { kernel.close(fd); });
      }
    }
  });
}

TEST_F(Model, RefusesTheSameGroups) {
  expect_alike({}, [](Player& player) {
    const int leader = player.open(page_faults(), kThird);
    const int member = player.open(page_faults(false), kThird, leader);
    perf_event_attr pinned = page_faults(false);
    pinned.pinned = true;
    player.note_open("no such CPU", page_faults(), {.cpu = Cpu{8}});
    player.note_open("neither CPU nor thread", page_faults(), {});
    player.note_open("cycles without a PMU", {.size = sizeof pinned}, kThird);
    player.note_open("no such leader", page_faults(false), kThird, 99999);
    player.note_open("leader elsewhere", page_faults(false), {.cpu = Cpu{2}}, leader);
    player.note_open("member as leader", page_faults(false), kThird, member);
    player.note_open("pinned member", pinned, kThird, leader);
    player.note("short read", player.read(leader, 6));
    player.note("filter", player.kernel.set_filter(leader, "pid == 1"));
    player.kernel.set_descriptor_limit({4096, player.kernel.descriptor_limit().hard});
    int size = 2;
    while (size < 1100 && player.open(page_faults(false), kThird, leader) >= 0) ++size;
    player.note("largest group", size);
    player.note_open("one more", page_faults(false), kThird, leader);
    player.note("its read", player.read(leader));
  });
}

TEST_F(Model, TakesTheSameAttributes) {
  const SimMachine without_a_pmu = simulated_machine(generate_machine({.cores = 8}));
  expect_alike(without_a_pmu, [](Player& player) {
    const auto note_changed = [&](std::string_view what, auto change, std::optional<int> leader) {
      perf_event_attr attr = page_faults(!leader);
      change(attr);
      player.note_open(what, attr, kThird, leader);
    };
    const int head = player.open(page_faults(), kThird);
    note_changed(
        "exclusive member", [](auto& attr) { attr.exclusive = true; }, head);
    note_changed(
        "member that alone inherits", [](auto& attr) { attr.inherit = true; }, head);
    note_changed("no such event", [](auto& attr) { attr.config = 12; }, {});
    note_changed("no such PMU", [](auto& attr) { attr.type = 999; }, {});
    note_changed("inherit_thread alone", [](auto& attr) { attr.inherit_thread = true; }, {});
    note_changed("sigtrap alone", [](auto& attr) { attr.sigtrap = true; }, {});
    player.note_open("no such thread", page_faults(), {.thread = 4'000'000});
    perf_event_attr attr = page_faults();
    for (attr.read_format = 0; attr.read_format <= 32; ++attr.read_format) {
      const int leader = player.open(attr, kThird);
      player.open(page_faults(false), kThird, leader);
      player.note(fmt::format("format {}", attr.read_format),
                  leader < 0 ? leader : player.read(leader));
    }
  });
}

TEST_F(Model, LosesAnOfflineCpusEventsInTheSameWay) {
  expect_alike({}, [](Player& player) {
    Kernel& kernel = player.kernel;
    player.move_to(0);
    const int leader = player.open(page_faults(), kThird);
    const int member = player.open(page_faults(false), kThird, leader);
    kernel.enable(leader);
    std::array<std::vector<int>, 2> singles{std::vector<int>(64), std::vector<int>(64)};
    for (std::vector<int>& fds : singles) {
      for (int& fd : fds) fd = kernel.open(page_faults(false), kThird, {});
    }
    for (const bool online : {false, true}) {
      player.set_online(3, online);
      const std::string when = online ? ", back" : ", offline";
      std::vector<int>& fds = singles.at(online ? 1 : 0);
      player.note("read the leader" + when, player.read(leader));
      player.note("read the member" + when, player.read(member));
      player.note("disable" + when, kernel.disable(leader));
      player.note("enable" + when, kernel.enable(leader));
      player.note_open("open" + when, page_faults(), kThird);
      player.note_ipis("read" + when, fds, [&](int fd) { player.read(fd); });
      player.note_ipis("disable" + when, fds, [&](int fd) { kernel.disable(fd); });
      player.note_ipis("enable" + when, fds, [&](int fd) { kernel.enable(fd); });
      player.note_ipis("enable again" + when, fds, [&](int fd) { kernel.enable(fd); });
      player.note_ipis("read enabled" + when, fds, [&](int fd) { player.read(fd); });
      player.note_ipis("disable again" + when, fds, [&](int fd) { kernel.disable(fd); });
      player.note_ipis("close" + when, fds, [&](int fd) { kernel.close(fd); });
      player.move_to(3);
      player.move_to(0);
    }
  });
}

TEST_F(Model, RefusesTheSameAtEachParanoidLevel) {
  for (const int level : {-1, 0, 1, 2, 3}) {
    const Setting setting = paranoid(level);
    const OrdinaryUser user;
    expect_alike({.paranoid = level}, [&](Player& player) {
      for (const bool user_only : {false, true}) {
        perf_event_attr attr = page_faults();
        attr.exclude_kernel = user_only;
        const std::string what = fmt::format(" at {}, user only {}", level, user_only);
        player.note_open("a CPU" + what, attr, kThird);
        player.note_open("no such CPU" + what, attr, {.cpu = Cpu{8}});
        player.note_open("a thread" + what, attr, {.thread = 0});
      }
    });
  }
}

TEST_F(Model, KeepsToACpusetInTheSameWay) {
  const Setting cpuset = enter_cpuset("1,3,4,6");
  expect_alike({.cpuset = CpuMap::of({1, 3, 4, 6})}, [](Player& player) {
    player.move_to(2);
    player.move_to(4);
    const CpuMap wanted = CpuMap::first(4);
    player.note("move to some", player.kernel.set_affinity({wanted.begin(), wanted.end()}));
    CpuMap given;
    player.kernel.get_affinity(given);
    player.answers.push_back(given.to_string());
    player.note_open("outside the cpuset", page_faults(), {.cpu = Cpu{2}});
  });
}

}  // namespace
}  // namespace perfrig::harness
