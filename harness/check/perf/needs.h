// What a check may need of the machine, the user's rights or the build. A build lacks something
// only if it says so: one that crashes or prints rubbish when asked goes on to fail the check.
#pragma once

#include "harness/check/framework/definition.h"
#include "harness/check/perf/lab.h"

namespace perfrig::harness::conformance {

using PerfCheck = CheckDefinition<Lab&>;
using Need = PerfCheck::Need;

// Every check needs this: a folder for temporary files in which the workload runs.
extern const Need kWorkloadRuns;

// No other check runs at the same time.
extern const Need kAlone;

// Rights.
extern const Need kCounting;
extern const Need kKernel;
extern const Need kCpuWide;
extern const Need kKernelSymbols;
extern const Need kTracepoints;
extern const Need kCallTracepoints;
extern const Need kTimeNamespace;
extern const Need kOwnProcesses;
extern const Need kCgroups;

// The machine.
extern const Need kTwoDiesGuest;
extern const Need kWideMasksGuest;
extern const Need kTwoCpus;
extern const Need kMsr;
extern const Need kX86;
extern const Need kSeccomp;
extern const Need kSimulator;
extern const Need kCommaLocale;
extern const Need kTerminal;
extern const Need kManyDescriptors;
extern const Need kStrace;
extern const Need kObjdump;
extern const Need kAddr2line;

// The build.
extern const Need kPerfItself;
extern const Need kSymbols;
extern const Need kUnwinder;
extern const Need kTui;
extern const Need kSched;
extern const Need kKvm;
extern const Need kBench;

}  // namespace perfrig::harness::conformance
