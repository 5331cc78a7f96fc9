// A program of its own, because it replaces operator new.
#include <atomic>
#include <cstdlib>

#include "perfrig/counting/counters.h"
#include "suites/support/counting.h"

namespace {
std::atomic<std::size_t> allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t size, const std::nothrow_t& /*unused*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace perfrig::harness {
namespace {

TEST(Adaptive, SteadyStateReadAllocatesNothing) {
  SKIP_WITHOUT_CPU_WIDE(2);
  CpuMap cpus;
  linux_kernel().get_affinity(cpus);
  // Held on one CPU: a caller that moves may start a worker for the CPU that it left.
  linux_kernel().set_affinity({cpus.begin(), 1});
  for (const bool merge : {true, false}) {
    const std::size_t at_start = allocations;
    Counters counters(singles(std::vector(200, software_event(PERF_COUNT_SW_PAGE_FAULTS))),
                      {.cpus = cpus.lowest(2)}, {.merge_groups = merge});
    counters.enable();
    counters.read();
    const std::size_t before = allocations;
    for (int pass = 0; pass < 100; ++pass) counters.read();
    EXPECT_EQ(allocations - before, 0);
    EXPECT_GT(before, at_start);
  }
  linux_kernel().set_affinity({cpus.begin(), cpus.end()});
}

}  // namespace
}  // namespace perfrig::harness
