// perfrig bisect: finds the commit at which a check or a comparison starts to fail.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/cli/sections.h"
#include "harness/cli/values.h"
#include "harness/system/progress.h"
#include "harness/system/unicode.h"
#include "harness/track/bisect/gate.h"
#include "harness/track/bisect/request.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct BisectArguments : BisectRequest {
  std::optional<double> build_seconds;
  Outputs outputs;
};

// A slip in the gate shows now, and not after two builds.
void require_a_sound_gate(const BisectGate& gate) {
  CLI::App app;
  int unused = 0;
  (gate.is_check() ? add_check_command : add_compare_command)(app, unused);
  CLI::App& command = *app.get_subcommand(gate.words().front());
  // The command's own callback must stay, since it owns what the options are read into.
  struct Parsed : std::exception {};
  app.parse_complete_callback([] { throw Parsed(); });
  refuse_empty_values(app);
  try {
    app.parse(std::vector<std::string>(gate.words().rbegin(), gate.words().rend()));
  } catch (const Parsed&) {
    // It has stopped before the command would run.
  } catch (const CLI::ParseError& error) {
    throw InputError(
        fmt::format("the gate: {}; see 'perfrig {} --help'", error.what(), command.get_name()));
  }
  const std::string reports = command.get_option("--json")->get_group();
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() == 0 || option->get_group() != reports) continue;
    throw InputError(fmt::format("the gate writes no report; give {} to bisect itself, before --",
                                 option->get_name()));
  }
}

Results run_bisection(const BisectArguments& arguments) {
  BisectRequest request = arguments;
  require_a_sound_gate(BisectGate(request.gate));
  if (const std::optional<double> seconds = arguments.build_seconds) {
    const bool sane = *seconds >= 0.1 && *seconds <= 86400;
    if (!sane) throw InputError("--build-timeout: give 0.1 to 86400 seconds");
    request.build_limit = std::chrono::milliseconds(std::llround(*seconds * 1000));
  }
  request.describe = [](const Run& run) { return describe(run); };
  // Also where standard error is a log: a bisection may take hours.
  request.tell = [&](const std::string& line) {
    if (arguments.outputs.verbosity == Verbosity::kQuiet) return;
    show_progress("");
    std::fprintf(stderr, "%s\n", printable_line(line).c_str());
  };
  return find_culprit(request);
}

}  // namespace

void add_bisect_command(CLI::App& app, int& status, std::span<char*>& argv) {
  const auto arguments = std::make_shared<BisectArguments>();
  CLI::App& command = *app.add_subcommand(
      "bisect", "Find the commit at which a check or comparison starts to fail");
  CLI::Option* good =
      command.add_option("--good", arguments->good, "A commit that passes")->type_name("REV");
  CLI::Option* bad =
      command.add_option("--bad", arguments->bad, "A later one that fails")->type_name("REV");
  good->needs(bad);
  bad->needs(good);
  CLI::Option* alert =
      command.add_option("--alert", arguments->alert, "Take both from an alert of `track check`")
          ->type_name("NAME")
          ->excludes(good, bad);
  command.add_option("--db", arguments->history.db, "The history that has the alert")
      ->type_name("PATH")
      ->capture_default_str()
      ->needs(alert);
  command.add_option("--repo", arguments->repo, "The git repository (default: the one here)")
      ->type_name("FOLDER");
  CLI::Option* build = command
                           .add_option("--build", arguments->build,
                                       "A shell command that builds a commit, run in its folder")
                           ->type_name("COMMAND");
  command
      .add_option("--build-timeout", arguments->build_seconds,
                  "When a build counts as failed (default: 7200)")
      ->type_name("SECONDS")
      ->needs(build);
  command.add_flag("--restart", arguments->restart,
                   "Do not go on from an unfinished run of the same command");
  command.add_option("GATE")->description(
      "After --, the arguments of check or compare; {this} is the folder of the commit under test, "
      "and {good} that of the good one");
  add_output_options(command, arguments->outputs);
  command.footer(
      "The exit status is 0 if it names one commit, and 77 if it cannot.\n\n"
      "Examples:\n"
      "  perfrig bisect --good v1.4 --bad main --build make -- \\\n"
      "      compare --before {good}/bench --after {this}/bench --reported\n"
      "  perfrig bisect --alert 5c1e07aa --build 'make -C tools/perf' -- \\\n"
      "      check --before {good}/tools/perf/perf --after {this}/tools/perf/perf");
  command.callback([arguments, &status] {
    status = run_and_report({.command = "bisect",
                             .inputs = {arguments->history.db},
                             .work = [&] { return run_bisection(*arguments); }},
                            arguments->outputs);
  });

  arguments->gate = take_trailing_words(command, argv);
}

}  // namespace perfrig::harness
