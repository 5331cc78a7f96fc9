#include "harness/cli/track_history.h"

#include <fmt/format.h>

#include <ctime>
#include <filesystem>
#include <memory>

#include "harness/cli/figures.h"
#include "harness/results/context.h"
#include "harness/results/exit_status.h"
#include "harness/system/files.h"
#include "harness/system/unicode.h"
#include "harness/track/adding.h"
#include "harness/track/history_csv.h"
#include "harness/track/request.h"
#include "harness/track/upkeep.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

struct AddArguments {
  std::vector<std::string> files;
  Outputs outputs;
  ImportOptions import;
  bool this_machine = false;
  std::vector<std::string> better;
  std::string date;
  std::string dates;
  std::string decimal;
};

struct RemoveArguments {
  Outputs outputs;
  PointSelection selection;
  std::string date;
  std::string before;
  bool yes = false;
};

struct RenameArguments {
  Outputs outputs;
  Renaming renaming;
  std::string accepted = kDefaultAcceptances;
};

Moment date_option(const char* option, const std::string& text,
                   DateOrder order = DateOrder::kUnknown) {
  const std::int64_t now = std::time(nullptr);
  if (to_lower(text) == "now") return {now, true};
  if (to_lower(text) == "today") return {now - now % kSecondsPerDay, false};
  if (const std::optional<Moment> moment = parse_moment(text, order)) return *moment;
  throw InputError(fmt::format("{} {}: write the date as 2026-03-04, 2026-03-04T02:00+01:00 or now",
                               option, quote_input(text)));
}

ImportOptions import_options(const AddArguments& arguments) {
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
  if (!arguments.date.empty())
    options.date = date_option("--date", arguments.date, options.date_order);
  if (!arguments.decimal.empty()) options.decimal_mark = arguments.decimal == "comma" ? ',' : '.';
  return options;
}

void add_import_options(CLI::App& add, AddArguments& arguments) {
  add.add_option("FILE", arguments.files,
                 "Run files; the output of perf stat -x or -j, hyperfine or Google Benchmark; or "
                 "CSV with the columns date,series,value")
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
  add.add_option("--date", arguments.date,
                 "When it was measured, where a file does not say: a date, a time, or now")
      ->type_name("DATE");
  add.add_option("--dates", arguments.dates, "How to read 03/04/2026")
      ->check(CLI::IsMember({"day-first", "month-first"}));
  add.add_option("--decimal", arguments.decimal, "How to read 1,234")
      ->check(CLI::IsMember({"point", "comma"}));
}

void add_track_export(CLI::App& track, std::string& db, int& status) {
  const auto outputs = std::make_shared<Outputs>();
  CLI::App& command =
      add_track_verb(track, db, "export", "Write every point as CSV", "export --csv history.csv");
  command
      .add_option("--csv", outputs->paths["csv"], "Where to write it; by default standard output")
      ->type_name("PATH");
  command.callback([outputs, &db, &status] {
    check_outputs(*outputs, {db, kDefaultAcceptances});
    HistoryStore store(db, HistoryStore::Mode::kExisting);
    const std::string& path = outputs->paths.at("csv");
    write_file(path.empty() ? "-" : path, export_csv(store));
    status = kExitOk;
  });
}

PointSelection point_selection(const RemoveArguments& arguments) {
  PointSelection selection = arguments.selection;
  selection.commit = arguments.outputs.commit;
  if (!arguments.date.empty()) {
    const Moment moment = date_option("--date", arguments.date);
    selection.from = moment.seconds;
    selection.until = moment.seconds + (moment.has_time ? 0 : kSecondsPerDay - 1);
  } else if (!arguments.before.empty()) {
    selection.until = date_option("--before", arguments.before).seconds - 1;
  } else if (selection.series.empty() && selection.commit.empty() && !selection.machine) {
    throw InputError(
        "say what to drop: name series, or give --date, --before, --commit or --machine");
  }
  return selection;
}

