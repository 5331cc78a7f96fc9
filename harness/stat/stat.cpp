#include "harness/stat/stat.h"

#include "harness/stat/stat_run.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

void print_total(StatSession& session, const StatTally& tally, StatRun& run) {
  if (session.options.interval.count() > 0 && !session.options.summary) return;
  StatPage page = lay_out_page(tally, session.setup, session.options);
  if (session.options.runs <= 1) page.workload_times = run.workload_times();
  session.output.print(std::move(page));
}

int run_and_repeat(StatSession& session) {
  const std::size_t runs = session.options.runs;
  StatMean mean;
  int status = 0;
  bool last = false;
  for (std::size_t done = 1; !last; ++done) {
    StatRun run(session);
    const std::optional<StatTally> tally = run.count();
    last = !tally || run.interruption() != 0 || done == runs;
    if (runs > 1) {
      // A run that was cut short would pull the mean down.
      if (tally && (run.interruption() == 0 || mean.empty())) mean.add(*tally);
      if (last && !mean.empty()) print_total(session, mean.result(), run);
    } else if (tally) {
      print_total(session, *tally, run);
    }
    if (const int ended = run.finish(); ended != 0) status = ended;
  }
  return status;
}

void refuse_empty_metric_table(const StatSetup& setup, const StatOptions& options) {
  if (!options.metric_only || !StatFigures(setup, stat_lines(setup.events, true), true).empty()) {
    return;
  }
  throw InputError("--metric-only: these events give no metric; choose some with -M");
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
  return run_stat(options, {live_sysfs(), FolderSysfs("/sys"), linux_kernel(), thread_executor()});
}

}  // namespace perfrig::harness
