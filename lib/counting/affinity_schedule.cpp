#include <utility>

#include "perfrig/counting/schedule.h"
#include "perfrig/counting/strategy_list.h"
#include "perfrig/support/error.h"

namespace perfrig {
namespace {

class AffinitySchedule final : public Schedule {
 public:
  explicit AffinitySchedule(Kernel& kernel) : kernel_(kernel) {}

  void run(const Pass& pass) override {
    // Asked anew in each pass, since the caller may change it in between. If it cannot be had, it
    // could not be put back either, so nothing moves.
    CpuMap callers;
    bool asked = false;
    bool moved = false;
    for (std::size_t site = 0; site < pass.sites.size(); ++site) {
      if (pass.has_work_on_cpu(site)) {
        if (!std::exchange(asked, true)) kernel_.get_affinity(callers);
        // A refused move, as in a cpuset, only means that the work is done from afar.
        if (!callers.empty() && kernel_.set_affinity({&*pass.sites[site].cpu, 1}) == 0)
          moved = true;
      }
      pass.run_site(site);
    }
    if (moved) restore(callers);
  }

 private:
  void restore(const CpuMap& callers) {
    // The kernel allocates for this call, so it can fail for a moment.
    constexpr int kAttempts = 3;
    int result = 0;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      result = kernel_.set_affinity({callers.begin(), callers.end()});
      if (result == 0) return;
    }
    throw Error(with_errno("cannot move back to CPUs " + callers.to_string(), -result), -result);
  }

  Kernel& kernel_;
};

}  // namespace

std::unique_ptr<Schedule> make_affinity_schedule(Kernel& kernel, Executor& /*executor*/) {
  return std::make_unique<AffinitySchedule>(kernel);
}

const Strategy kAffinityStrategy{
    .name = "affinity", .group_read = true, .make_schedule = make_affinity_schedule};

}  // namespace perfrig
