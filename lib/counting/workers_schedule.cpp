#include <utility>
#include <vector>

#include "perfrig/counting/schedule.h"
#include "perfrig/counting/strategy_list.h"

namespace perfrig {
namespace {

class WorkersSchedule final : public Schedule {
 public:
  WorkersSchedule(Kernel& kernel, Executor& executor) : kernel_(kernel), executor_(executor) {}

  void run(const Pass& pass) override {
    pass_ = &pass;
    if (workers_.empty()) start_workers();
    const auto delegated = [&](std::size_t site) {
      return workers_[site] && pass.has_work_on_cpu(site);
    };
    // The worker on the caller's own CPU is woken last: it may preempt the caller, and the others
    // would then start only when it has finished.
    const Cpu here = kernel_.current_cpu();
    for (const bool local : {false, true}) {
      for (std::size_t site = 0; site < workers_.size(); ++site) {
        if (delegated(site) && (pass.sites[site].cpu == here) == local) workers_[site]->wake();
      }
    }
    for (std::size_t site = 0; site < workers_.size(); ++site) {
      if (delegated(site)) {
        workers_[site]->wait(std::chrono::nanoseconds::max());
      } else {
        pass.run_site(site);
      }
    }
  }

 private:
  void start_workers() {
    workers_.resize(pass_->sites.size());
    bool reserved = false;
    for (std::size_t site = 0; site < workers_.size(); ++site) {
      if (!pass_->has_work_on_cpu(site)) continue;
      if (!std::exchange(reserved, true)) executor_.reserve_descriptors(pass_->descriptors);
      workers_[site] =
          executor_.start(*pass_->sites[site].cpu, [this, site] { pass_->run_site(site); });
    }
  }

  Kernel& kernel_;
  Executor& executor_;
  const Pass* pass_ = nullptr;
  // By site; null where there is none.
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace

std::unique_ptr<Schedule> make_workers_schedule(Kernel& kernel, Executor& executor) {
  return std::make_unique<WorkersSchedule>(kernel, executor);
}

const Strategy kWorkersStrategy{.name = "workers",
                                .group_read = true,
                                .threaded = true,
                                .make_schedule = make_workers_schedule};

}  // namespace perfrig
