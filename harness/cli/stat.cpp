#include "harness/stat/stat.h"

#include "harness/cli/commands.h"
#include "harness/cli/manual.h"
#include "harness/results/exit_status.h"
#include "harness/system/files.h"

namespace perfrig::harness {

CLI::App& list_stat_command(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("stat", "Count events, as perf stat does");
  command.set_help_flag();
  for (const auto& [names, value, help] : stat_option_help()) {
    if (value.empty()) {
      command.add_flag(names, help);
    } else {
      command.add_option(names)->description(help)->type_name(value);
    }
  }
  command.add_option("COMMAND")->description(
      "What to run and count; options end before it or at --");
  command.footer(
      "Examples:\n"
      "  perfrig stat -e task-clock,page-faults -- make\n"
      "  perfrig stat -a -A -x, -I 1000 --interval-count 5 -M Scheduler");
  return command;
}

int run_stat_command(std::vector<std::string> arguments) {
  const StatOptions options = parse_stat_options(std::move(arguments));
  if (!options.help) return run_stat(options);
  CLI::App app;
  use_plain_help(app);
  write_file("-", list_stat_command(app).help("perfrig"));
  return kExitOk;
}

}  // namespace perfrig::harness
