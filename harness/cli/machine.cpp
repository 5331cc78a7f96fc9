#include "harness/snapshots/machine.h"

#include <memory>

#include "harness/checks/machine/verify.h"
#include "harness/cli/commands.h"
#include "harness/cli/guest_options.h"
#include "harness/cli/outputs.h"
#include "harness/guest/guest_machine.h"
#include "harness/results/exit_status.h"
#include "harness/snapshots/capture.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct MachineArguments {
  std::optional<std::string> snapshot;
  CpuScope scope;
  std::string out;
  bool on_guest = false;
  GuestChoice guest;
  Outputs outputs;
};

constexpr const char* kSnapshotHelp =
    "A folder that holds sys/, a tar archive or a text snapshot; by default, this machine";

Run begin_machine_run(const std::string& verb, const MachineArguments& arguments) {
  refuse_unused_guest_options(arguments.guest, arguments.on_guest);
  if (arguments.on_guest && arguments.snapshot) {
    throw InputError("a snapshot and --on guest are two machines; give one of them");
  }
  if (arguments.snapshot) check_outputs(arguments.outputs, {*arguments.snapshot});
  return begin_run("machine " + verb, arguments.outputs);
}

int machine_show(const MachineArguments& arguments) {
  Run run = begin_machine_run("show", arguments);
  if (arguments.on_guest) {
    std::vector<std::string> inside{"show"};
    if (arguments.scope.system_wide) inside.emplace_back("-a");
    if (arguments.scope.list) inside.insert(inside.end(), {"-C", *arguments.scope.list});
    add_guest_machine(run, chosen_guest(arguments.guest), inside);
  } else {
    add_machine_summary(run, open_machine(arguments.snapshot), arguments.scope);
  }
  return finish_run(run, arguments.outputs);
}

int machine_verify(const MachineArguments& arguments) {
  Run run = begin_machine_run("verify", arguments);
  if (arguments.on_guest) {
    const int status = add_guest_machine(run, chosen_guest(arguments.guest), {"verify"});
    finish_run(run, arguments.outputs);
    return status;
  }
  const Machine machine = open_machine(arguments.snapshot);
  // The workloads meet the real kernel, whatever SYSFS_PATH says.
  const FolderSysfs real("/sys");
  const bool counted = machine_checks::verify_machine(machine, {linux_kernel(), real}, run);
  const int status = finish_run(run, arguments.outputs);
  return status == kExitOk && !counted ? kExitSkipped : status;
}

int machine_capture(const MachineArguments& arguments) {
  check_outputs(arguments.outputs, {arguments.out});
  Run run = begin_machine_run("capture", arguments);
  const Machine machine = arguments.on_guest ? capture_guest(chosen_guest(arguments.guest))
                                             : open_machine(arguments.snapshot);
  if (arguments.on_guest)
    run.notes.emplace_back("This is a guest; the kernel and machine in the heading only ran it.");
  save_snapshot(capture_machine(*machine.sysfs), arguments.out);
  if (arguments.out == "-") return kExitOk;
  add_machine_summary(run, machine);
  run.notes.push_back("Wrote " + arguments.out + ".");
  return finish_run(run, arguments.outputs);
}

}  // namespace

void add_machine_command(CLI::App& app, int& status) {
  CLI::App& machine = *app.add_subcommand("machine", "Show, verify, capture or make up a machine");
  machine.require_subcommand(1);
  machine.footer("Example:\n  perfrig machine verify");
  const auto add = [&](const char* name, const char* help, int (*action)(const MachineArguments&),
                       const auto& add_options) {
    const auto arguments = std::make_shared<MachineArguments>();
    CLI::App& command = *machine.add_subcommand(name, help);
    add_options(command, *arguments);
    command
        .add_option_function<std::string>(
            "--on", [arguments](const std::string& on) { arguments->on_guest = on == "guest"; },
            "This machine (the default), or a QEMU guest of the given --shape")
        ->transform(CLI::IsMember({"host", "guest"}, CLI::ignore_case));
    add_guest_options(command, arguments->guest);
    add_output_options(command, arguments->outputs);
    command.callback([arguments, action, &status] { status = action(*arguments); });
  };
  // CLI11 would take an empty path for no path, and so show this machine in place of another.
  const auto add_text = [](CLI::App& command, const char* name, std::optional<std::string>& text,
                           const char* help) {
    return command.add_option_function<std::string>(
        name, [&text](const std::string& given) { text = given; }, help);
  };

  add("show", "Print the topology", machine_show, [&](CLI::App& show, MachineArguments& given) {
    add_text(show, "snapshot", given.snapshot, kSnapshotHelp)->type_name("SNAPSHOT");
    show.add_flag("-a,--all-cpus", given.scope.system_wide, "Give core_wide as for perf stat -a");
    add_text(show, "-C,--cpu", given.scope.list, "Give core_wide as for perf stat -C")
        ->type_name("LIST");
    show.footer("Example:\n  perfrig machine show server.tar.xz -a -C 0,8 --html server.html");
  });
  add("verify", "Check the topology and, on this machine, the counters", machine_verify,
      [&](CLI::App& verify, MachineArguments& given) {
        add_text(verify, "snapshot", given.snapshot, kSnapshotHelp)->type_name("SNAPSHOT");
        verify.footer("Example:\n  perfrig machine verify --junit verify.xml");
      });
  add("capture", "Write the topology and PMUs as a snapshot", machine_capture,
      [&](CLI::App& capture, MachineArguments& given) {
        capture
            .add_option("file", given.out,
                        "Text, or - for standard output; an archive if named .tar, .tar.gz, "
                        ".tar.bz2, .tar.xz or .tar.zst; a folder if it ends in /")
            ->type_name("OUT")
            ->required();
        add_text(capture, "--from", given.snapshot, "Convert this snapshot, not this machine")
            ->type_name("SNAPSHOT");
        capture.footer("Example:\n  perfrig machine capture server.snapshot");
      });
  add_machine_generate_command(machine);
}

}  // namespace perfrig::harness
