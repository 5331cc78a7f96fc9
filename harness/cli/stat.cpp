#include "harness/stat/stat.h"

#include "harness/cli/commands.h"
#include "harness/results/exit_status.h"
#include "harness/system/files.h"

namespace perfrig::harness {

void list_stat_command(CLI::App& app) {
  app.add_subcommand("stat", "Count events, as perf stat does");
}

int run_stat_command(std::vector<std::string> arguments) {
  const StatOptions options = parse_stat_options(std::move(arguments));
  if (!options.help) return run_stat(options);
  write_file("-", stat_help());
  return kExitOk;
}

}  // namespace perfrig::harness
