#include "harness/check/perf/generated/runner.h"

#include <sys/resource.h>

namespace perfrig::harness::generated {

Served Runner::run(const Case& made) const {
  const Sysfs& sysfs = made.hardware->sysfs();
  SimMachine machine = made.hardware->model();
  for (const std::string& fault : made.faults) add_fault(machine, parse_fault(fault, sysfs));
  const auto without_core_file = [] {
    const rlimit none{0, 0};
    ::setrlimit(RLIMIT_CORE, &none);
  };
  return serve({.arguments = made.command(program),
                .environment = {{"HOME", folder},
                                {"LC_ALL", "C"},
                                {"PERF_CONFIG", "/dev/null"},
                                {"PROCFS_PATH", std::nullopt}},
                .directory = folder,
                .input = made.input,
                .limit = limit,
                .before_exec = without_core_file},
               sysfs, std::move(machine), Tracing::kOn);
}

}  // namespace perfrig::harness::generated
