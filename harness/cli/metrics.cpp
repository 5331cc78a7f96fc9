#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/stat/metrics/listing.h"
#include "harness/system/interrupt.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

struct MetricsArguments {
  MetricQuery query;
  std::vector<std::string> selections;
  Outputs outputs;
};

int run_metrics_command(MetricsArguments& arguments) {
  MetricQuery& query = arguments.query;
  if (!arguments.selections.empty()) query.selection = join(arguments.selections, ",");
  std::vector<std::string> inputs = find_metric_files(query.path);
  if (query.machine) inputs.push_back(*query.machine);
  const auto work = [&] {
    const EndAtInterrupt reading;
    return list_metrics(query);
  };
  return run_and_report({.command = "metrics", .inputs = inputs, .work = work}, arguments.outputs);
}

}  // namespace

void add_metrics_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<MetricsArguments>();
  MetricQuery& query = arguments->query;
  CLI::App& command =
      *app.add_subcommand("metrics", "List perf's metrics, the events they need and their values");
  command
      .add_option("path", query.path,
                  "A metric file, a CPU model's folder, a folder of models or pmu-events (default: "
                  "the built-in "
                  "metrics over software events)")
      ->type_name("FILE_OR_FOLDER");
  command
      .add_option("-M,--metrics", arguments->selections,
                  "Metrics and groups, separated by commas; NAME:k adds a modifier (default: all)")
      ->type_name("NAMES")
      ->allow_extra_args(false);
  command.add_option("--machine", query.machine, "Plan for this snapshot, not for this machine")
      ->type_name("SNAPSHOT");
  command.add_flag("-a,--all-cpus", query.scope.system_wide, "Plan for counting system-wide");
  command.add_option("-C,--cpu", query.scope.list, "Plan for counting on these CPUs")
      ->type_name("LIST");
  command
      .add_option("--set", query.settings,
                  "An event's count (the tool events in seconds); also #LITERAL=VALUE, "
                  "source_count(EVENT)=N and aggr_nr(EVENT)=N")
      ->type_name("EVENT=VALUE")
      ->allow_extra_args(false);
  add_output_options(command, arguments->outputs);
  command.footer(
      "Examples:\n"
      "  perfrig metrics arch/x86/sandybridge -M SMT --machine server.tar.gz -a -C 0\n"
      "  perfrig metrics -M major_fault_share --set major-faults=3 --set minor-faults=97");
  command.callback([arguments, &status] { status = run_metrics_command(*arguments); });
}

}  // namespace perfrig::harness
