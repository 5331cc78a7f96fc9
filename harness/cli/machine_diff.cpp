#include <memory>

#include "harness/check/fleet/snapshots.h"
#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"

namespace perfrig::harness {

void add_machine_diff_command(CLI::App& machine, int& status) {
  struct Arguments {
    std::string reference;
    std::vector<std::string> snapshots;
    Outputs outputs;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App& command = *machine.add_subcommand(
      "diff", "Say how snapshots differ from a good one; exit 1 if any does");
  command.add_option("reference", given->reference, "The snapshot of the good machine")
      ->type_name("REFERENCE")
      ->required();
  command.add_option("snapshot", given->snapshots, "The snapshots of the others")
      ->type_name("SNAPSHOT")
      ->required();
  add_output_options(command, given->outputs);
  command.footer("Example:\n  perfrig machine diff good.snapshot fleet/*.snapshot");
  command.callback([given, &status] {
    std::vector<std::string> inputs = given->snapshots;
    inputs.push_back(given->reference);
    // The machine that reads them is beside the point.
    const Context nowhere;
    status =
        run_and_report({.command = "machine diff",
                        .inputs = inputs,
                        .work = [&] { return diff_snapshots(given->reference, given->snapshots); },
                        .elsewhere = &nowhere},
                       given->outputs);
  });
}

}  // namespace perfrig::harness
