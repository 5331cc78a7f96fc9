#include "perfrig/counting/schedule.h"
#include "perfrig/counting/strategy_list.h"

namespace perfrig {
namespace {

class InPlaceSchedule final : public Schedule {
 public:
  void run(const Pass& pass) override {
    for (std::size_t step = 0; step < pass.steps; ++step) {
      for (std::size_t site = 0; site < pass.sites.size(); ++site) pass.run(site, step);
    }
  }
};

}  // namespace

std::unique_ptr<Schedule> make_in_place_schedule(Kernel& /*kernel*/, Executor& /*executor*/) {
  return std::make_unique<InPlaceSchedule>();
}

const Strategy kNaiveStrategy{.name = "naive", .make_schedule = make_in_place_schedule};
const Strategy kGroupedStrategy{
    .name = "grouped", .group_read = true, .make_schedule = make_in_place_schedule};

}  // namespace perfrig
