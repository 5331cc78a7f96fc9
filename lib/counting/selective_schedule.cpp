// perf 7.3's way: a pass moves from CPU to CPU only if the CPUs are crowded, and then to every CPU,
// even one where it has nothing to do.
#include <vector>

#include "perfrig/counting/schedule.h"
#include "perfrig/counting/strategy_list.h"

namespace perfrig {
namespace {

class SelectiveSchedule final : public Schedule {
 public:
  SelectiveSchedule(Kernel& kernel, Executor& executor)
      : staying_(make_in_place_schedule(kernel, executor)),
        moving_(make_affinity_schedule(kernel, executor)) {}

  void run(const Pass& pass) override {
    const bool counts_tasks = !pass.sites.empty() && pass.sites.back().thread;
    if (!pass.crowded || counts_tasks) return staying_->run(pass);
    everywhere_.resize(pass.sites.size(), 1);
    Pass tour{.sites = pass.sites,
              .steps = pass.steps,
              .operations = everywhere_,
              .run = [&](std::size_t site, std::size_t step) { pass.run(site, step); }};
    moving_->run(tour);
    if (!pass.last) return;
    // perf closes its events twice, and the second time only moves.
    tour.steps = 0;
    moving_->run(tour);
  }

 private:
  std::unique_ptr<Schedule> staying_;
  std::unique_ptr<Schedule> moving_;
  std::vector<std::size_t> everywhere_;
};

std::unique_ptr<Schedule> make_selective_schedule(Kernel& kernel, Executor& executor) {
  return std::make_unique<SelectiveSchedule>(kernel, executor);
}

}  // namespace

const Strategy kSelectiveStrategy{
    .name = "selective", .group_read = true, .make_schedule = make_selective_schedule};

}  // namespace perfrig
