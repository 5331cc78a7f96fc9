#include "harness/check/perf/needs.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>

#include "harness/check/perf/made_up.h"
#include "harness/compare/probes/strace.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/support/file.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::conformance {
namespace {

void may_open(const std::string& action, const Site& site, bool kernel,
              std::uint32_t type = PERF_TYPE_SOFTWARE) {
  perf_event_attr attr{.type = type, .size = sizeof attr};
  attr.disabled = 1;
  attr.exclude_kernel = !kernel;
  const int fd = linux_kernel().open(attr, site, std::nullopt);
  if (fd >= 0) {
    linux_kernel().close(fd);
    return;
  }
  std::string reason = with_errno("cannot " + action, -fd);
  if (const std::optional<int> level = linux_kernel().paranoid_level();
      level && ::geteuid() != 0 && (fd == -EACCES || fd == -EPERM)) {
    reason += fmt::format("; perf_event_paranoid is {}; run as root", *level);
  }
  throw Unavailable(reason);
}

void workload_runs(Lab& lab) {
  skip_unless(
      ::access((lab.folder() + "/" + kWorkload).c_str(), X_OK) == 0,
      "programs may not run in " + lab.folder() + "; set TMPDIR to a folder where they may");
  lab.workload({}, "start");
}

void installed(const std::string& program) {
  skip_unless(find_program(program).has_value(), program + " is not installed");
}

void has_subcommand(Lab& lab, const std::string& name) {
  const Finished usage = lab.attempt({name, "-h"});
  require_feature(!contains(usage.err, "is not a perf-command"), "`" + name + "` command");
}

void kernel_symbols_visible(Lab&) {
  // To one without the right, the file shows every address as 0.
  std::ifstream symbols("/proc/kallsyms");
  for (std::string line; std::getline(symbols, line);) {
    if (line.find_first_not_of('0') < line.find(' ')) return;
  }
  throw Unavailable("/proc/kallsyms shows no addresses; run as root");
}

void tracepoint_readable(Lab& lab, const std::string& name) {
  const std::string id = "/tracing/events/" + name + "/id";
  for (const char* root : {"/sys/kernel", "/sys/kernel/debug"}) {
    if (::access((root + id).c_str(), R_OK) == 0) return;
  }
  lab.workload({"tracefs", "/sys/kernel" + id}, "read the tracepoint " + name);
}

// What keeps hotplug off the user's machine. Only perfrig's guests are booted with this argument.
void inside_own_guest(Lab& lab) {
  skip_unless(contains(try_read_file("/proc/cmdline").value_or(""), " PERFRIG_PORT="),
              "runs only in perfrig's own guest; add --on guest");
  const Finished started = lab.attempt({"--version"});
  skip_unless(started.status != 126 && started.status != 127,
              "the wrapper runs a program that the guest lacks; name it with --guest-program: " +
                  excerpt(started.err));
}

void perf_has_cgroups(Lab&) {
  skip_unless(contains(try_read_file("/proc/cgroups").value_or(""), "perf_event\t0\t") &&
                  contains(try_read_file("/proc/mounts").value_or(""), " cgroup2 "),
              "no mounted cgroup2 hierarchy has the perf_event controller");
}

void simulator_works(Lab&) {
  static const Finished tried = run_command(
      {.arguments = {own_program(), "simulate", "--cpus", "1", "--", "/bin/sh", "-c", ":"}});
  skip_unless(tried.ok(), "cannot simulate a machine: " + excerpt(tried.err));
}

void on_x86(Lab&) {
  utsname system{};
  ::uname(&system);
  skip_unless(std::string_view(system.machine) == "x86_64", "this is not an x86-64 machine");
}

void msr_counts(Lab&) {
  const std::optional<int> type = read_integer(FolderSysfs("/sys"), kPmuFolder + "/msr/type");
  skip_unless(type.has_value(), "this machine has no msr PMU");
  may_open("count msr/tsc/", {.thread = 0}, true, static_cast<std::uint32_t>(*type));
}

void comma_locale_works(Lab& lab) {
  use_comma_locale(lab);
  const bool works = contains(lab.workload({"show-half"}, "print a number"), "0,5");
  lab.set_variable("LC_NUMERIC", std::nullopt);
  skip_unless(works, "the C library does not take a locale with a decimal comma");
}

}  // namespace

