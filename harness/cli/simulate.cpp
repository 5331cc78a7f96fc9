#include "harness/sim/serve/simulate.h"

#include <cstdio>
#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/cli/values.h"
#include "harness/results/exit_status.h"
#include "harness/sim/faults.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct SimulateArguments {
  SimulateRequest request;
  double timeout_seconds = request.limit.count();
  bool list = false;
  Outputs outputs{.terminal = false};
};

int run_simulate_command(const SimulateArguments& arguments) {
  if (arguments.list) {
    write_file("-", list_machines());
    return kExitOk;
  }
  SimulateRequest request = arguments.request;
  if (request.command.empty()) {
    throw InputError("name a command, as in: perfrig simulate --cpus 8 -- perf stat -a true");
  }
  const bool sane = arguments.timeout_seconds >= 0.1 && arguments.timeout_seconds <= 86400;
  if (!sane) throw InputError("--timeout: give 0.1 to 86400 seconds");
  request.limit = std::chrono::duration<double>(arguments.timeout_seconds);
  Outputs outputs = arguments.outputs;
  outputs.others["trace"] = request.trace.value_or("");

  int command_status = kExitOk;
  const auto work = [&] {
    Simulated simulated = simulate(request);
    for (const std::string& warning : simulated.warnings) {
      std::fprintf(stderr, "perfrig: %s\n", warning.c_str());
    }
    command_status = simulated.status;
    return std::move(simulated.results);
  };
  const int status = run_and_report(
      {.command = "simulate", .inputs = {request.machine.value_or("")}, .work = work}, outputs);
  const bool was_killed = status == kExitBroken && command_status > 128;
  return status == kExitOk || was_killed ? command_status : status;
}

}  // namespace

void add_simulate_command(CLI::App& app, int& status, std::span<char*>& argv) {
  const auto arguments = std::make_shared<SimulateArguments>();
  SimulateRequest& request = arguments->request;
  CLI::App& command = *app.add_subcommand("simulate", "Run a program on a simulated machine");
  CLI::Option* machine =
      command.add_option("--machine", request.machine, "A built-in machine or a snapshot")
          ->type_name("NAME|SNAPSHOT");
  command.add_option("--cpus", request.cpus, "One package of this many cores (default: 8)")
      ->type_name("N")
      ->excludes(machine);
  command.add_flag("--list", arguments->list, "Name the built-in machines, and run nothing");
  command.add_option("--rate", request.rates, "What an event counts in a simulated second")
      ->type_name("EVENT=COUNT")
      ->allow_extra_args(false);
  command.add_option("--fault", request.faults, "What goes wrong: " + std::string(kFaultForms))
      ->type_name("FAULT")
      ->allow_extra_args(false);
  command
      .add_option("--timeout", arguments->timeout_seconds,
                  "When the command counts as hung (default: 600)")
      ->type_name("SECONDS");
  command.add_option("--trace", request.trace, "List every call on an event")->type_name("PATH");
  command.add_option("COMMAND")->description("What to run; options end before it or at --");
  add_output_options(command, arguments->outputs);
  // Nothing is printed: the streams are the command's.
  for (const char* level : {"--verbose", "--quiet"})
    command.remove_option(command.get_option(level));
  command.footer(
      "The exit status is the command's.\n\n"
      "Examples:\n"
      "  perfrig simulate --machine sapphire-rapids -- perf stat -a --per-node -e cycles true\n"
      "  perfrig simulate --cpus 94 --json run.json --trace calls.txt -- perf stat -a true\n"
      "  perfrig simulate --fault offline:3 -- perf stat -a -A -e cycles true");
  command.callback([arguments, &status] { status = run_simulate_command(*arguments); });
  request.command = take_trailing_words(command, argv);
}

}  // namespace perfrig::harness