void add_track_remove(CLI::App& track, std::string& db, int& status) {
  const auto arguments = std::make_shared<RemoveArguments>();
  CLI::App& command = add_track_verb(track, db, "remove",
                                     "List points, a night or a series, and drop them with --yes",
                                     "remove 'parse*' --date 2026-03-04 --yes");
  command.add_option("SERIES", arguments->selection.series,
                     "Names or shell patterns; by default all series");
  CLI::Option* date = command
                          .add_option("--date", arguments->date,
                                      "Only the points of this day, UTC, or of this very time")
                          ->type_name("DATE");
  command.add_option("--before", arguments->before, "Only the points before this day or time")
      ->type_name("DATE")
      ->excludes(date);
  command.add_option("--machine", arguments->selection.machine, "Only this kind of machine")
      ->type_name("KIND");
  command.add_flag("--yes", arguments->yes, "Drop them; without this they are only listed");
  add_output_options(command, arguments->outputs);
  // An empty one, as from an unset variable, would widen what is dropped.
  command.get_option("--commit")
      ->description("Only the points of this commit")
      ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
  command.callback([arguments, &db, &status] {
    status = run_without_rows("remove", {db, kDefaultAcceptances}, arguments->outputs, [&] {
      return remove_from_history(db, point_selection(*arguments), arguments->yes);
    });
  });
}

void add_track_rename(CLI::App& track, std::string& db, int& status) {
  const auto arguments = std::make_shared<RenameArguments>();
  CLI::App& command =
      add_track_verb(track, db, "rename", "Give a series another name, in the acceptances too",
                     "rename BM_parse BM_ParseJson");
  command
      .add_option("OLD", arguments->renaming.from,
                  "A series, or the start of several up to a space or a slash")
      ->required();
  command
      .add_option("NEW", arguments->renaming.to,
                  "If a series has this name already, the two become one")
      ->required();
  command.add_option("--machine", arguments->renaming.machine, "Only on this kind of machine")
      ->type_name("KIND");
  command.add_option("--accepted", arguments->accepted, "The file of accepted regressions")
      ->type_name("PATH")
      ->capture_default_str();
  add_output_options(command, arguments->outputs);
  command.callback([arguments, &db, &status] {
    status = run_without_rows("rename", {db, arguments->accepted}, arguments->outputs, [&] {
      // A mistyped path would leave the acceptances behind.
      if (arguments->accepted != kDefaultAcceptances &&
          !std::filesystem::exists(arguments->accepted)) {
        throw InputError("--accepted: there is no " + arguments->accepted);
      }
      return rename_in_history(db, arguments->renaming, arguments->accepted);
    });
  });
}

}  // namespace

void add_db_option(CLI::App& command, std::string& db) {
  command.add_option("--db", db, "The history")->type_name("PATH")->default_str(db);
}

CLI::App& add_track_verb(CLI::App& track, std::string& db, const char* name, const char* help,
                         const std::string& example) {
  CLI::App& command = *track.add_subcommand(name, help);
  command.footer("Example:\n  perfrig track " + example);
  add_db_option(command, db);
  return command;
}

int run_without_rows(const std::string& verb, const std::vector<std::string>& inputs,
                     const Outputs& outputs, const Step& work) {
  const std::string& csv = outputs.paths.at("csv");
  std::error_code absent;
  if (!descriptor_named(csv) && std::filesystem::file_size(csv, absent) > 0 && !absent) {
    throw InputError(fmt::format("--csv names a report, and `track {}` would leave {} empty; {}",
                                 verb, csv,
                                 verb == "add"      ? "name a file to add without an option"
                                 : verb == "remove" ? "`track export` writes the points"
                                                    : "--accepted names acceptances"));
  }
  return run_and_report({.command = "track " + verb, .inputs = inputs, .work = work}, outputs);
}

void add_track_add(CLI::App& track, std::string& db, int& status) {
  const auto arguments = std::make_shared<AddArguments>();
  CLI::App& add = add_track_verb(track, db, "add", "Add files to the history, all or nothing",
                                 "add run.json bench.json old.csv --better '*throughput*=higher'");
  add_import_options(add, *arguments);
  add_output_options(add, arguments->outputs);
  add.callback([arguments, &db, &status] {
    std::vector<std::string> inputs = arguments->files;
    inputs.insert(inputs.end(), {db, kDefaultAcceptances});
    status = run_without_rows("add", inputs, arguments->outputs, [&] {
      return add_files(db, arguments->files, import_options(*arguments));
    });
  });
}

void add_track_upkeep(CLI::App& track, std::string& db, int& status) {
  add_track_export(track, db, status);
  add_track_remove(track, db, status);
  add_track_rename(track, db, status);
}

}  // namespace perfrig::harness
