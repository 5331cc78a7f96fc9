// Real threads, with made-up steps in place of counters.
#include <thread>

#include "perfrig/counting/schedule.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using namespace std::chrono_literals;

class RealWorkers : public testing::Test {
 protected:
  void SetUp() override {
    CpuMap allowed;
    linux_kernel().get_affinity(allowed);
    if (allowed.size() < 2) GTEST_SKIP() << "needs 2 CPUs";
    for (const Cpu cpu : allowed.lowest(2)) sites.push_back({.cpu = cpu});
  }

  // Runs `passes` passes, and fails if a step is lost, repeated or out of order.
  void run_in_order(Schedule& schedule, int passes, const std::function<void()>& in_each_step) {
    constexpr std::size_t kSteps = 40;
    const std::vector<std::size_t> operations(sites.size(), kSteps);
    for (int pass = 0; pass < passes; ++pass) {
      std::vector<std::size_t> next(sites.size());
      schedule.run({.sites = sites,
                    .steps = kSteps,
                    .operations = operations,
                    .run = [&](std::size_t site, std::size_t step) {
                      in_each_step();
                      EXPECT_EQ(next[site]++, step);
                    }});
      ASSERT_EQ(next, operations);
    }
  }

  std::vector<Site> sites;
};

TEST_F(RealWorkers, JobRunsOnItsCpuAndAgainThereAfterARecall) {
  for (const Site& site : sites) {
    std::optional<Cpu> ran_on;
    const auto worker =
        thread_executor().start(*site.cpu, [&] { ran_on = linux_kernel().current_cpu(); });
    worker->recall();
    worker->wake();
    ASSERT_TRUE(worker->wait(100s));
    EXPECT_EQ(ran_on, site.cpu);
  }
}

TEST_F(RealWorkers, ThereIsNoneOnACpuThatDoesNotExist) {
  EXPECT_EQ(thread_executor().start(Cpu{CpuMap::kHighestNumber}, [] {}), nullptr);
}

TEST_F(RealWorkers, CallerAndWorkerShareEveryStepOnce) {
  run_in_order(*make_adaptive_schedule(linux_kernel(), thread_executor()), 2000, [] {});
  run_in_order(*make_workers_schedule(linux_kernel(), thread_executor()), 20, [] {});
}

TEST_F(RealWorkers, WorkerThatStopsMidStepLosesNoStep) {
  const std::thread::id caller = std::this_thread::get_id();
  run_in_order(*make_adaptive_schedule(linux_kernel(), thread_executor()), 3, [&] {
    std::this_thread::sleep_for(std::this_thread::get_id() == caller ? 50us : 3000us);
  });
}

}  // namespace
}  // namespace perfrig::harness
