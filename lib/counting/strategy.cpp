#include "perfrig/counting/strategy.h"

#include <array>

#include "perfrig/counting/schedule.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

constexpr std::array kStrategies{
    Strategy{.name = "naive", .make_schedule = make_in_place_schedule},
    Strategy{.name = "grouped", .group_read = true, .make_schedule = make_in_place_schedule},
    Strategy{.name = "affinity", .group_read = true, .make_schedule = make_affinity_schedule},
    Strategy{.name = "workers",
             .group_read = true,
             .threaded = true,
             .make_schedule = make_workers_schedule},
    Strategy{.name = "adaptive",
             .group_read = true,
             .merges = true,
             .threaded = true,
             .make_schedule = make_adaptive_schedule,
             .asks_ids = false},
    Strategy{.name = "selective", .group_read = true, .make_schedule = make_selective_schedule},
};

}  // namespace

std::vector<std::string> strategy_names() {
  std::vector<std::string> names;
  names.reserve(kStrategies.size());
  for (const Strategy& strategy : kStrategies) names.emplace_back(strategy.name);
  return names;
}

const Strategy& find_strategy(std::string_view name) {
  for (const Strategy& strategy : kStrategies) {
    if (strategy.name == to_lower(name)) return strategy;
  }
  throw InputError("no strategy is named '" + std::string(name) + "'; there are " +
                   join(strategy_names(), ", "));
}

}  // namespace perfrig
