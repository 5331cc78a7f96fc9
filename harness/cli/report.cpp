#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "harness/check/fleet/roster.h"
#include "harness/check/fleet/run_files.h"
#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/cli/sections.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct ReportArguments {
  std::vector<std::string> files;
  std::vector<std::string> expected;
  bool exit_zero = false;
  Outputs outputs;
};

// A machine that is missing from a joint run, or unreadable, is no run's own status, and so is not
// for --exit-zero to hide.
int status_to_report(const Run& run, bool exit_zero) {
  if (!exit_zero || is_unread(run)) return exit_status(run);
  if (!run.fleet || run.context.command != kJoiningCommand) return kExitOk;
  const auto has = [&](FleetGroup::State state) {
    return std::ranges::count(run.fleet->groups, state, &FleetGroup::state) != 0;
  };
  return has(FleetGroup::State::kMissing)      ? kExitFailed
         : has(FleetGroup::State::kUnreadable) ? kExitBadInput
                                               : kExitOk;
}

int redraw_one_run(const ReportArguments& arguments) {
  const Outputs& outputs = arguments.outputs;
  Run run = load_run_or_why_not(arguments.files.front());
  if (is_unread(run)) {
    return run_and_report({.command = "report",
                           .inputs = arguments.files,
                           .work = [&] { return Results{.unfinished = run.unfinished}; }},
                          outputs);
  }
  if (!outputs.commit.empty()) run.context.commit = outputs.commit;
  return report_with_status(
      status_to_report(run, arguments.exit_zero), &run, [&] { return describe(run); }, outputs);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code absent;
  return std::filesystem::equivalent(a, b, absent);
}

// Without the run that an earlier report joined into the same place, which a glob takes in.
std::vector<std::string> files_to_join(const ReportArguments& arguments) {
  std::vector<std::string> files = arguments.files;
  for (const Destination& destination : destinations_of(arguments.outputs)) {
    if (destination.render != nullptr || descriptor_named(destination.path)) continue;
    std::erase_if(files, [&](const std::string& file) {
      if (!is_same_file(file, destination.path)) return false;
      const Run earlier = load_run_or_why_not(file);
      return earlier.fleet && earlier.context.command == kJoiningCommand;
    });
  }
  if (files.empty() && !arguments.files.empty()) return arguments.files;
  return files;
}

// Puts `joined` at each place for a run file, or else removes what an earlier run left there. An
// input stays as it is.
void replace_run_files(const Run* joined, const std::vector<std::string>& inputs,
                       const Outputs& outputs) {
  for (const Destination& destination : destinations_of(outputs)) {
    if (destination.render != nullptr) continue;
    const std::string& path = destination.path;
    const bool is_named = path == outputs.paths.at("json");
    const bool is_input =
        !descriptor_named(path) &&
        std::ranges::any_of(inputs, [&](const std::string& it) { return is_same_file(it, path); });
    if (is_named && joined == nullptr) {
      throw InputError(
          "--json: a run file holds one run, or those of `machine verify`; give one file, or "
          "choose another format");
    }
    if (is_named && is_input) {
      throw InputError("--json would overwrite " + path + ", which is an input; give another path");
    }
    if (is_input) continue;
    if (joined != nullptr) {
      write_file(path, to_json(*joined));
    } else if (std::filesystem::is_regular_file(path)) {
      std::filesystem::remove(path);
    }
  }
}

int join_runs(const ReportArguments& arguments) {
  const Outputs& outputs = arguments.outputs;
  const std::vector<std::string> files = files_to_join(arguments);
  std::vector<Document> parts;
  std::vector<int> statuses{kExitOk};
  const auto add_part = [&](const std::string& file, Run run) {
    if (is_unread(run))
      std::fprintf(stderr, "perfrig: %s\n", run.unfinished.front().detail.c_str());
    if (!outputs.commit.empty()) run.context.commit = outputs.commit;
    parts.push_back(describe(run));
    parts.back().subtitle = file;
    statuses.push_back(status_to_report(run, arguments.exit_zero));
  };
  std::optional<Run> joined =
      join_machine_runs(files, expected_names(arguments.expected), add_part);
  const bool is_one_run = joined && parts.empty();
  if (joined) {
    for (const Unfinished& part : joined->unfinished) {
      if (part.cause == Unfinished::Cause::kBadInput) {
        std::fprintf(stderr, "perfrig: %s\n", part.detail.c_str());
      }
    }
    if (!outputs.commit.empty()) joined->context.commit = outputs.commit;
    statuses.push_back(status_to_report(*joined, arguments.exit_zero));
    parts.insert(parts.begin(), describe(*joined));
    if (!is_one_run) parts.front().subtitle = "machines";
  }
  replace_run_files(is_one_run ? &*joined : nullptr, files, outputs);
  return report_with_status(
      std::ranges::max(statuses, {}, severity), nullptr,
      [&] { return is_one_run ? std::move(parts.front()) : combine(parts); }, outputs);
}

int redraw_runs(const ReportArguments& arguments) {
  if (arguments.files.empty() && arguments.expected.empty()) {
    throw InputError(
        "name a run file to report on; --json writes one\nSee 'perfrig report --help'.");
  }
  check_outputs(arguments.outputs, arguments.files, /*inputs_are_runs=*/true);
  return arguments.files.size() == 1 && arguments.expected.empty() ? redraw_one_run(arguments)
                                                                   : join_runs(arguments);
}

}  // namespace

void add_report_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<ReportArguments>();
  CLI::App& command = *app.add_subcommand("report", "Redraw the reports of earlier runs");
  command
      .add_option("runs", arguments->files,
                  "Run files; several make one report, and those of `machine verify` one matrix")
      ->type_name("RUN.json");
  command
      .add_option("--expect", arguments->expected,
                  "Machines that must each have a file, NAME.json or NAME/run.json; one that has "
                  "none is missing, and fails the run")
      ->type_name("NAME,...")
      ->allow_extra_args(false);
  command.add_flag("--exit-zero", arguments->exit_zero,
                   "Exit with 0 once the reports are drawn, not with the runs' own status");
  add_output_options(command, arguments->outputs);
  command.footer("Example:\n  perfrig report run.json --html report.html --markdown -");
  command.callback([arguments, &status] { status = redraw_runs(*arguments); });
}

}  // namespace perfrig::harness
