#include "harness/sim/serve/simulate.h"

#include <fmt/format.h>
#include <sys/prctl.h>

#include <cstdlib>

#include "harness/report/text_format.h"
#include "harness/results/exit_status.h"
#include "harness/results/steps.h"
#include "harness/sim/machine_files.h"
#include "harness/sim/serve/serve.h"
#include "harness/sim/serve/trace_text.h"
#include "harness/snapshots/built_in.h"
#include "harness/snapshots/snapshot.h"
#include "harness/system/files.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness {
namespace {

constexpr const char* kHostShowsThrough =
    "The program's clocks and its CPUID instruction are the host's: elapsed times, what is derived "
    "from them, and how many intervals pass are not simulated.";

SimMachine machine_for(const SimulateRequest& request, const Sysfs& sysfs) {
  SimMachine machine = simulated_machine(sysfs);
  for (const std::string& rate : request.rates) machine.rates.push_back(parse_rate(rate, sysfs));
  for (const std::string& fault : request.faults) add_fault(machine, parse_fault(fault, sysfs));
  return machine;
}

}  // namespace

Simulated simulate(const SimulateRequest& request) {
  const std::unique_ptr<Sysfs> sysfs =
      request.machine ? open_snapshot(*request.machine)
                      : std::make_unique<MemorySysfs>(plain_machine(request.cpus));
  const SimMachine machine = machine_for(request, *sysfs);
  Results results{.notes = {kHostShowsThrough}};
  Command command{.arguments = request.command,
                  .limit = std::chrono::ceil<std::chrono::milliseconds>(request.limit),
                  .in_foreground = true};
  if (const char* model = std::getenv("PERF_CPUID"); model != nullptr && *model != '\0') {
    command.environment["PERF_CPUID"] = model;
    results.notes.push_back(
        fmt::format("PERF_CPUID was set to {}; the machine's is {}.", model, perf_cpuid(*sysfs)));
  }
  // Under Yama a process may read only its descendants' memory, so orphans must stay among them.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Served served =
      serve(command, *sysfs, machine, request.trace ? Tracing::kOn : Tracing::kOff);

  results.versions["simulated command"] = shell_words(request.command);
  results.versions[kSimulatedMachine] =
      request.machine.value_or(fmt::format("{} CPUs", request.cpus));
  if (!request.rates.empty()) results.versions["simulated rates"] = shell_words(request.rates);
  if (!request.faults.empty()) results.versions["simulated faults"] = shell_words(request.faults);
  results.measurements =
      cost_rows({&served.costs, 1}, {.subject = kSimulatedSubject,
                                     .on = Place::kSim,
                                     .cpus = static_cast<int>(machine.online.size())});
  std::vector<std::string> warnings = served.refusals;
  append(warnings, served.missed_faults);
  results += {.notes = as_sentences(warnings)};
  results += {.notes = served.notes};
  if (served.finished.timed_out) {
    results.unfinished.push_back(
        {.detail = fmt::format("the command did not end within {:g} s, and was killed; --timeout "
                               "gives it longer",
                               request.limit.count()),
         .on = Place::kSim});
  } else if (served.finished.signalled) {
    results.unfinished.push_back(
        {.detail = fmt::format("the command was killed by signal {}", served.finished.status - 128),
         .on = Place::kSim});
  } else if (served.finished.status != 0) {
    results.notes.push_back(fmt::format("The command's status was {}.", served.finished.status));
  }
  results += attempt([&] {
    if (request.trace) write_file(*request.trace, trace_text(served.trace));
    return Results();
  });
  return {served.finished.timed_out ? kExitBroken : served.finished.status, std::move(results),
          std::move(warnings)};
}

std::string list_machines() {
  std::string text;
  for (const BuiltInMachine& machine : built_in_machines()) {
    text += fmt::format("{:<17}{}\n", machine.name, machine.description);
  }
  return text;
}

}  // namespace perfrig::harness
