// The fuzz targets of the simulated kernel.
#pragma once

#include <array>
#include <bit>
#include <cerrno>
#include <map>
#include <set>
#include <span>

#include "harness/sim/serve/machine_tree.h"
#include "harness/sim/simulated_kernel.h"
#include "harness/snapshots/built_in.h"
#include "suites/fuzz/rules.h"

namespace perfrig::harness::fuzz {

// A value of `simulate --fault`, or else of --rate.
inline bool sim_options(std::string_view text) {
  static const MemorySysfs sysfs = plain_machine(4);
  static const SimMachine plain = simulated_machine(sysfs);
  SimMachine machine = plain;
  if (!is_taken(text, [&] { add_fault(machine, parse_fault(text, sysfs)); }) &&
      !is_taken(text, [&] { machine.rates.push_back(parse_rate(text, sysfs)); })) {
    return false;
  }
  SimulatedKernel kernel(std::move(machine));
  const int fd = kernel.open({.site = {.cpu = Cpu{1}}});
  std::array<std::uint64_t, 1> count{};
  require(fd < 0 || kernel.read(fd, count) == sizeof count, "an open event can be read");
  return true;
}

// Makes a program's calls on the kernel as harness/sim/serve does, and holds it to what any Linux
// promises. A call is a line: a word whose first letter names it, and then numbers.
class FuzzedProgram {
 public:
  explicit FuzzedProgram(SimMachine machine) : kernel_(std::move(machine)) {
    kernel_.call_from(kFirstThread);
  }

  // Whether it is a call, and succeeded.
  bool call(std::string_view line) {
    if (line.empty()) return true;
    numbers_ = numbers_in(line.substr(std::min(line.find(' '), line.size())));
    const long result = dispatch(line.front());
    require(result >= -EHWPOISON, "a failure is an errno");
    require(kernel_.open_descriptors() == events_.size(), "the open events are the program's");
    require(kernel_.machine().online.contains(kernel_.current_cpu()), "a thread is on a live CPU");
    require(kernel_.affinity().contains(kernel_.current_cpu()), "a thread keeps to its affinity");
    return result >= 0;
  }

  // Reads and closes all.
  void end() {
    std::array<std::uint64_t, SimulatedKernel::kLargestRead> room;
    for (auto& [fd, times] : events_) require(read(fd, room) >= 0, "an open event can be read");
    for (const auto& [fd, times] : events_) require(kernel_.close(fd) == 0, "an event closes");
    require(kernel_.open_descriptors() == 0, "nothing stays open");
  }

 private:
  static constexpr pid_t kFirstThread = 1;
  // Each inherits every event, and a read may take a step for all of them.
  static constexpr std::uint64_t kMostThreads = 8;

  std::uint64_t argument(std::size_t i) const { return i < numbers_.size() ? numbers_[i] : 0; }
  int integer(std::size_t i) const { return static_cast<int>(argument(i)); }
  pid_t thread(std::size_t i) const {
    return std::max(kFirstThread, static_cast<pid_t>(argument(i) % kMostThreads));
  }

  long dispatch(char name) {
    const int fd = integer(0);
    switch (name) {
      case 'o':
        return open();
      case 'i':
        return on_event(fd,
                        kernel_.ioctl(fd, static_cast<std::uint32_t>(argument(1)), argument(2)));
      case 'r': {
        std::vector<std::uint64_t> room(std::min(argument(1), SimulatedKernel::kLargestRead));
        return on_event(fd, read(fd, room));
      }
      case 'c': {
        const long result = on_event(fd, kernel_.close(fd));
        events_.erase(fd);
        return result;
      }
      case 'd': {
        std::uint64_t id = 0;
        on_event(fd, kernel_.set_filter(fd, ""));
        require(events_.contains(fd) || !kernel_.has_hung_up(fd), "only an event hangs up");
        return on_event(fd, kernel_.get_id(fd, id));
      }
      case 'a':
        return set_affinity();
      default:
        return act_as_thread(name);
    }
  }

  long act_as_thread(char name) {
    switch (name) {
      case 'p':
        kernel_.switch_own_events(argument(0) != 0);
        return 0;
      case 'f':
        if (thread(0) == caller_) return -EEXIST;
        kernel_.add_thread(thread(0), caller_, argument(1) != 0);
        return 0;
      case 's':
        caller_ = thread(0);
        kernel_.call_from(caller_);
        return 0;
      case 'x':
        kernel_.exec(thread(0));
        return 0;
      case 'q':
        kernel_.exit(thread(0));
        kernel_.call_from(caller_);
        return 0;
      default:
        return -ENOSYS;
    }
  }

  long on_event(int fd, long result) const {
    require((result == -EBADF) != events_.contains(fd), "EBADF is for what is not open");
    return result;
  }

