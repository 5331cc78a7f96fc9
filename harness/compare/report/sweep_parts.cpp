#include "harness/compare/report/sweep_parts.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "harness/report/text_format.h"
#include "harness/results/names.h"
#include "perfrig/counting/strategy.h"

namespace perfrig::harness {

std::vector<const Scenario*> sweep_scenarios(const RowIndex& rows) {
  std::vector<const Scenario*> found;
  for (const Scenario& it : rows.scenarios()) {
    if (it.events > 0 && !it.variant.break_even && !it.sides.empty()) found.push_back(&it);
  }
  return found;
}

const Scenario* largest_scenario(const RowIndex& rows, Place on) {
  std::vector<const Scenario*> found = sweep_scenarios(rows);
  std::erase_if(found, [&](const Scenario* it) { return it->on != on; });
  if (found.empty()) return nullptr;
  return std::ranges::min(found, {}, [](const Scenario* it) {
    return std::tuple(-it->cpus, it->load, it->group, it->variant, -it->events);
  });
}

std::size_t colour_of(const RowIndex& rows, const Side& side) {
  const std::vector<std::string> names = strategy_names();
  if (side.unmerged) return names.size() + 1;
  if (!is_build(side.subject))
    return static_cast<std::size_t>(std::ranges::find(names, side.subject) - names.begin());
  for (const Scenario& scenario : rows.scenarios()) {
    const std::vector<Side> builds = builds_in(scenario);
    const auto position =
        static_cast<std::size_t>(std::ranges::find(builds, side) - builds.begin());
    if (position == builds.size()) continue;
    // Neighbours differ in hue. Beside strategies, those that they leave free come first.
    constexpr std::array<std::size_t, 8> kAlone{0, 2, 3, 5, 4, 1, 6, 7};
    constexpr std::array<std::size_t, 8> kBeside{5, 7, 1, 6, 4, 3, 2, 0};
    return (builds.size() == scenario.sides.size() ? kAlone : kBeside).at(position % kAlone.size());
  }
  return 0;
}

std::string in_words(Phase phase) { return phase == Phase::kStartUp ? "start-up" : name(phase); }

std::string placed_label(const Scenario& scenario) {
  return name(scenario.on) + ", " + label(scenario);
}

Cell figure_cell(const RowIndex& rows, const Key& key) {
  const std::optional<double> value = rows.value(key);
  if (!value) return {};
  const std::string text = format_value(key.metric, *value);
  return key.variant.emulated ? Cell{text + " (emulated)", Tone::kMuted} : Cell{text};
}

}  // namespace perfrig::harness
