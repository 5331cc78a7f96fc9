#include "harness/snapshots/machine.h"

#include <algorithm>
#include <memory>

#include "harness/check/fleet/snapshots.h"
#include "harness/check/machine/guest_machine.h"
#include "harness/check/machine/rules.h"
#include "harness/check/machine/verify.h"
#include "harness/cli/commands.h"
#include "harness/cli/guest_options.h"
#include "harness/cli/outputs.h"
#include "harness/results/context.h"
#include "harness/results/exit_status.h"
#include "harness/snapshots/capture.h"
#include "harness/system/interrupt.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct MachineArguments {
  std::optional<std::string> snapshot;
  // Of verify; with only one, it is `snapshot` too.
  std::vector<std::string> snapshots;
  CpuScope scope;
  std::string out;
  std::vector<std::string> required;
  bool on_guest = false;
  GuestChoice guest;
  Outputs outputs;
};

constexpr const char* kSnapshotHelp =
    "A folder that holds sys/, a tar archive or a text snapshot; by default, this machine";

void refuse_two_machines(const MachineArguments& arguments) {
  refuse_unused_guest_options(arguments.guest, arguments.on_guest);
  if (arguments.on_guest && arguments.snapshot) {
    throw InputError("a snapshot and --on guest are two machines; give one of them");
  }
}

bool is_elsewhere(const MachineArguments& arguments) {
  return arguments.on_guest || arguments.snapshot;
}

Machine read_machine(const MachineArguments& arguments) {
  const EndAtInterrupt reading;
  return open_machine(arguments.snapshot);
}

// Does `work` here, or has a guest run the `command`, which is the verb and its options.
int run_on_machine(const std::vector<std::string>& command, const MachineArguments& arguments,
                   const Step& work) {
  Context other;
  const auto anywhere = [&] {
    refuse_two_machines(arguments);
    if (!arguments.on_guest) {
      Results results = work();
      if (results.machine) other = context_of(*results.machine);
      return results;
    }
    Run run = machine_in_guest(chosen_guest(arguments.guest), command);
    other = run.context;
    return Results(std::move(run));
  };
  std::vector<std::string> inputs = arguments.snapshots;
  inputs.push_back(arguments.snapshot.value_or(""));
  return run_and_report({.command = "machine " + command.front(),
                         .inputs = inputs,
                         .work = anywhere,
                         .elsewhere = is_elsewhere(arguments) ? &other : nullptr},
                        arguments.outputs);
}

int machine_show(const MachineArguments& arguments) {
  std::vector<std::string> command{"show"};
  if (arguments.scope.system_wide) command.emplace_back("-a");
  if (arguments.scope.list) command.insert(command.end(), {"-C", *arguments.scope.list});
  return run_on_machine(command, arguments, [&] {
    const Machine machine = read_machine(arguments);
    Results results = machine_summary(machine, arguments.scope);
    results += Results{.notes = machine_checks::doubts_about(*machine.sysfs, machine.topology)};
    return results;
  });
}

int machine_verify(const MachineArguments& given) {
  MachineArguments arguments = given;
  if (!given.snapshots.empty()) arguments.snapshot = given.snapshots.front();
  const auto required = machine_checks::parse_requirements(arguments.required);
  std::vector<std::string> command = required.arguments();
  command.insert(command.begin(), "verify");
  return run_on_machine(command, arguments, [&] {
    // The workloads meet the real kernel, whatever SYSFS_PATH says.
    const FolderSysfs real("/sys");
    const auto verify = [&](const Machine& machine) {
      return machine_checks::verify_machine(machine, {linux_kernel(), real}, required);
    };
    return arguments.snapshots.size() > 1 ? verify_snapshots(arguments.snapshots, verify)
                                          : verify(read_machine(arguments));
  });
}

