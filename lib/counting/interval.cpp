#include "perfrig/counting/interval.h"

#include <algorithm>

namespace perfrig {

Readings readings_between(const Readings& earlier, const Readings& later, const EventList& events) {
  Readings delta = later;
  const auto reduce = [](std::uint64_t& total, std::uint64_t by) { total -= std::min(total, by); };
  for (std::size_t site = 0; site < earlier.sites().size(); ++site) {
    for (std::size_t event = 0; event < earlier.events(); ++event) {
      const std::optional<Reading>& before = earlier.at(event, site);
      std::optional<Reading>& reading = delta.at(event, site);
      if (!before || !reading) continue;
      if (!events[event].snapshot) reduce(reading->value, before->value);
      reduce(reading->enabled, before->enabled);
      reduce(reading->running, before->running);
    }
  }
  return delta;
}

}  // namespace perfrig
