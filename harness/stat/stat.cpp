#include "harness/stat/stat.h"

#include <fmt/format.h>
#include <malloc.h>

#include <utility>

#include "harness/stat/stat_run.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

void print_total(StatSession& session, const StatTally& tally, std::optional<CpuTimes> workload) {
  if (session.options.interval.count() > 0 && !session.options.summary) return;
  StatPage page = StatLayout(session.setup, session.options).page_of(tally);
  page.workload_times = workload;
  session.output.print(std::move(page));
}

// Gives its status.
int run_hook(StatSession& session, std::string_view option, const std::string& command) {
  if (command.empty()) return 0;
  StatWorkload hook({"/bin/sh", "-c", command}, session.signals, session.descriptor_limit);
  hook.release();
  const int status = hook.await_end(StatClock::time_point::max()).value().status;
  if (status != 0) {
    session.output.note(fmt::format("{} ended with status {}, so no run follows", option, status));
  }
  return status;
}

int run_and_repeat(StatSession& session) {
  const std::size_t runs = session.options.runs;
  StatMean mean;
  const auto print_mean = [&] {
    if (!mean.empty()) print_total(session, std::exchange(mean, {}).result(), std::nullopt);
  };
  int status = 0;
  bool last = false;
  for (std::size_t done = 1; !last; ++done) {
    if (const int failed = run_hook(session, "--pre", session.options.before_run)) {
      status = failed;
      break;
    }
    StatRun run(session);
    const std::optional<StatTally> tally = run.count();
    last = !tally || run.interruption() != 0 || done == runs;
    if (runs > 1) {
      // A run that was cut short would pull the mean down.
      if (tally && (run.interruption() == 0 || mean.empty())) mean.add(*tally);
      if (last) print_mean();
    } else if (tally) {
      print_total(session, *tally, run.workload_times());
    }
    if (const int ended = run.finish(); ended != 0) status = ended;
    if (const int failed = run_hook(session, "--post", session.options.after_run)) {
      status = failed;
      break;
    }
  }
  print_mean();
  return status;
}

void refuse_empty_metric_table(const StatSetup& setup, const StatOptions& options) {
  if (!options.metric_only || !StatFigures(setup, stat_lines(setup.events, true), true).empty()) {
    return;
  }
  throw InputError("--metric-only: these events give no metric; choose some with -M");
}

// Memory that goes back to the kernel after each interval is faulted in again by the next. Those
// faults are counted with the machine's, and each visits every counter of page faults.
void keep_freed_memory() {
  constexpr int kLargestKept = 32 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kLargestKept);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kLargestKept);
}

}  // namespace

int run_stat(const StatOptions& options, const StatMachine& machine) {
  StatSetup setup = prepare_stat(options, machine);
  refuse_empty_metric_table(setup, options);
  StatSession session{.options = options, .machine = machine, .setup = std::move(setup)};
  ::getrlimit(RLIMIT_NOFILE, &session.descriptor_limit);
  for (const std::string& note : session.setup.notes) session.output.note(note);
  return run_and_repeat(session);
}

int run_stat(const StatOptions& options) {
  keep_freed_memory();
  return run_stat(options, {live_sysfs(), FolderSysfs("/sys"), linux_kernel(), thread_executor()});
}

}  // namespace perfrig::harness
