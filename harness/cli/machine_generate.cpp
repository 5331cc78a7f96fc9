#include <memory>

#include "harness/cli/commands.h"
#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"

namespace perfrig::harness {

void add_machine_generate_command(CLI::App& machine) {
  struct Arguments {
    MachineShape shape;
    std::string offline;
    std::string out;
  };
  const auto given = std::make_shared<Arguments>();
  MachineShape& shape = given->shape;
  CLI::App& command = *machine.add_subcommand("generate", "Write a snapshot of a made-up machine");
  command.add_option("file", given->out, "As for capture")->type_name("OUT")->required();
  command.add_option("--packages", shape.packages, "Packages")->capture_default_str();
  command.add_option("--dies", shape.dies, "Dies a package")->capture_default_str();
  command.add_option("--cores", shape.cores, "Cores a die")->capture_default_str();
  command.add_option("--threads", shape.threads, "Threads a core")->capture_default_str();
  command.add_option("--offline", given->offline, "CPUs that are offline")->type_name("LIST");
  command.add_flag("--adjacent-threads", shape.adjacent_threads,
                   "Number a core's threads one after another, as on POWER");
  command.add_flag("--masks", shape.masks, "Write hexadecimal masks, not lists");
  command.footer(
      "Example:\n  perfrig machine generate big.snapshot --packages 32 --cores 128 --threads 2");
  command.callback([given] {
    given->shape.offline = CpuMap::parse(given->offline);
    save_snapshot(generate_machine(given->shape), given->out);
  });
}

}  // namespace perfrig::harness
