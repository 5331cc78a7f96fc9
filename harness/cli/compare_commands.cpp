#include "harness/cli/compare_commands.h"

#include "harness/cli/compare_arguments.h"
#include "harness/guest/guest_compare.h"
#include "harness/measure/commands/comparison.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

CommandComparison command_comparison(const CommandOptions& options) {
  constexpr double kSecondsInAnHour = 3600;
  const bool sensible = options.budget_seconds > 0 && options.budget_seconds <= kSecondsInAnHour;
  if (!sensible) throw InputError("--budget takes seconds, above 0 and up to 3600");
  CommandComparison comparison{.commands = {options.before.value(), options.after.value()},
                               .budget = std::chrono::duration<double>(options.budget_seconds)};
  if (!options.gates.empty()) comparison.rules.gates.clear();
  for (const std::string& gate : options.gates) {
    comparison.rules.gates.insert(command_gate_names().at(gate));
  }
  return comparison;
}

}  // namespace

CLI::Option* add_command_options(CLI::App& compare, CommandOptions& options) {
  CLI::Option* before = compare.add_option(
      "--before", options.before,
      "A command, split as a shell would but run without one; {cpus} is the CPU list");
  CLI::Option* after =
      compare.add_option("--after", options.after, "The command to judge against it");
  before->type_name("COMMAND")->needs(after);
  after->type_name("COMMAND")->needs(before);
  CLI::Option* budget =
      compare
          .add_option(
              "--budget", options.budget_seconds,
              "Stop adding pairs after this long; ten times the default in an emulated guest")
          ->each([&options](const std::string&) { options.budget_given = true; })
          ->type_name("SECONDS")
          ->capture_default_str()
          ->needs(before);
  CLI::Option* gates = compare
                           .add_option("--gate", options.gates,
                                       "The metrics that decide the exit status; by default all")
                           ->type_name("LIST")
                           ->delimiter(',')
                           ->transform(CLI::IsMember(command_gate_names(), CLI::ignore_case))
                           ->needs(before);
  for (CLI::Option* option : {before, after, budget, gates}) option->group("Two commands");
  return before;
}

int run_command_comparison(const CompareArguments& arguments) {
  if (arguments.names("sim")) {
    throw InputError("the simulator cannot run a command; use --on host or --on guest");
  }
  const GuestJob& extras = arguments.guest_extras;
  if (!arguments.names("guest") && !(extras.programs.empty() && extras.files.empty())) {
    throw InputError("--guest-program and --guest-file are for guests; add --on guest");
  }
  CommandComparison comparison = command_comparison(arguments.commands);
  comparison.cpu_counts = arguments.sweep.cpus;
  if (!arguments.sweep.loads.empty()) comparison.loads = arguments.sweep.loads;
  comparison.rules.pairs = arguments.rounds.pairs;
  if (arguments.threshold) comparison.rules.thresholds = thresholds_for(*arguments.threshold / 100);
  comparison.seed = *arguments.seed;
  Run run = begin_run("compare", arguments.outputs);
  keep_what_is_measured(run, arguments.outputs, [&] {
    if (arguments.sources.empty() || arguments.names("host")) compare_commands(comparison, run);
    if (!arguments.names("guest")) return;
    if (arguments.guests.accelerator == Accelerator::kEmulation &&
        !arguments.commands.budget_given) {
      comparison.budget *= 10;
    }
    compare_commands_in_guests(arguments.guests, comparison, extras, run);
  });
  return finish_run(run, arguments.outputs);
}

}  // namespace perfrig::harness
