#include "perfrig/counting/per_package.h"

#include <utility>

namespace perfrig {

void drop_package_duplicates(Readings& readings, const EventList& events, const Topology& topology,
                             const CpuMap& lost) {
  const Units& packages = dies_or_packages(topology);
  const std::vector<Site>& sites = readings.sites();
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (!events[event].per_package) continue;
    const auto merit = [&](std::size_t site) {
      return std::pair(readings.at(event, site)->running > 0, !lost.contains(*sites[site].cpu));
    };
    std::vector<std::optional<std::size_t>> claims(packages.size() + 1);
    for (std::size_t site = 0; site < sites.size(); ++site) {
      if (!sites[site].cpu || !readings.at(event, site)) continue;
      auto& claim = claims[packages.index_of(*sites[site].cpu).value_or(packages.size())];
      std::optional<std::size_t> duplicate = site;
      if (!claim || merit(site) > merit(*claim)) std::swap(claim, duplicate);
      if (duplicate) readings.at(event, *duplicate).reset();
    }
  }
}

}  // namespace perfrig
