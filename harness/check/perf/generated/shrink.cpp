#include "harness/check/perf/generated/shrink.h"

#include <algorithm>
#include <set>

#include "harness/check/perf/generated/case.h"

namespace perfrig::harness::generated {
namespace {

Features without(const Features& features, Feature feature) {
  return features.with(plainest(dimension_of(feature)));
}

// The last of the special features that is not in `kept`, and that the others do not need. The
// machine is thus the last to go.
std::optional<Feature> next_to_drop(const Features& features, const std::set<Feature>& kept) {
  const std::vector<Feature> special = features.special();
  const auto found = std::find_if(special.rbegin(), special.rend(), [&](Feature feature) {
    return !kept.contains(feature) && without(features, feature).is_possible();
  });
  return found == special.rend() ? std::nullopt : std::optional(*found);
}

// What the failing cases do not all share is most likely idle, and can go in one step.
Recipe with_only_shared(Recipe recipe, const std::vector<Recipe>& failing) {
  std::set<Feature> shared;
  for (const Feature feature : recipe.features) {
    const auto has_it = [&](const Recipe& other) { return other.features.has(feature); };
    const Dimension dimension = dimension_of(feature);
    // Many faults need one of several machines, kinds of event or aggregations.
    if (dimension == Dimension::kMachine || dimension == Dimension::kEvents ||
        dimension == Dimension::kAggregation || std::ranges::all_of(failing, has_it)) {
      shared.insert(feature);
    }
  }
  while (const std::optional<Feature> idle = next_to_drop(recipe.features, shared)) {
    recipe.features = without(recipe.features, *idle);
  }
  return recipe;
}

}  // namespace

const Recipe& plainest_of(const std::vector<Recipe>& recipes) {
  return *std::ranges::min_element(recipes, {}, [](const Recipe& recipe) {
    return std::pair(recipe.features.special().size(), recipe.features[Dimension::kMachine]);
  });
}

Recipe shrink(const std::vector<Recipe>& failing, const Build& build,
              const std::function<bool(const Recipe&)>& fails) {
  Recipe best = plainest_of(failing);
  const auto improves = [&](const Recipe& smaller) {
    if (smaller == best || !smaller.features.is_possible() || !fails(smaller)) return false;
    best = smaller;
    return true;
  };
  improves(with_only_shared(best, failing));
  std::set<Feature> needed;
  const auto drop_features = [&] {
    while (const std::optional<Feature> feature = next_to_drop(best.features, needed)) {
      if (!improves({without(best.features, *feature), best.seed})) needed.insert(*feature);
    }
  };
  drop_features();
  for (const Feature machine : features_of(Dimension::kMachine)) {
    if (machine >= best.features[Dimension::kMachine]) break;
    // One without a PMU would fail in its own way, and the plainest has been tried.
    if (machine > Feature::kKvmGuest && improves({best.features.with(machine), best.seed})) break;
  }
  drop_features();
  const std::size_t choices = make_case(best, build).choices;
  for (std::size_t choice = 0; choices > 1 && choice < choices; ++choice) {
    if (improves({best.features, best.seed, choice})) break;
  }
  return best;
}

}  // namespace perfrig::harness::generated
