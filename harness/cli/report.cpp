#include <algorithm>
#include <cstdio>
#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/cli/sections.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "harness/system/interrupt.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct ReportArguments {
  std::vector<std::string> files;
  bool exit_zero = false;
  Outputs outputs;
};

// A file that cannot be read is a run that did not finish.
Run load_run_to_redraw(const std::string& file, const Outputs& outputs) {
  const EndAtInterrupt reading;
  Run run;
  try {
    run = load_run(file == "-" ? "/dev/stdin" : file);
  } catch (const InputError& error) {
    run.unfinished = {unfinished_by(error)};
  }
  if (!outputs.commit.empty()) run.context.commit = outputs.commit;
  return run;
}

int redraw_runs(const std::vector<std::string>& files, bool exit_zero, const Outputs& outputs) {
  check_outputs(outputs, files, /*inputs_are_runs=*/true);
  if (files.size() > 1 && !outputs.paths.at("json").empty()) {
    throw InputError("--json: a run file holds one run; give one file, or choose another format");
  }
  std::vector<Document> parts;
  std::vector<int> statuses;
  for (const std::string& file : files) {
    const Run run = load_run_to_redraw(file, outputs);
    const bool unread = run.context.date.empty() && !run.unfinished.empty();
    const int status = exit_zero && !unread ? kExitOk : exit_status(run);
    if (files.size() == 1 && unread) {
      return run_and_report({.command = "report",
                             .inputs = files,
                             .work = [&] { return Results{.unfinished = run.unfinished}; }},
                            outputs);
    }
    if (files.size() == 1)
      return report_with_status(
          status, &run, [&] { return describe(run); }, outputs);
    if (unread) std::fprintf(stderr, "perfrig: %s\n", run.unfinished.front().detail.c_str());
    parts.push_back(describe(run));
    parts.back().subtitle = file;
    statuses.push_back(status);
  }
  return report_with_status(
      std::ranges::max(statuses, {}, gravity), nullptr, [&] { return combine(parts); }, outputs);
}

}  // namespace

void add_report_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<ReportArguments>();
  CLI::App& command = *app.add_subcommand("report", "Redraw the reports of earlier runs");
  command.add_option("runs", arguments->files, "Run files; several make one report")
      ->type_name("RUN.json")
      ->required();
  command.add_flag("--exit-zero", arguments->exit_zero,
                   "Exit with 0 once the reports are drawn, not with the runs' own status");
  add_output_options(command, arguments->outputs);
  command.footer("Example:\n  perfrig report run.json --html report.html --markdown -");
  command.callback([arguments, &status] {
    status = redraw_runs(arguments->files, arguments->exit_zero, arguments->outputs);
  });
}

}  // namespace perfrig::harness
