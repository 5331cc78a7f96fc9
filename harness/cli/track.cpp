// perfrig track: keeps a history, and says what has changed in it.
#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/cli/track_history.h"
#include "harness/cli/values.h"
#include "harness/results/context.h"
#include "harness/track/request.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct TrackArguments : TrackRequest {
  Outputs outputs;
  bool all = false;
};

int track_check(const TrackArguments& arguments) {
  // The history has its own machines and kernels; the one that reads it is beside the point.
  const Context nowhere;
  return run_and_report({.command = "track check",
                         .inputs = {arguments.db, arguments.accepted},
                         .work = [&] { return check_history(arguments); },
                         .elsewhere = &nowhere},
                        arguments.outputs);
}

int track_accept(const TrackArguments& arguments) {
  return run_without_rows("accept", {arguments.db, arguments.accepted}, arguments.outputs, [&] {
    if (arguments.names.empty() != arguments.all) {
      throw InputError("name the alerts or series to accept, or give --all");
    }
    return accept_regressions(arguments);
  });
}

void add_review_options(CLI::App& command, TrackArguments& arguments) {
  command
      .add_option("--as-of", arguments.as_of, "See only the points up to the end of this day, UTC")
      ->type_name("DATE");
  command.add_option("--accepted", arguments.accepted, "The file of accepted regressions")
      ->type_name("PATH")
      ->capture_default_str();
  command
      .add_option("--min-change", arguments.least_percent,
                  "Pass over a noisy series' smaller changes")
      ->type_name("PERCENT")
      ->transform(percentage())
      ->capture_default_str();
}

}  // namespace

void add_track_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<TrackArguments>();
  CLI::App* track = app.add_subcommand("track", "Keep a history of figures, and find what changed");
  track->require_subcommand(1);
  track->footer(
      "Example:\n  perfrig track add tonight.json && perfrig track check --html site/index.html");
  add_db_option(*track, arguments->db);
  const auto add_action = [&](const char* name, const char* help, const std::string& example,
                              int (*action)(const TrackArguments&)) -> CLI::App& {
    return *add_track_verb(*track, arguments->db, name, help, example)
                .callback([arguments, action, &status] { status = action(*arguments); });
  };

  add_track_add(*track, arguments->db, status);

  CLI::App& check = add_action("check", "Report each change; exit 1 while a regression stands",
                               "check --as-of 2026-03-04 --html site/index.html", track_check);
  add_review_options(check, *arguments);
  add_output_options(check, arguments->outputs);

  CLI::App& accept =
      add_action("accept", "Record that open regressions are meant, at their present size",
                 "accept 5c1e07aa --reason 'Checks each descriptor now'", track_accept);
  accept.add_option("NAME", arguments->names, "Alerts or series, as `track check` names them");
  accept.add_flag("--all", arguments->all, "Accept every open regression");
  accept.add_option("--reason", arguments->reason, "Why")->required();
  add_review_options(accept, *arguments);
  add_output_options(accept, arguments->outputs);

  add_track_upkeep(*track, arguments->db, status);
}

}  // namespace perfrig::harness
