// perfrig track: keeps a history, and says what has changed in it.
#include <cmath>
#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/cli/track_history.h"
#include "harness/cli/values.h"
#include "harness/results/context.h"
#include "harness/system/unicode.h"
#include "harness/track/report/history_links.h"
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

Threshold parse_threshold(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const bool all = equals == std::string::npos;
  std::string percent = all ? text : text.substr(equals + 1);
  if (const std::string wrong = percentage()(percent); !wrong.empty()) {
    throw CLI::ValidationError("--min-change", wrong);
  }
  if (percent.ends_with('%')) percent.pop_back();
  return {all ? "" : text.substr(0, equals), parse_number<double>(percent).value_or(0) / 100};
}

void add_review_options(CLI::App& command, TrackArguments& arguments) {
  command
      .add_option("--as-of", arguments.as_of, "See only the points up to the end of this day, UTC")
      ->type_name("DATE");
  command.add_option("--accepted", arguments.accepted, "The file of accepted regressions")
      ->type_name("PATH")
      ->capture_default_str();
  const auto take_thresholds = [&arguments](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) arguments.thresholds.push_back(parse_threshold(text));
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--min-change", take_thresholds,
          "Pass over smaller changes: of noisy series (default: 1), or of all that match")
      ->type_name("[PATTERN=]PERCENT")
      ->allow_extra_args(false);
  command.add_option("--series", arguments.choice.patterns, "Only the series that match")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  command.add_option("--skip", arguments.choice.skipped, "Not the series that match")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  command.add_option("--machine", arguments.choice.machine, "Only this kind of machine's series")
      ->type_name("KIND");
}

void add_check_options(CLI::App& check, TrackArguments& arguments) {
  const auto is_age = [](const std::string& text) {
    const double days = parse_number<double>(text).value_or(-1);
    return days >= 0 && std::isfinite(days)
               ? ""
               : quote_input(text) + " is not a number of days, such as 1.5";
  };
  check.add_option("--max-age", arguments.max_age, "Exit 77 if the newest point is older")
      ->type_name("DAYS")
      ->check(is_age);
  check
      .add_option("--expect-commit", arguments.expected_commit,
                  "Exit 77 unless a series' newest point is of this commit")
      ->type_name("ID");
  const auto is_url = [](const std::string& text) {
    return is_web_address(text)
               ? ""
               : quote_input(text) + " is not an address like https://HOST/PROJECT";
  };
  check
      .add_option("--repo-url", arguments.repo_url, "Link commit ranges to this repository's pages")
      ->type_name("URL")
      ->check(is_url);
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
                               "check --max-age 1.5 --html site/index.html", track_check);
  add_review_options(check, *arguments);
  add_check_options(check, *arguments);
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
