// Adds readings up: over the CPUs of a core, die, socket or node, and over numbered PMUs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "perfrig/counting/readings.h"
#include "perfrig/events/event_list.h"
#include "perfrig/topology/topology.h"

namespace perfrig {

// Sites whose readings add up to one count.
struct Aggregate {
  std::string label;
  // Positions in Readings::sites().
  std::vector<std::size_t> sites;

  friend bool operator==(const Aggregate&, const Aggregate&) = default;
};

Aggregate aggregate_all(const std::vector<Site>& sites);

// One for each site, labelled "CPU3" or with the thread's id.
std::vector<Aggregate> aggregate_by_site(const std::vector<Site>& sites);

// One for each unit that has a site, in the units' order. Sites in no unit come last, as "unknown".
std::vector<Aggregate> aggregate_by_unit(const std::vector<Site>& sites, const Units& units);

// One for each cache of this level that has a site or, without a level, for each CPU's last cache.
// Sites without such a cache come last, as "unknown".
std::vector<Aggregate> aggregate_by_cache(const std::vector<Site>& sites, const Topology& topology,
                                          std::optional<int> level = std::nullopt);

// The positions of the events that add up to one count, such as one event on each numbered PMU, in
// the list's order. Every event is in exactly one set; those of a set have one scale and unit.
std::vector<std::vector<std::size_t>> merged_events(const EventList& events);

// Sums stop at the largest value that fits.
struct Count {
  // Nothing if no reading ran, which is not the same as 0.
  std::optional<std::uint64_t> value;
  std::uint64_t enabled = 0;
  std::uint64_t running = 0;
  // How many of the sites have a reading.
  std::size_t sites = 0;

  friend bool operator==(const Count&, const Count&) = default;
};

enum class Scaling { kForMultiplexing, kNone };

// Each reading is scaled by its own times before it is added.
Count add_up(const Readings& readings, std::span<const std::size_t> events,
             const Aggregate& aggregate, Scaling scaling = Scaling::kForMultiplexing);

}  // namespace perfrig