  // The pid, CPU, leader and flags, and then the attribute's words.
  long open() {
    constexpr std::size_t kAttribute = 4;
    const std::optional<std::size_t> size =
        attr_bytes(static_cast<std::uint32_t>(argument(kAttribute) >> 32));
    if (!size) return -E2BIG;
    numbers_.resize(kAttribute + *size / sizeof numbers_[0] + 1);
    OpenCall call{.flags = argument(3)};
    if (!copy_attr(std::as_bytes(std::span(numbers_).subspan(kAttribute)).first(*size), call)) {
      return -E2BIG;
    }
    if (integer(1) != -1) call.site.cpu = Cpu{integer(1)};
    if (integer(2) != -1) call.leader = integer(2);
    if (integer(0) != -1 && (call.flags & PERF_FLAG_PID_CGROUP) != 0) {
      call.cgroup = argument(0);
    } else if (integer(0) != -1) {
      call.site.thread = integer(0);
    }
    const std::uint64_t ipis = kernel_.ipis();
    const int fd = kernel_.open(call);
    require(kernel_.ipis() - ipis <= (fd < 0 ? 0 : 1), "an open interrupts once, a refusal never");
    if (fd < 0) return fd;
    require(given_.insert(fd).second, "a descriptor is given once");
    require(kernel_.describe(fd)->code == call.code(), "an event is what was asked for");
    events_[fd] = 0;
    return fd;
  }

  long read(int fd, std::span<std::uint64_t> room) {
    const long bytes = kernel_.read(fd, room);
    if (bytes <= 0) return bytes;
    const std::uint64_t format = kernel_.describe(fd)->read_format;
    const bool of_group = (format & PERF_FORMAT_GROUP) != 0;
    require(std::cmp_equal(bytes, sizeof room[0] * read_words(format, of_group ? room[0] : 1)),
            "a read has the size of its format");
    if ((format & PERF_FORMAT_TOTAL_TIME_ENABLED) == 0) return bytes;
    require((format & PERF_FORMAT_TOTAL_TIME_RUNNING) == 0 || room[2] <= room[1],
            "an event runs no longer than it is enabled");
    // A group's time is its leader's, and that may be closed.
    require(of_group || std::exchange(events_.at(fd), room[1]) <= room[1], "time goes forward");
    return bytes;
  }

  // The thread, and a mask.
  long set_affinity() {
    std::vector<Cpu> cpus;
    for (std::uint64_t mask = argument(1); mask != 0; mask &= mask - 1) {
      cpus.push_back(Cpu{std::countr_zero(mask)});
    }
    const int result = kernel_.set_affinity(integer(0), cpus);
    if (result != 0) return result;
    CpuMap now;
    require(kernel_.get_affinity(integer(0), now) == 0 &&
                now == intersect(CpuMap(cpus), kernel_.machine().online),
            "an affinity reads back");
    return 0;
  }

  SimulatedKernel kernel_;
  pid_t caller_ = kFirstThread;
  std::vector<std::uint64_t> numbers_;
  // The open ones, and for how long each had been enabled when it was last read.
  std::map<int, std::uint64_t> events_;
  std::set<int> given_;
};

// The first line has two numbers: a machine, and a mask of its faults.
inline SimMachine fuzzed_machine(std::string_view line) {
  static const std::array machines{simulated_machine(plain_machine(4)),
                                   simulated_machine(*built_in_machine("alder-lake")),
                                   simulated_machine(*built_in_machine("odd-server"))};
  std::vector<std::uint64_t> numbers = numbers_in(line);
  numbers.resize(2);
  SimMachine machine = machines[numbers[0] % machines.size()];
  const std::array<SimFault, 9> faults{GoesOffline{Cpu{1}, 1},
                                       GoesOffline{Cpu{0}, 3},
                                       NmiWatchdog{},
                                       PinnedInError{{.cpu = Cpu{2}}},
                                       RefusedOpen{{.cpu = Cpu{3}}, EBUSY},
                                       FewDescriptors{{12, 12}},
                                       Unprivileged{},
                                       NeedsExcludeGuest{},
                                       NoExtendedTypes{}};
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if ((numbers[1] >> i & 1) != 0) add_fault(machine, faults[i]);
  }
  return machine;
}

// Taken if every call succeeds.
inline bool sim_calls(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  FuzzedProgram program(fuzzed_machine(lines.front()));
  bool all = lines.size() > 1;
  for (const std::string_view line : std::span(lines).subspan(1)) all = program.call(line) && all;
  program.end();
  return all;
}

// A path that a program names. Taken if the machine has it.
inline bool sim_paths(std::string_view text) {
  using Kind = TreeNode::Kind;
  static const MemorySysfs sysfs = *built_in_machine("odd-server");
  static const SimMachine machine = simulated_machine(sysfs);
  static MachineTree tree(sysfs, machine);
  // A program's text ends at its first NUL.
  const std::string path = "/" + std::string(trim(text.substr(0, text.find('\0'))));
  const TreeNode node = tree.find(path, true);
  require(node.kind != Kind::kLink, "a link is followed");
  require(!contains(node.path + "/", "/../") && !contains(node.path + "/", "/./") &&
              !contains(node.path, "//"),
          "a node's path is plain");
  require(node.kind != Kind::kHosts || !is_machines_sysfs(node.path), "the host's sysfs is hidden");
  const TreeNode again = tree.find(node.path, false);
  require(again.kind == node.kind && again.text == node.text, "a node is found by its own path");
  if (node.kind == Kind::kFolder) {
    for (const std::string& name : tree.list(node.path)) {
      require(tree.find(node.path + "/" + name, true).kind != Kind::kAbsent,
              "what is listed exists");
    }
  }
  return node.kind == Kind::kFile || node.kind == Kind::kFolder;
}

}  // namespace perfrig::harness::fuzz
