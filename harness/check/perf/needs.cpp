#include "harness/check/perf/needs.h"

#include <fmt/core.h>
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

void machine_has(bool met, const std::string& reason) {
  if (!met) throw Lacking(Lacking::Who::kMachine, reason);
}

void build_has(bool met, const std::string& what) {
  if (!met) throw Lacking(Lacking::Who::kBuild, what);
}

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
  machine_has(false, reason);
}

void workload_can(Lab& lab, const Words& steps, const std::string& action) {
  const Finished finished = lab.workload(steps);
  machine_has(finished.ok(), "cannot " + action + ": " + excerpt(finished.err));
}

void installed(const std::string& program) {
  machine_has(find_program(program).has_value(), program + " is not installed");
}

void has_subcommand(Lab& lab, const std::string& name) {
  const Finished usage = lab.attempt({name, "-h"});
  build_has(!contains(usage.err, "is not a perf-command"), "`" + name + "` command");
}

void kernel_symbols_visible(Lab&) {
  // To one without the right, the file shows every address as 0.
  std::ifstream symbols("/proc/kallsyms");
  for (std::string line; std::getline(symbols, line);) {
    if (line.find_first_not_of('0') < line.find(' ')) return;
  }
  machine_has(false, "/proc/kallsyms shows no addresses; run as root");
}

void tracepoints_readable(Lab& lab) {
  const std::string id = "/tracing/events/sched/sched_switch/id";
  for (const char* root : {"/sys/kernel", "/sys/kernel/debug"}) {
    if (::access((root + id).c_str(), R_OK) == 0) return;
  }
  workload_can(lab, {"tracefs", "/sys/kernel" + id}, "read the tracepoint sched:sched_switch");
}

// What keeps hotplug off the user's machine. Only perfrig's guests are booted with this argument.
void inside_own_guest(Lab& lab) {
  machine_has(contains(try_read_file("/proc/cmdline").value_or(""), " PERFRIG_PORT="),
              "runs only in perfrig's own guest; add --on guest");
  const Finished started = lab.attempt({"--version"});
  machine_has(started.status != 126 && started.status != 127,
              "the wrapper runs a program that the guest lacks; name it with --guest-program: " +
                  excerpt(started.err));
}

void on_x86(Lab&) {
  utsname system{};
  ::uname(&system);
  machine_has(std::string_view(system.machine) == "x86_64", "this is not an x86-64 machine");
}

void msr_counts(Lab&) {
  const std::optional<int> type = read_integer(FolderSysfs("/sys"), kPmuFolder + "/msr/type");
  machine_has(type.has_value(), "this machine has no msr PMU");
  may_open("count msr/tsc/", {.thread = 0}, true, static_cast<std::uint32_t>(*type));
}

void comma_locale_works(Lab& lab) {
  use_comma_locale(lab);
  const bool works = contains(lab.workload({"show-half"}).out, "0,5");
  lab.set_variable("LC_NUMERIC", std::nullopt);
  machine_has(works, "the C library does not take a locale with a decimal comma");
}

}  // namespace

namespace needs {

const Need kCounting{"counting", [](Lab&) { may_open("count a task", {.thread = 0}, false); }};
const Need kKernel{"kernel counts",
                   [](Lab&) { may_open("count in the kernel", {.thread = 0}, true); }};
const Need kCpuWide{"CPU-wide counting", [](Lab&) {
                      may_open("count CPU-wide", {.cpu = real_online_cpus().front()}, true);
                    }};
const Need kKernelSymbols{"kernel symbols", kernel_symbols_visible};
const Need kTracepoints{"tracepoints", tracepoints_readable};
const Need kTimeNamespace{"time namespaces", [](Lab& lab) {
                            workload_can(lab, {"time-namespace", "1"}, "make a time namespace");
                          }};

const Need kOwnGuest{"--on guest", inside_own_guest};
const Need kTwoCpus{"two CPUs", [](Lab&) {
                      machine_has(allowed_cpus().size() >= 2, "perfrig may run on only one CPU");
                    }};
const Need kMsr{"the msr PMU", msr_counts};
const Need kX86{"x86-64", on_x86};
const Need kSeccomp{"seccomp", [](Lab& lab) {
                      workload_can(lab, {"wide-kernel", "8192"}, "imitate a kernel of many CPUs");
                    }};
const Need kCommaLocale{"glibc locales", comma_locale_works};
const Need kTerminal{"a pseudo-terminal", [](Lab& lab) {
                       workload_can(lab, {"terminal", "x"}, "open a terminal");
                     }};
const Need kManyDescriptors{"1,024 descriptors", [](Lab& lab) {
                              workload_can(lab, {"descriptors", "1024"}, "open 1,024 files");
                            }};
const Need kStrace{"strace", [](Lab&) {
                     static const std::optional<std::string> why = why_no_strace();
                     machine_has(!why, why.value_or(""));
                   }};
const Need kObjdump{"objdump", [](Lab&) { installed("objdump"); }};
const Need kAddr2line{"addr2line", [](Lab&) { installed("addr2line"); }};

const Need kSymbols{"libelf", [](Lab& lab) {
                      build_has(!built_without(lab.subject(), "libelf"), "libelf to read symbols");
                    }};
const Need kUnwinder{"a DWARF unwinder", [](Lab& lab) {
                       build_has(!built_without(lab.subject(), "libunwind") ||
                                     !built_without(lab.subject(), "libdw-dwarf-unwind"),
                                 "DWARF unwinder");
                     }};
const Need kTui{"the TUI",
                [](Lab& lab) { build_has(!built_without(lab.subject(), "libslang"), "TUI"); }};
const Need kSched{"perf sched", [](Lab& lab) { has_subcommand(lab, "sched"); }};
const Need kKvm{"perf kvm", [](Lab& lab) { has_subcommand(lab, "kvm"); }};
const Need kBench{"perf bench", [](Lab& lab) { has_subcommand(lab, "bench"); }};

}  // namespace needs

void require_workload(Lab& lab) {
  machine_has(
      ::access((lab.folder() + "/" + kWorkload).c_str(), X_OK) == 0,
      "programs may not run in " + lab.folder() + "; set TMPDIR to a folder where they may");
}

}  // namespace perfrig::harness::conformance
