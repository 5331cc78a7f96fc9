#include "perfrig/counting/aggregation.h"

#include <limits>
#include <map>
#include <numeric>
#include <tuple>

namespace perfrig {
namespace {

std::uint64_t saturating_sum(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();
  return b > kLargest - a ? kLargest : a + b;
}

}  // namespace

Aggregate aggregate_all(const std::vector<Site>& sites) {
  Aggregate all{.sites = std::vector<std::size_t>(sites.size())};
  std::iota(all.sites.begin(), all.sites.end(), std::size_t{0});
  return all;
}

std::vector<Aggregate> aggregate_by_site(const std::vector<Site>& sites) {
  std::vector<Aggregate> aggregates;
  aggregates.reserve(sites.size());
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const auto& [cpu, thread] = sites[site];
    aggregates.push_back(
        {cpu ? "CPU" + std::to_string(number(*cpu)) : std::to_string(thread.value_or(0)), {site}});
  }
  return aggregates;
}

std::vector<Aggregate> aggregate_by_unit(const std::vector<Site>& sites, const Units& units) {
  std::vector<Aggregate> aggregates;
  for (const Unit& unit : units) aggregates.push_back({.label = unit.label});
  aggregates.push_back({.label = "unknown"});
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const auto unit = sites[site].cpu ? units.index_of(*sites[site].cpu) : std::nullopt;
    aggregates[unit.value_or(units.size())].sites.push_back(site);
  }
  std::erase_if(aggregates, [](const Aggregate& aggregate) { return aggregate.sites.empty(); });
  return aggregates;
}

std::vector<Aggregate> aggregate_by_cache(const std::vector<Site>& sites, const Topology& topology,
                                          std::optional<int> level) {
  std::vector<Aggregate> aggregates;
  Aggregate unknown{.label = "unknown"};
  std::map<const Unit*, std::size_t> positions;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const Unit* cache = nullptr;
    for (const CacheLevel& caches : topology.cache_levels) {
      const bool wanted = caches.type != "Instruction" && (!level || caches.level == level);
      const Unit* own = wanted && sites[site].cpu ? caches.caches.find(*sites[site].cpu) : nullptr;
      if (own != nullptr) cache = own;
    }
    if (cache == nullptr) {
      unknown.sites.push_back(site);
      continue;
    }
    const auto [entry, is_new] = positions.try_emplace(cache, aggregates.size());
    if (is_new) {
      // perf numbers a cache by its first CPU.
      const Cpu first = cache->cpus.empty() ? *sites[site].cpu : cache->cpus.front();
      aggregates.push_back({.label = cache->label.substr(0, cache->label.rfind("-ID") + 3) +
                                     std::to_string(number(first))});
    }
    aggregates[entry->second].sites.push_back(site);
  }
  if (!unknown.sites.empty()) aggregates.push_back(std::move(unknown));
  return aggregates;
}

std::vector<std::vector<std::size_t>> merged_events(const EventList& events) {
  std::vector<std::vector<std::size_t>> sets;
  std::map<std::tuple<std::size_t, double, std::string>, std::size_t> set_of_key;
  for (std::size_t at = 0; at < events.size(); ++at) {
    const Event& event = events[at];
    std::size_t set = sets.size();
    if (event.merge_key) {
      set = set_of_key.try_emplace({*event.merge_key, event.scale, event.unit}, set).first->second;
    }
    if (set == sets.size()) sets.emplace_back();
    sets[set].push_back(at);
  }
  return sets;
}

Count add_up(const Readings& readings, std::span<const std::size_t> events,
             const Aggregate& aggregate, Scaling scaling) {
  Count count;
  for (const std::size_t site : aggregate.sites) {
    bool present = false;
    for (const std::size_t event : events) {
      const std::optional<Reading>& reading = readings.at(event, site);
      if (!reading) continue;
      present = true;
      count.enabled = saturating_sum(count.enabled, reading->enabled);
      count.running = saturating_sum(count.running, reading->running);
      if (const auto value = scaled(*reading)) {
        count.value = saturating_sum(count.value.value_or(0),
                                     scaling == Scaling::kNone ? reading->value : *value);
      }
    }
    if (present) ++count.sites;
  }
  return count;
}

}  // namespace perfrig
