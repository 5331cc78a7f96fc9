#include "harness/checks/machine/verify.h"

#include <array>

#include "harness/checks/machine/consistency.h"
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

bool verify_machine(const Machine& machine, const LiveMachine& live, Run& run) {
  const std::string path = machine.snapshot.value_or("this machine");
  // Without its folders, so that a check keeps its name wherever the snapshot is put.
  const std::string subject = path.substr(path.rfind('/', path.find_last_not_of('/')) + 1);
  add_machine_summary(run, machine);
  const std::size_t first = run.checks.size();
  try {
    check_consistency(*machine.sysfs, machine.topology, subject, run);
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
  for (Check& check : std::span(run.checks).subspan(first)) {
    if (check.result == Result::kFail) check.reproduce = shell_words(again);
  }
  if (machine.snapshot || probe_access(live).own_user_code) return true;
  run.notes.emplace_back(
      "No counter could be opened, so whether perf can be trusted is not known.");
  return false;
}

}  // namespace perfrig::harness::machine_checks
