#include <memory>
#include <random>

#include "harness/cli/commands.h"
#include "harness/cli/figures.h"
#include "harness/cli/guest_options.h"
#include "harness/cli/outputs.h"
#include "harness/cli/values.h"
#include "harness/compare/request.h"
#include "perfrig/counting/strategy.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

template <typename Value>
CLI::Option* add_list(CLI::App& command, const char* name, std::vector<Value>& values,
                      const std::string& example, const char* help) {
  return command.add_option(name, values, help)->delimiter(',')->type_name(example);
}

CLI::Validator from_one_to(int most) { return CLI::Range(1, most).description(""); }

void add_shared_options(CLI::App& command, CompareRequest& arguments) {
  add_words(command, "--on", arguments.places, "Where to measure (default: host and sim)");
  add_list(command, "--cpus", arguments.sweep.cpus, "1,2,94", "CPU counts")
      ->check(from_one_to(1 << 16));
  add_words(command, "--load", arguments.sweep.loads,
            "busy has a spinner on each measured CPU but the first (default: idle)");
  command
      .add_option("--pairs", arguments.rounds.pairs, "Timed runs of each side (default: enough)")
      ->check(from_one_to(100000));
  command.add_option("--seed", arguments.rounds.seed, "Repeat the order of an earlier run");
  command
      .add_option("--threshold", arguments.threshold,
                  "The least rise in time that is a regression, in percent (default: 2 for "
                  "commands, 25 against a baseline)")
      ->transform(percentage())
      ->type_name("PERCENT");
  add_list(command, "--gate", arguments.gates, "time,cpu,syscalls,ipis,away",
           "What decides the exit status; also single calls, such as syscalls:read (default: all "
           "for commands, none for --perf)");
  // A guest's share of the whole command's.
  command.add_option("--error-rate", arguments.error_rate)
      ->check(CLI::Range(1e-12, 0.5))
      ->group("");
}

// Gives --before.
CLI::Option* add_command_options(CLI::App& command, CompareRequest& arguments) {
  CLI::Option* before = command.add_option(
      "--before", arguments.before,
      "A command, split as a shell would but run without one; {cpus} is the CPU list");
  CLI::Option* after =
      command.add_option("--after", arguments.after, "The command to judge against it");
  CLI::Option* reported = command.add_flag(
      "--reported", arguments.reported,
      "Judge the figures that the commands print, in any form that `track add` reads");
  before->type_name("COMMAND")->group("Two commands")->needs(after);
  for (CLI::Option* option :
       {after->type_name("COMMAND"),
        command
            .add_option("--budget", arguments.budget_seconds,
                        "Stop adding pairs after this long (default: 30; 300 with --reported or in "
                        "an emulated guest)")
            ->type_name("SECONDS"),
        reported,
        command
            .add_option(
                "--better", arguments.better,
                "lower, higher or neither (not judged), for all figures or those that match")
            ->type_name("[PATTERN=]WAY")
            ->allow_extra_args(false)
            ->needs(reported),
        add_list(command, "--allow-status", arguments.allowed_statuses, "1,2",
                 "Exit statuses of the commands that are no failure, besides 0")
            ->check(CLI::Range(0, 255).description(""))}) {
    option->group("Two commands")->needs(before);
  }
  // Tells perfrig in a guest that the user did not name its gates.
  command.add_flag("--default-gates", arguments.default_gates)->group("");
  return before;
}

std::vector<CLI::Option*> add_strategy_options(CLI::App& command, CompareRequest& arguments) {
  Sweep& sweep = arguments.sweep;
  CLI::Option* break_even = command.add_flag(
      "--break-even", arguments.break_even,
      "Find the number of operations a CPU at which moving beats IPIs, idle and busy");
  std::vector<CLI::Option*> options{
      add_list(command, "--strategies", sweep.strategies, join(strategy_names(), ","),
               "The ways of counting to compare, or all (default: all, or none with --perf)"),
      command
          .add_option(
              "--perf", arguments.perfs,
              "A perf to run `stat -a` with, perhaps with options for stat; may be repeated")
          ->type_name("'PATH [OPTIONS]'")
          ->allow_extra_args(false),
      add_list(command, "--events", sweep.events, "4,640", "Events on each CPU")
          ->check(from_one_to(1 << 16)),
      add_list(command, "--group", sweep.groups, "1,8", "Events in each group")
          ->check(from_one_to(1 << 12)),
      command.add_flag("--open-enabled", sweep.open_enabled,
                       "Open the events enabled; only then does open cost IPIs"),
      command.add_flag("--no-merge-groups{false}", sweep.merge_groups,
                       "Run adaptive only without its hidden groups"),
      command.add_flag("--no-warm-up{false}", arguments.rounds.warm_up,
                       "Skip the round that is not recorded"),
      command.add_flag("--strace", arguments.strace,
                       "Add each side's strace -c table, from a separate untimed run"),
      command.add_option("--machine", arguments.machine, "Simulate this snapshot's CPUs")
          ->type_name("SNAPSHOT"),
      command
          .add_option("--baseline", arguments.baseline,
                      "Exit with 1 if a count or a ratio is worse than in this run")
          ->type_name("RUN.json")};
  for (CLI::Option* option : options) break_even->excludes(option);
  command.get_option("--perf")->excludes("--open-enabled");
  options.push_back(break_even);
  for (CLI::Option* option : options) option->group("Strategies and builds");
  // What --strace runs.
  command.add_option("--untimed", arguments.untimed)->group("")->excludes("--baseline", "--perf");
  return options;
}

}  // namespace

void add_compare_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<CompareRequest>();
  const auto outputs = std::make_shared<Outputs>();
  // Short enough to type, and to survive a reader that holds numbers as doubles.
  arguments->rounds.seed = std::random_device()() % 1000000 + 1;
  CLI::App& command = *app.add_subcommand(
      "compare",
      "Compare the syscalls, IPIs and time of perf builds, counting strategies or two commands");
  add_shared_options(command, *arguments);
  CLI::Option* before = add_command_options(command, *arguments);
  for (CLI::Option* option : add_strategy_options(command, *arguments)) before->excludes(option);
  add_guest_options(command, arguments->guests);
  GuestJob& extras = arguments->guest_extras;
  for (CLI::Option* option :
       {command.add_option(
            "--guest-program", extras.programs,
            "A program that a command or a --perf runs in a guest without naming it"),
        command.add_option("--guest-file", extras.files, "The same for a file or folder")}) {
    option->type_name("PATH")->group("Guests");
  }
  add_output_options(command, *outputs);
  command.footer(
      "Examples:\n"
      "  perfrig compare --perf old/perf --perf new/perf --gate syscalls,ipis\n"
      "  perfrig compare --html report.html\n"
      "  perfrig compare --before 'old/perf stat -a true' --after 'new/perf stat -a true'\n"
      "  perfrig compare --before old/bench --after new/bench --reported\n"
      "  perfrig compare --on sim --strategies naive,affinity --cpus 2,94 --events 64");
  command.callback([arguments, outputs, &status] {
    const auto work = [&] {
      refuse_unused_guest_options(arguments->guests, arguments->places.contains(Place::kGuest));
      if (!arguments->before) return compare_strategies(*arguments);
      arguments->read_figures = figure_reader(arguments->better);
      return compare_programs(*arguments);
    };
    status = run_and_report(
        {.command = "compare",
         .inputs = {arguments->baseline.value_or(""), arguments->machine.value_or("")},
         .seed = arguments->rounds.seed,
         .work = work},
        *outputs);
  });
}

}  // namespace perfrig::harness
