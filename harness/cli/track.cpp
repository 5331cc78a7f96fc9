// perfrig track: keeps a history, and says what has changed in it.
#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/cli/values.h"
#include "harness/results/context.h"
#include "harness/results/exit_status.h"
#include "harness/system/files.h"
#include "harness/system/unicode.h"
#include "harness/track/history_csv.h"
#include "harness/track/request.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct TrackArguments : TrackRequest {
  Outputs outputs;
  ImportOptions import;
  bool this_machine = false;
  std::vector<std::string> better;
  std::string dates;
  std::string decimal;
  bool all = false;
};

// No report may replace the history, the acceptances or a file being added.
std::vector<std::string> track_inputs(const TrackArguments& arguments) {
  std::vector<std::string> inputs = arguments.files;
  inputs.insert(inputs.end(), {arguments.db, arguments.accepted});
  return inputs;
}

// For a verb whose CSV report is empty. Its --csv is easily taken for a file to read.
int run_without_rows(const std::string& verb, const TrackArguments& arguments, const Step& work) {
  const std::string& csv = arguments.outputs.paths.at("csv");
  std::error_code absent;
  if (!descriptor_named(csv) && std::filesystem::file_size(csv, absent) > 0 && !absent) {
    throw InputError(fmt::format(
        "--csv names a report, and `track {}` would leave {} empty; {}", verb, csv,
        verb == "add" ? "name a file to add without an option" : "--accepted names acceptances"));
  }
  return run_and_report(
      {.command = "track " + verb, .inputs = track_inputs(arguments), .work = work},
      arguments.outputs);
}

BetterRule parse_better_rule(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const bool all = equals == std::string::npos;
  const std::optional<Better> better = parse_better(all ? text : text.substr(equals + 1));
  if (!better) {
    throw InputError("--better " + quote_input(text) +
                     ": give lower, higher or neither, alone or after PATTERN=");
  }
  return {all ? "*" : text.substr(0, equals), *better};
}

ImportOptions import_options(const TrackArguments& arguments) {
  ImportOptions options = arguments.import;
  options.commit = arguments.outputs.commit;
  if (arguments.this_machine) {
    const Context here = current_context();
    options.machine = here.machine_key;
    options.kernel = here.kernel;
  }
  for (const std::string& rule : arguments.better)
    options.better.push_back(parse_better_rule(rule));
  if (!arguments.dates.empty()) {
    options.date_order =
        arguments.dates == "day-first" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  if (!arguments.decimal.empty()) options.decimal_mark = arguments.decimal == "comma" ? ',' : '.';
  return options;
}

int track_add(const TrackArguments& arguments) {
  return run_without_rows("add", arguments,
                          [&] { return add_files(arguments, import_options(arguments)); });
}

int track_check(const TrackArguments& arguments) {
  // The history has its own machines and kernels; the one that reads it is beside the point.
  const Context nowhere;
  return run_and_report({.command = "track check",
                         .inputs = track_inputs(arguments),
                         .work = [&] { return check_history(arguments); },
                         .elsewhere = &nowhere},
                        arguments.outputs);
}

int track_accept(const TrackArguments& arguments) {
  return run_without_rows("accept", arguments, [&] {
    if (arguments.names.empty() != arguments.all) {
      throw InputError("name the alerts or series to accept, or give --all");
    }
    return accept_regressions(arguments);
  });
}

int track_export(const TrackArguments& arguments) {
  check_outputs(arguments.outputs, track_inputs(arguments));
  HistoryStore store(arguments.db, HistoryStore::Mode::kExisting);
  const std::string& path = arguments.outputs.paths.at("csv");
  write_file(path.empty() ? "-" : path, export_csv(store));
  return kExitOk;
}

void add_import_options(CLI::App& add, TrackArguments& arguments) {
  add.add_option("FILE", arguments.files,
                 "Run files, Google Benchmark JSON, or CSV with the columns date,series,value")
      ->required();
  add.add_option("--better", arguments.better,
                 "lower, higher or neither (never judged), for all series or those that match")
      ->type_name("[PATTERN=]WAY")
      ->allow_extra_args(false);
  CLI::Option* machine = add.add_option("--machine", arguments.import.machine,
                                        "The kind of machine, where a file names none")
                             ->type_name("KIND");
  add.add_flag("--this-machine", arguments.this_machine,
               "Take this machine's kind and kernel, where a file names none")
      ->excludes(machine);
  add.add_option("--prefix", arguments.import.prefix, "Put this before each series' name");
  add.add_option("--dates", arguments.dates, "How to read 03/04/2026")
      ->check(CLI::IsMember({"day-first", "month-first"}));
  add.add_option("--decimal", arguments.decimal, "How to read 1,234")
      ->check(CLI::IsMember({"point", "comma"}));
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
  const auto add_db = [&](CLI::App& command) {
    command.add_option("--db", arguments->db, "The history")
        ->type_name("PATH")
        ->default_str(arguments->db);
  };
  add_db(*track);
  const auto add_action = [&](const char* name, const char* help, const std::string& example,
                              int (*action)(const TrackArguments&)) -> CLI::App& {
    CLI::App& command = *track->add_subcommand(name, help);
    command.footer("Example:\n  perfrig track " + example);
    command.callback([arguments, action, &status] { status = action(*arguments); });
    add_db(command);
    return command;
  };

  CLI::App& add =
      add_action("add", "Add files to the history, all or nothing",
                 "add run.json bench.json old.csv --better '*throughput*=higher'", track_add);
  add_import_options(add, *arguments);
  add_output_options(add, arguments->outputs);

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

  add_action("export", "Write every point as CSV", "export --csv history.csv", track_export)
      .add_option("--csv", arguments->outputs.paths["csv"],
                  "Where to write it; by default standard output")
      ->type_name("PATH");
}

}  // namespace perfrig::harness
