// What sysfs does not say about a machine: its processor, kernel, hypervisor and perf's settings.
// They are files of kFactsFolder, so that a snapshot and the live machine are read alike.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "harness/results/platform.h"
#include "perfrig/kernel/memory_sysfs.h"

namespace perfrig::harness {

// The files of /proc/sys/kernel that govern perf.
inline constexpr std::array kPerfSettings{"kptr_restrict",
                                          "nmi_watchdog",
                                          "perf_cpu_time_max_percent",
                                          "perf_event_max_contexts_per_stack",
                                          "perf_event_max_sample_rate",
                                          "perf_event_max_stack",
                                          "perf_event_mlock_kb",
                                          "perf_event_paranoid",
                                          "perf_user_access"};

// Of a tree that open_snapshot() or open_live_tree() gave. What was typed in another letter case
// gets its usual spelling. Throws InputError, naming a file that cannot be such a fact.
Platform read_platform(const Sysfs& tree);

// Platform::cpuid alone.
std::string processor_id(const Sysfs& tree);

// /sys or the folder that SYSFS_PATH names, with this machine's facts where it has none of its own.
// The processor's are left out if the folder is of another processor.
std::unique_ptr<Sysfs> open_live_tree();

// Gives a file by its path below /proc.
using ProcFiles = std::function<std::optional<std::string>(const std::string& path)>;

// Whether facts_from_proc() asks for this file.
bool is_proc_fact(std::string_view path);

// A tree of the facts that a /proc has, such as the one in a dump of hwloc's or in a sos report.
MemorySysfs facts_from_proc(const ProcFiles& proc);

// `tree`, with those of `facts` that it lacks.
std::unique_ptr<Sysfs> with_facts(std::unique_ptr<Sysfs> tree, MemorySysfs facts);

// Copies the facts that are known by name, and no other file.
void copy_facts(const Sysfs& from, MemorySysfs& to);

}  // namespace perfrig::harness
