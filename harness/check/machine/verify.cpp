#include "harness/check/machine/verify.h"

#include <array>

#include "harness/check/machine/consistency.h"
#include "harness/system/interrupt.h"
#include "harness/system/process.h"
#include "harness/system/progress.h"
#include "perfrig/support/error.h"

namespace perfrig::harness::machine_checks {
namespace {

struct ListedWorkload {
  const char* name;
  Workload* run;
};

constexpr auto kListedWorkloads = std::to_array<ListedWorkload>({
    {"perf-event-paranoid", check_access},
    {"page-faults", check_page_faults},
    {"cpu-clock", check_cpu_clocks},
    {"group-read", check_group_read},
    {"moving-saves-ipis", check_moving_saves_ipis},
    {"time-namespace", check_namespace_sleeps},
    {"hardware-instructions", check_instructions},
    {"hardware-group-size", check_group_capacity},
    {"hardware-multiplexing", check_multiplexing},
});

Judgement run_workload(const ListedWorkload& workload, const LiveMachine& live) {
  show_progress(std::string("verify: ") + workload.name);
  try {
    return workload.run(live);
  } catch (const Interrupted&) {
    throw;
  } catch (const Unavailable& error) {
    return {Result::kSkip, error.what()};
  } catch (const Error& error) {
    // A counter that opens and then cannot be used is what this command is there to find.
    return {Result::kFail, error.what()};
  }
}

}  // namespace

Results verify_machine(const Machine& machine, const LiveMachine& live) {
  const std::string path = machine.snapshot.value_or("this machine");
  // Without its folders, so that a check keeps its name wherever the snapshot is put.
  const std::string subject = path.substr(path.rfind('/', path.find_last_not_of('/')) + 1);
  Results run = machine_summary(machine);
  try {
    run += check_consistency(*machine.sysfs, machine.topology, subject);
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
  for (const ListedWorkload& workload : kListedWorkloads) {
    const Judgement judgement = machine.snapshot
                                    ? Judgement{Result::kSkip, "needs the live machine"}
                                    : run_workload(workload, live);
    run.checks.push_back({workload.name, subject, judgement.result, judgement.detail});
  }
  show_progress("");
  std::vector<std::string> again{"perfrig", "machine", "verify"};
  if (machine.snapshot) again.push_back(*machine.snapshot);
  for (Check& check : run.checks) {
    if (check.result == Result::kFail) check.reproduce = shell_words(again);
  }
  if (!machine.snapshot && !probe_access(live).own_user_code) {
    run.unfinished = {{Unfinished::Cause::kUnavailable,
                       "no counter could be opened, so whether perf can be trusted is not known"}};
  }
  return run;
}

}  // namespace perfrig::harness::machine_checks
