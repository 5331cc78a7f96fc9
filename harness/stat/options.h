// What `perfrig stat` is asked to do, in perf stat's spelling.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "perfrig/counting/aggregation.h"
#include "perfrig/counting/request.h"

namespace perfrig::harness {

enum class StatBreakdown { kNone, kCpu, kThread, kCore, kDie, kSocket, kNode, kCluster, kCache };

// --all-user and --all-kernel.
enum class StatLevels { kAll, kUser, kKernel };

// One -e, and the --filter and -G options that follow it.
struct StatEventOption {
  std::string text;
  std::string filter;
  // Of a -G after it: one for all events since the last -G, or one for each. Empty for none.
  std::vector<std::string> cgroups;
};

struct StatOptions {
  std::vector<StatEventOption> events;
  // The lists of all -M options.
  std::vector<std::string> metrics;
  std::string metrics_file;
  // Zero without --topdown.
  std::size_t topdown_level = 0;
  // How many -d.
  std::size_t detail = 0;
  bool no_events = false;
  // As typed: "atom" or "cpu_atom".
  std::string core_type;
  StatLevels levels = StatLevels::kAll;
  // Names or regular expressions.
  std::vector<std::string> each_cgroup;

  bool all_cpus = false;
  std::optional<CpuMap> cpus;
  std::vector<pid_t> processes;
  std::vector<pid_t> threads;
  bool inherit = true;
  std::vector<std::string> workload;
  // Shell commands around each run.
  std::string before_run;
  std::string after_run;
  CountingOptions counting;

  // Empty for -D -1: counting starts only at a command of --control.
  std::optional<std::chrono::milliseconds> delay = std::chrono::milliseconds(0);
  std::string control;
  // Zero for none, each.
  std::chrono::milliseconds interval{};
  std::chrono::milliseconds timeout{};
  std::size_t interval_count = 0;
  // Zero repeats until interrupted, and prints each run.
  std::size_t runs = 1;

  StatBreakdown breakdown = StatBreakdown::kNone;
  // Empty for each CPU's last cache.
  std::optional<int> cache_level;
  Scaling scaling = Scaling::kForMultiplexing;
  bool merge_pmus = true;
  bool metric_only = false;
  bool summary = false;
  bool summary_column = true;
  bool table = false;
  bool hide_zeros = false;
  bool quiet = false;
  bool verbose = false;
  // Not empty for CSV.
  std::string separator;
  bool json = false;
  std::string output;
  std::optional<int> output_descriptor;
  bool append = false;

  bool help = false;
};

// `arguments` are those after "stat". Options end at "--" or at the first other word, and a long
// one may be cut short. Throws InputError, also for options that contradict each other.
StatOptions parse_stat_options(std::vector<std::string> arguments);

struct StatOptionHelp {
  // Such as "-e, --event".
  std::string names;
  // Empty for a flag.
  std::string value;
  std::string help;
};

std::vector<StatOptionHelp> stat_option_help();

}  // namespace perfrig::harness
