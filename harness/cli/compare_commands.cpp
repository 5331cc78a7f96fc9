#include "harness/cli/compare_commands.h"

#include <map>

#include "harness/cli/compare_arguments.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

const std::map<std::string, CommandGate> kCommandGateNames = {{"time", CommandGate::kTime},
                                                              {"cpu", CommandGate::kCpu},
                                                              {"syscalls", CommandGate::kSyscalls},
                                                              {"ipis", CommandGate::kIpis},
                                                              {"away", CommandGate::kAway}};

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
      compare.add_option("--budget", options.budget_seconds, "Stop adding pairs after this long")
          ->type_name("SECONDS")
          ->capture_default_str()
          ->needs(before);
  CLI::Option* gates = compare
                           .add_option("--gate", options.gates,
                                       "The metrics that decide the exit status; by default all")
                           ->type_name("LIST")
                           ->delimiter(',')
                           ->transform(CLI::IsMember(kCommandGateNames, CLI::ignore_case))
                           ->needs(before);
  for (CLI::Option* option : {before, after, budget, gates}) option->group("Two commands");
  return before;
}

CommandComparison command_comparison(const CommandOptions& options) {
  constexpr double kSecondsInAnHour = 3600;
  const bool sensible = options.budget_seconds > 0 && options.budget_seconds <= kSecondsInAnHour;
  if (!sensible) throw InputError("--budget takes seconds, above 0 and up to 3600");
  CommandComparison comparison{.commands = {options.before.value(), options.after.value()},
                               .budget = std::chrono::duration<double>(options.budget_seconds)};
  if (!options.gates.empty()) comparison.rules.gates.clear();
  for (const std::string& gate : options.gates) {
    comparison.rules.gates.insert(kCommandGateNames.at(gate));
  }
  return comparison;
}

int run_command_comparison(const CompareArguments& arguments) {
  if (arguments.names("sim")) {
    throw InputError("the simulator cannot run a command; use --on host or --on guest");
  }
  CommandComparison comparison = command_comparison(arguments.commands);
  comparison.cpu_counts = arguments.sweep.cpus;
  if (!arguments.sweep.loads.empty()) comparison.loads = arguments.sweep.loads;
  comparison.rules.pairs = arguments.rounds.pairs;
  if (arguments.threshold) comparison.rules.thresholds = thresholds_for(*arguments.threshold / 100);
  comparison.seed = *arguments.seed;
  Run run = begin_run("compare", arguments.outputs);
  if (arguments.sources.empty() || arguments.names("host")) compare_commands(comparison, run);
  if (arguments.names("guest")) throw Unavailable("this build cannot run commands in a guest");
  return finish_run(run, arguments.outputs);
}

}  // namespace perfrig::harness
