// Keeps a skip from hiding a fault of perfrig's. The machine is asked what it has, and not the code
// under test.
#pragma once

#include <string>

namespace perfrig::harness {

// Whether this machine has all that the checks need, with the perf that their defects are planted
// in: as root on two CPUs of an x86, with the packages that scripts/test installs.
bool machine_lacks_nothing();

// For a check or a command that says it cannot run. Marks the test as skipped if the machine may
// lack something or `reason` is that it is busy, and else as failed. The test goes on.
void skip_or_fail(const std::string& reason);

}  // namespace perfrig::harness
