#include "harness/snapshots/built_in.h"

#include <algorithm>

#include "embedded/machines.h"
#include "harness/snapshots/generator.h"
#include "harness/snapshots/snapshot.h"
#include "harness/snapshots/text_snapshot.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

// Its first comment describes it.
BuiltInMachine described(std::string_view name, std::string_view text) {
  const std::string_view rest = text.substr(text.find('#') + 1);
  return {name, trim(rest.substr(0, rest.find('\n'))), text};
}

}  // namespace

std::vector<BuiltInMachine> built_in_machines() {
  std::vector<BuiltInMachine> machines(embedded::machines().size());
  std::ranges::transform(embedded::machines(), machines.begin(),
                         [](const auto& file) { return described(file.first, file.second); });
  return machines;
}

std::optional<MemorySysfs> built_in_machine(std::string_view name) {
  for (const BuiltInMachine& machine : built_in_machines()) {
    if (machine.name == to_lower(name)) return parse_text_snapshot(machine.text);
  }
  return std::nullopt;
}

MemorySysfs plain_machine(int cpus) {
  MemorySysfs tree = generate_machine({.cores = cpus});
  const std::string pmu = kPmuFolder + "/cpu/";
  for (const auto& [file, text] : {std::pair{"type", "4"},
                                   {"format/event", "config:0-7"},
                                   {"format/umask", "config:8-15"},
                                   {"format/edge", "config:18"},
                                   {"format/inv", "config:23"},
                                   {"format/cmask", "config:24-31"},
                                   {"events/cpu-cycles", "event=0x3c"},
                                   {"events/instructions", "event=0xc0"},
                                   {"events/cache-references", "event=0x2e,umask=0x4f"},
                                   {"events/cache-misses", "event=0x2e,umask=0x41"},
                                   {"events/branch-instructions", "event=0xc4"},
                                   {"events/branch-misses", "event=0xc5"},
                                   {"events/ref-cycles", "event=0x00,umask=0x03"}}) {
    tree.set(pmu + file, text);
  }
  tree.set(kFactsFolder + "/pmus/cpu/counters", "8");
  return tree;
}

}  // namespace perfrig::harness
