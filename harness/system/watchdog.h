// Makes every descendant die with this process, however that ends.
//
// PR_SET_PDEATHSIG reaches only children, a process group can be left, and cgroups and PID
// namespaces need privilege. So each forked child takes a mark that its descendants inherit, and a
// watchdog that sleeps until this process is gone then kills whatever has the mark. The mark is a
// random soft value of RLIMIT_LOCKS, which Linux keeps across fork, exec and setsid but never
// enforces.
#pragma once

namespace perfrig::harness {

// What becomes of descendants that still run when this process exits of its own accord.
enum class Leftovers { kKilled, kSpared };

// Call it before a fork, from any thread; only the first call counts. The watchdog is a child
// until the exit, so never wait for all children.
void start_watchdog(Leftovers leftovers = Leftovers::kKilled);

}  // namespace perfrig::harness
