#include "harness/results/row_kinds.h"

#include <algorithm>

#include "harness/results/variant.h"
#include "perfrig/counting/strategy.h"

namespace perfrig::harness {

bool is_exact_count(const Key& key) {
  if (key.on == Source::kSim) return true;
  const std::vector<std::string> known = strategy_names();
  return key.metric.starts_with("syscalls") && std::ranges::count(known, key.subject) > 0 &&
         !find_strategy(key.subject).threaded;
}

bool may_come_and_go(const Key& key) {
  return has_tag(key.variant, kControlTag) || has_tag(key.variant, kBreakEvenTag) ||
         (key.metric.starts_with("syscalls:") && !is_exact_count(key));
}

bool has_time_ratio(const Key& key) {
  return key.metric == "time_ns" && key.subject != "naive" && !may_come_and_go(key) &&
         !has_tag(key.variant, kEmulatedTag);
}

}  // namespace perfrig::harness
