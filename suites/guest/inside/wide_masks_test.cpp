// For the shape wide-masks.
#include <sched.h>

#include "suites/guest/inside/inside.h"

namespace perfrig::harness {
namespace {

using WideMasks = EveryStrategy;

TEST_P(WideMasks, CountsAreExactAndTheCallersMaskComesBack) {
  cpu_set_t fixed;
  ASSERT_EQ(::sched_getaffinity(0, sizeof fixed, &fixed), -1) << "glibc's mask is wide enough here";
  const Cpu second{1};
  ASSERT_EQ(linux_kernel().set_affinity({&second, 1}), 0);
  Counters counters = open(known_calls(), CpuMap::first(2));
  expect_exact_counts(counters, CpuMap::first(2));
  EXPECT_EQ(own_affinity(), CpuMap::of({1}));
}

TEST_P(WideMasks, PossibleCpuThatIsNotThereIsNamed) {
  Counters counters = open(known_calls(), CpuMap::of({0, 1, 1099}));
  expect_exact_counts(counters, CpuMap::first(2));
  EXPECT_EQ(counters.lost_cpus(), CpuMap::of({1099}));
}

FOR_EVERY_STRATEGY(WideMasks);

}  // namespace
}  // namespace perfrig::harness
