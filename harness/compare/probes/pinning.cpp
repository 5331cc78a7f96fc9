#include "harness/compare/probes/pinning.h"

#include "perfrig/support/error.h"

namespace perfrig::harness {

CpuMap allowed_cpus(Kernel& kernel) {
  CpuMap cpus;
  if (const int code = -kernel.get_affinity(cpus); code != 0) {
    throw Unavailable(with_errno("cannot ask for this thread's CPUs", code), code);
  }
  return cpus;
}

void confine_thread(const CpuMap& cpus, Kernel& kernel) {
  if (const int code = -kernel.set_affinity({cpus.begin(), cpus.end()}); code != 0) {
    throw Unavailable(with_errno("cannot move to CPU " + cpus.to_string(), code), code);
  }
}

}  // namespace perfrig::harness
