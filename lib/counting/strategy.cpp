#include "perfrig/counting/strategy.h"

#include <array>

#include "perfrig/counting/strategy_list.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

const auto& all_strategies() {
  static const std::array strategies{PERFRIG_STRATEGIES};
  return strategies;
}

}  // namespace

std::vector<std::string> strategy_names() {
  std::vector<std::string> names;
  names.reserve(all_strategies().size());
  for (const Strategy& strategy : all_strategies()) names.emplace_back(strategy.name);
  return names;
}

const Strategy& find_strategy(std::string_view name) {
  for (const Strategy& strategy : all_strategies()) {
    if (strategy.name == to_lower(name)) return strategy;
  }
  throw InputError("no strategy is named '" + std::string(name) + "'; there are " +
                   join(strategy_names(), ", "));
}

}  // namespace perfrig
