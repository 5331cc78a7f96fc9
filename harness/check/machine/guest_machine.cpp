#include "harness/check/machine/guest_machine.h"

#include "harness/guest/guest_run.h"
#include "harness/results/exit_status.h"
#include "harness/system/files.h"
#include "harness/system/process.h"

namespace perfrig::harness {

Run machine_in_guest(const Guest& guest, const std::vector<std::string>& arguments) {
  GuestStep step{.arguments = arguments};
  step.arguments.insert(step.arguments.begin(), "machine");
  Run run = results_from_guest({guest}, {.steps = {step}});

  std::vector<std::string> again{"--on", "guest", "--shape", guest.shape.name};
  if (!guest.kernel.empty()) again.insert(again.end(), {"--kernel", guest.kernel});
  if (guest.accelerator == Accelerator::kKvm) again.insert(again.end(), {"--accel", "kvm"});
  for (Check& check : run.checks) {
    check.subject = "guest " + guest.shape.name;
    if (!check.reproduce.empty()) check.reproduce += " " + shell_words(again);
  }
  return run;
}

Machine capture_guest(const Guest& guest) {
  const ScratchFolder scratch;
  const std::string path = scratch / "guest.snapshot";
  const GuestStep step{.title = "perfrig machine", .arguments = {"machine", "capture", "-"}};
  run_perfrig_in_guest(guest, {.steps = {step}}, [&](const StepResult& result) {
    write_file(path, result.out);
    return result.status == kExitOk;
  });
  Machine machine = open_machine(path);
  machine.snapshot.reset();
  return machine;
}

}  // namespace perfrig::harness