int machine_capture(const MachineArguments& arguments) {
  Outputs outputs = arguments.outputs;
  outputs.terminal = arguments.out != "-";
  if (!outputs.terminal && !destinations_of(outputs).empty()) {
    throw InputError("a capture to standard output has no reports; capture to a file");
  }
  Context other;
  const auto work = [&] {
    refuse_two_machines(arguments);
    const Machine machine =
        arguments.on_guest ? capture_guest(chosen_guest(arguments.guest)) : read_machine(arguments);
    save_snapshot(capture_machine(*machine.sysfs), arguments.out);
    Results results = machine_summary(machine);
    other = context_of(*results.machine);
    if (arguments.on_guest) results.notes.emplace_back("This is a guest.");
    results.notes.push_back("Wrote " + arguments.out + ".");
    return results;
  };
  return run_and_report(
      {.command = "machine capture",
       .inputs = {arguments.snapshot.value_or(""), outputs.terminal ? arguments.out : ""},
       .work = work,
       .elsewhere = is_elsewhere(arguments) ? &other : nullptr},
      outputs);
}

}  // namespace

void add_machine_command(CLI::App& app, int& status) {
  CLI::App& machine =
      *app.add_subcommand("machine", "Show, verify, capture, compare or make up machines");
  machine.require_subcommand(1);
  machine.footer("Example:\n  perfrig machine verify");
  const auto add = [&](const char* name, const char* help, int (*action)(const MachineArguments&),
                       const auto& add_options) {
    const auto arguments = std::make_shared<MachineArguments>();
    CLI::App& command = *machine.add_subcommand(name, help);
    add_options(command, *arguments);
    command
        .add_option_function<std::string>(
            "--on",
            [&given = *arguments](const std::string& on) { given.on_guest = on == "guest"; },
            "This machine (the default), or a QEMU guest of the given --shape")
        ->transform(CLI::IsMember({"host", "guest"}, CLI::ignore_case));
    add_guest_options(command, arguments->guest);
    add_output_options(command, arguments->outputs);
    command.callback([arguments, action, &status] { status = action(*arguments); });
  };
  add("show", "Print the topology", machine_show, [&](CLI::App& show, MachineArguments& given) {
    show.add_option("snapshot", given.snapshot, kSnapshotHelp)->type_name("SNAPSHOT");
    show.add_flag("-a,--all-cpus", given.scope.system_wide, "Give core_wide as for perf stat -a");
    show.add_option("-C,--cpu", given.scope.list, "Give core_wide as for perf stat -C")
        ->type_name("LIST");
    show.footer("Example:\n  perfrig machine show server.tar.xz -a -C 0,8 --html server.html");
  });
  add("verify", "Check the topology and, on this machine, the counters", machine_verify,
      [&](CLI::App& verify, MachineArguments& given) {
        verify
            .add_option("snapshot", given.snapshots,
                        kSnapshotHelp + std::string(". Several make one matrix"))
            ->type_name("SNAPSHOT");
        verify
            .add_option("--require", given.required,
                        "Fail unless these work: pmu, uncore, sampling, rdpmc, software, or checks")
            ->type_name("NAME,...")
            ->delimiter(',')
            ->allow_extra_args(false);
        verify.footer("Example:\n  perfrig machine verify --junit verify.xml");
      });
  add("capture", "Write the topology, PMUs and platform as a snapshot", machine_capture,
      [&](CLI::App& capture, MachineArguments& given) {
        capture
            .add_option("file", given.out,
                        "Text, or - for standard output; an archive if named .tar, .tar.gz, "
                        ".tar.bz2, .tar.xz or .tar.zst; a folder if it ends in /")
            ->type_name("OUT")
            ->required();
        capture.add_option("--from", given.snapshot, "Convert this snapshot, not this machine")
            ->type_name("SNAPSHOT");
        capture.footer("Example:\n  perfrig machine capture server.snapshot");
      });
  add_machine_diff_command(machine, status);
  add_machine_generate_command(machine);
}

}  // namespace perfrig::harness