// Constant, so that they are there before the checks' definitions copy them.
constexpr Need kWorkloadRuns{"the workload", workload_runs};
constexpr Need kAlone{"alone", [](Lab&) {}};

constexpr Need kCounting{"counting", [](Lab&) { may_open("count a task", {.thread = 0}, false); }};
constexpr Need kKernel{"kernel counts",
                       [](Lab&) { may_open("count in the kernel", {.thread = 0}, true); }};
constexpr Need kCpuWide{"CPU-wide counting", [](Lab&) {
                          may_open("count CPU-wide", {.cpu = real_online_cpus().front()}, true);
                        }};
constexpr Need kKernelSymbols{"kernel symbols", kernel_symbols_visible};
constexpr Need kTracepoints{"tracepoints",
                            [](Lab& lab) { tracepoint_readable(lab, "sched/sched_switch"); }};
constexpr Need kCallTracepoints{"tracepoints of system calls", [](Lab& lab) {
                                  tracepoint_readable(lab, "syscalls/sys_enter_madvise");
                                }};
constexpr Need kOwnProcesses{
    "PID namespaces", [](Lab& lab) { lab.workload({"own-processes"}, "make a PID namespace"); }};
constexpr Need kCgroups{"cgroups", perf_has_cgroups};
constexpr Need kTimeNamespace{"time namespaces", [](Lab& lab) {
                                lab.workload({"time-namespace", "1"}, "make a time namespace");
                              }};

// Two packages of two dies of two cores.
constexpr Need kTwoDiesGuest{"--on guest", inside_own_guest, "2x2x2x1"};
constexpr Need kWideMasksGuest{"--on guest", inside_own_guest, "wide-masks"};
constexpr Need kTwoCpus{
    "two CPUs",
    [](Lab&) { skip_unless(allowed_cpus().size() >= 2, "perfrig may run on only one CPU"); }};
constexpr Need kMsr{"the msr PMU", msr_counts};
constexpr Need kX86{"x86-64", on_x86};
constexpr Need kSeccomp{"seccomp", [](Lab& lab) {
                          lab.workload({"wide-kernel", "8192"}, "imitate a kernel of many CPUs");
                        }};
constexpr Need kSimulator{"simulated machines", simulator_works};
constexpr Need kCommaLocale{"glibc locales", comma_locale_works};
constexpr Need kTerminal{"a pseudo-terminal", [](Lab& lab) {
                           lab.workload({"terminal", "x"}, "open a terminal");
                         }};
constexpr Need kManyDescriptors{"1,024 descriptors", [](Lab& lab) {
                                  lab.workload({"descriptors", "1024"}, "open 1,024 files");
                                }};
constexpr Need kStrace{"strace", [](Lab&) {
                         static const std::optional<std::string> why = why_no_strace();
                         skip_unless(!why, why.value_or(""));
                       }};
constexpr Need kObjdump{"objdump", [](Lab&) { installed("objdump"); }};
constexpr Need kAddr2line{"addr2line", [](Lab&) { installed("addr2line"); }};

constexpr Need kPerfItself{"perf itself", [](Lab& lab) {
                             skip_unless(!lab.subject().self,
                                         "perfrig stat does not have all that this asks of perf");
                           }};
constexpr Need kSymbols{"libelf", [](Lab& lab) {
                          require_feature(!built_without(lab.subject(), "libelf"),
                                          "libelf to read symbols");
                        }};
constexpr Need kUnwinder{"a DWARF unwinder", [](Lab& lab) {
                           require_feature(!built_without(lab.subject(), "libunwind") ||
                                               !built_without(lab.subject(), "libdw-dwarf-unwind"),
                                           "DWARF unwinder");
                         }};
constexpr Need kTui{
    "the TUI", [](Lab& lab) { require_feature(!built_without(lab.subject(), "libslang"), "TUI"); }};
constexpr Need kSched{"perf sched", [](Lab& lab) { has_subcommand(lab, "sched"); }};
constexpr Need kKvm{"perf kvm", [](Lab& lab) { has_subcommand(lab, "kvm"); }};
constexpr Need kBench{"perf bench", [](Lab& lab) { has_subcommand(lab, "bench"); }};

}  // namespace perfrig::harness::conformance
