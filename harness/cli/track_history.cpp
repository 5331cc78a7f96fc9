#include "harness/cli/track_history.h"

#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "harness/results/context.h"
#include "harness/results/exit_status.h"
#include "harness/system/files.h"
#include "harness/system/unicode.h"
#include "harness/track/adding.h"
#include "harness/track/history_csv.h"
#include "harness/track/request.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

struct AddArguments {
  std::vector<std::string> files;
  Outputs outputs;
  ImportOptions import;
  bool this_machine = false;
  std::vector<std::string> better;
  std::string dates;
  std::string decimal;
};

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
  if (!arguments.decimal.empty()) options.decimal_mark = arguments.decimal == "comma" ? ',' : '.';
  return options;
}

void add_import_options(CLI::App& add, AddArguments& arguments) {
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
    throw InputError(fmt::format(
        "--csv names a report, and `track {}` would leave {} empty; {}", verb, csv,
        verb == "add" ? "name a file to add without an option" : "--accepted names acceptances"));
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

}  // namespace perfrig::harness
