#include "harness/check/perf/generated/recipes.h"

#include <algorithm>
#include <bitset>

#include "harness/check/perf/generated/seeded_random.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness::generated {
namespace {

using FeatureBits = std::bitset<kFeatures>;

std::size_t bit_of(Feature feature) { return static_cast<std::size_t>(feature); }

// Completes cases, and prefers the features that make the most pairs that no case has yet.
class Chooser {
 public:
  Chooser(const Build& build, std::uint64_t seed) : random_(seed, "features") {
    for (const Dimension dimension : all_dimensions()) {
      std::vector<Feature> features = features_of(dimension);
      std::erase_if(features, [&](Feature feature) { return !build.has(feature); });
      append(all_, features);
      FeatureBits& bits = dimension_bits_.emplace_back();
      for (const Feature feature : features) bits.set(bit_of(feature));
      by_dimension_.push_back(std::move(features));
    }
    for (const Feature one : all_) {
      for (const Feature other : all_) fits_.at(bit_of(one))[bit_of(other)] = build.has(one, other);
    }
  }

  std::vector<Recipe> cover_pairs() {
    open_ = fits_;
    // The largest dimensions need the most cases, and the others' pairs fit into those.
    std::vector<std::pair<Feature, Feature>> pairs;
    for (const Feature one : all_) {
      for (const Feature other : all_) {
        if (one < other && fits_.at(bit_of(one))[bit_of(other)]) pairs.emplace_back(one, other);
      }
    }
    pairs = random_.some_of(pairs, pairs.size());
    std::ranges::stable_sort(pairs, std::greater(), [&](const auto& pair) {
      return rivals_of(pair.first) * rivals_of(pair.second);
    });
    std::vector<Recipe> recipes(1);
    for (const auto& [one, other] : pairs) {
      if (!open_.at(bit_of(one))[bit_of(other)]) continue;
      if (const std::optional<Recipe> recipe = complete({one, other})) recipes.push_back(*recipe);
    }
    return recipes;
  }

  // Starting from any feature gives the rare ones their share.
  Recipe any() {
    std::optional<Recipe> recipe;
    while (!recipe) recipe = complete({random_.one_of(all_)});
    return *recipe;
  }

 private:
  std::size_t rivals_of(Feature feature) const {
    return by_dimension_.at(static_cast<std::size_t>(dimension_of(feature))).size();
  }

  std::optional<Recipe> complete(const std::vector<Feature>& given) {
    FeatureBits allowed = ~FeatureBits();
    FeatureBits chosen;
    for (const Feature feature : given) {
      allowed &= fits_.at(bit_of(feature));
      chosen.set(bit_of(feature));
    }
    const auto order = random_.some_of(all_dimensions(), kDimensions);
    Features features;
    if (!extend(features, order, 0, allowed, chosen)) return std::nullopt;
    for (const Feature one : features) {
      for (const Feature other : features) open_.at(bit_of(one)).reset(bit_of(other));
    }
    return Recipe{features, random_.word()};
  }

  bool extend(Features& features, const std::vector<Dimension>& order, std::size_t done,
              const FeatureBits& allowed, const FeatureBits& chosen) {
    const auto is_dead_end = [&](const FeatureBits& bits) { return (bits & allowed).none(); };
    if (std::ranges::any_of(dimension_bits_, is_dead_end)) return false;
    if (done == order.size()) return true;
    std::vector<std::pair<std::size_t, Feature>> options;
    for (const Feature feature : by_dimension_.at(static_cast<std::size_t>(order[done]))) {
      if (!allowed[bit_of(feature)]) continue;
      options.emplace_back((open_.at(bit_of(feature)) & chosen).count(), feature);
    }
    options = random_.some_of(options, options.size());
    std::ranges::stable_sort(options, std::greater(), [](const auto& one) { return one.first; });
    return std::ranges::any_of(options, [&](const auto& option) {
      const std::size_t bit = bit_of(option.second);
      features = features.with(option.second);
      return extend(features, order, done + 1, allowed & fits_.at(bit),
                    FeatureBits(chosen).set(bit));
    });
  }

  SeededRandom random_;
  std::vector<Feature> all_;
  std::vector<std::vector<Feature>> by_dimension_;
  std::vector<FeatureBits> dimension_bits_;
  // For each feature, those that go with it, and those of them that it has yet to meet.
  std::array<FeatureBits, kFeatures> fits_;
  std::array<FeatureBits, kFeatures> open_;
};

}  // namespace

std::vector<Recipe> default_recipes(const Build& build) { return Chooser(build, 0).cover_pairs(); }

std::vector<Recipe> seeded_recipes(const Build& build, std::size_t count, std::uint64_t seed) {
  Chooser chooser(build, seed);
  std::vector<Recipe> recipes(count);
  std::ranges::generate(recipes, [&] { return chooser.any(); });
  return recipes;
}

}  // namespace perfrig::harness::generated
