// The machines that come with the program. To add one, put its text in machines/ and name it in
// harness/CMakeLists.txt.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "perfrig/kernel/memory_sysfs.h"

namespace perfrig::harness {

struct BuiltInMachine {
  std::string_view name;
  // One line.
  std::string_view description;
  std::string_view text;
};

std::vector<BuiltInMachine> built_in_machines();

std::optional<MemorySysfs> built_in_machine(std::string_view name);

// One package of this many cores, with a core PMU. Throws InputError for an impossible number.
MemorySysfs plain_machine(int cpus);

}  // namespace perfrig::harness
