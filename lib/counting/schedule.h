// A schedule says from where, and in what order, the operations of one pass run. It knows nothing
// of what they are.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "perfrig/kernel/executor.h"
#include "perfrig/kernel/kernel.h"

namespace perfrig {

// One phase over every site. Each site has the same steps, some of which do nothing there. A site's
// steps must run in order and one at a time; different sites are independent.
struct Pass {
  std::span<const Site> sites;
  std::size_t steps = 0;
  // For each site, how many of its steps enter the kernel.
  std::span<const std::size_t> operations;
  // Whether such a step interrupts its site's CPU when it is made from another.
  bool interrupts = true;
  // How many descriptors the pass opens.
  std::size_t descriptors = 0;
  // Whether some CPU has two groups, or a dummy event. Until they are open, two events will do.
  bool crowded = false;
  // No pass follows it.
  bool last = false;
  // Never throws.
  std::function<void(std::size_t site, std::size_t step)> run;

  void run_site(std::size_t site) const {
    for (std::size_t step = 0; step < steps && operations[site] > 0; ++step) run(site, step);
  }
  // Whether there is a CPU to go to for this site, and a reason to.
  bool has_work_on_cpu(std::size_t site) const {
    return sites[site].cpu && !sites[site].thread && operations[site] > 0;
  }
};

// Serves the passes of one set of sites. A thread's site is always run by the caller.
class Schedule {
 public:
  virtual ~Schedule() = default;
  // Runs every step, even if it then throws.
  virtual void run(const Pass& pass) = 0;
};

// A schedule is declared here only if other files use it without its strategy.

// Step by step, from wherever the caller is.
std::unique_ptr<Schedule> make_in_place_schedule(Kernel& kernel, Executor& executor);
// CPU by CPU, moving the caller to each.
std::unique_ptr<Schedule> make_affinity_schedule(Kernel& kernel, Executor& executor);
// A worker on every CPU, in parallel.
std::unique_ptr<Schedule> make_workers_schedule(Kernel& kernel, Executor& executor);
// A worker where one pays, and never a wait for a CPU that does not run it.
std::unique_ptr<Schedule> make_adaptive_schedule(Kernel& kernel, Executor& executor);

}  // namespace perfrig
