#include "harness/check/perf/generated/features.h"

#include <algorithm>

#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

using enum Feature;

constexpr bool kNotInSelf = false;

struct FeatureFacts {
  Feature feature;
  std::string_view name;
  // The oldest release of those that were tried that has it as the oracle knows it.
  Release since = kOldestRelease;
  bool in_self = true;
};

constexpr std::array<FeatureFacts, kFeatures> kFacts{{
    {kTwoCpus, "two CPUs"},
    {kKvmGuest, "kvm-guest"},
    {kOddHybrid, "odd-hybrid", {6, 12}},
    {kOddHoles, "odd-holes"},
    {kNeoverse, "neoverse"},
    {kAlderLake, "alder-lake", {6, 12}},
    {kOddServer, "odd-server"},
    {kZen4, "zen4"},
    {kSapphireRapids, "sapphire-rapids"},

    {kGeneric, "generic events"},
    {kSoftware, "software events"},
    {kCacheEvents, "cache events"},
    {kRaw, "raw events"},
    {kTerms, "terms"},
    {kConfigWords, "config words"},
    {kAliases, "aliases"},
    {kTwins, "one event twice"},
    {kTableEvents, "events of perf's tables", {6, 12}},
    {kBoxes, "uncore events"},
    {kWildcards, "wildcard PMUs", {6, 12}},
    {kPerPackage, "per-package events"},
    {kSnapshots, "snapshot events"},
    {kTopdown, "topdown events"},
    {kTopdownWithoutSlots, "topdown events without slots", {7, 3}},
    {kTopdownTooBig, "topdown events in a group that breaks"},
    {kPercore, "percore"},
    {kCpuTerm, "cpu= term", {7, 3}},
    {kMetrics, "metrics", {6, 12}},
    {kMetricGroup, "metric groups", {6, 12}},
    {kUncoreMetrics, "uncore metrics", {6, 12}},
    {kMachineMetrics, "metrics of time and of the machine's size", {7, 3}},
    {kCommonMetrics, "perf's default metrics", {7, 3}, kNotInSelf},
    {kDefaultEvents, "the default events", {6, 12}},

    {kAlone, "no other event"},
    {kBesideCoreEvents, "core events beside"},
    {kBesideUncoreEvents, "uncore events beside", {6, 12}},
    {kDurationTime, "duration_time"},

    {kUngrouped, "no group"},
    {kGroup, "a group"},
    {kMixedGroup, "a group with a software event"},
    {kWeakGroup, "a weak group"},
    {kWeakGroupTooBig, "a weak group that is too big"},

    {kUnmodified, "no modifier"},
    {kUser, ":u"},
    {kKernel, ":k"},
    {kHypervisor, ":kh"},
    {kPinned, ":D"},
    {kGuest, ":G"},
    {kHost, ":H"},
    {kNonIdle, ":I", {6, 1}, kNotInSelf},
    {kExclusive, ":e", {6, 1}, kNotInSelf},

    {kAllUser, "--all-user"},
    {kAllKernel, "--all-kernel"},

    {kAllCpus, "-a"},
    {kCpuList, "-C with a list"},
    {kOneCpu, "-C with one CPU"},
    {kNoTarget, "no target"},
    {kConfinedCaller, "-a under taskset"},
    {kCommand, "a command"},
    {kNoInherit, "--no-inherit"},
    {kProcesses, "-p"},
    {kThreads, "-t"},

    {kGlobal, "totals"},
    {kPerCpu, "-A"},
    {kPerCore, "--per-core"},
    {kPerCluster, "--per-cluster", {6, 12}},
    {kPerCache, "--per-cache", {6, 12}},
    {kPerL1, "--per-cache=L1", {6, 12}},
    {kPerL2, "--per-cache=l2", {6, 12}},
    {kPerL3, "--per-cache=L3", {6, 12}},
    {kPerDie, "--per-die"},
    {kPerSocket, "--per-socket"},
    {kPerNode, "--per-node"},
    {kPerThread, "--per-thread"},

    {kOnce, "one run"},
    {kIntervals, "-I"},
    {kSummary, "--summary"},
    {kRepeat, "-r"},
    {kDelay, "-D"},

    {kCsv, "CSV"},
    {kOtherSeparator, "another separator"},
    {kText, "text"},
    {kJson, "JSON"},
    {kMetricOnlyCsv, "--metric-only as CSV", {6, 12}},
    {kMetricOnlyText, "--metric-only as text", {6, 12}},
    {kMetricOnlyJson, "--metric-only as JSON", {6, 12}},

    {kEnoughCounters, "enough counters"},
    {kMultiplexed, "multiplexing"},
    {kUnscaled, "--no-scale"},
    {kUnevenlyMultiplexed, "multiplexing on some CPUs", {7, 3}},

    {kNoFault, "no fault"},
    {kRefused, "a refused event"},
    {kRefusedOnOneCpu, "an event refused on one CPU"},
    {kPinnedInError, "a pinned event in error"},
    {kOffline, "a CPU that goes offline"},
    {kFewDescriptors, "a low soft limit of descriptors"},
    {kUnprivileged, "no privilege"},
    {kNeedsExcludeGuest, "a PMU that needs exclude_guest", {7, 3}},
    {kNoExtendedTypes, "a kernel without extended types", {7, 3}},

    {kNoOption, "no other option"},
    {kHybridMerge, "--hybrid-merge", {7, 3}, kNotInSelf},
    {kCputype, "--cputype", {7, 3}},
    {kPmuFilter, "--pmu-filter", {7, 3}, kNotInSelf},
    {kHideZero, "--hide-zero-events", {7, 3}},
    {kNoAffinity, "--no-affinity", {7, 3}, kNotInSelf},
    {kShowThread, "--percore-show-thread", {6, 1}, kNotInSelf},
    {kNoCsvSummary, "--no-csv-summary"},
    {kDetailed, "-dd", {7, 3}, kNotInSelf},
    {kTopdownOption, "--topdown", {7, 3}, kNotInSelf},
    {kMetricNoGroup, "--metric-no-group", {6, 12}, kNotInSelf},
    {kMetricNoMerge, "--metric-no-merge", {6, 12}, kNotInSelf},
}};

static_assert([] {
  for (std::size_t at = 0; at < kFeatures; ++at) {
    if (place_of(kFacts.at(at).feature) != at) return false;
  }
  return true;
}());

constexpr std::array<Feature, kDimensions> kPlainest{
    kTwoCpus, kGeneric, kAlone, kUngrouped,      kUnmodified, kAllCpus,
    kGlobal,  kOnce,    kCsv,   kEnoughCounters, kNoFault,    kNoOption};

constexpr std::array<Dimension, kFeatures> kDimensionOf = [] {
  std::array<Dimension, kFeatures> dimensions{};
  for (std::size_t dimension = 0; dimension < kDimensions; ++dimension) {
    std::fill(dimensions.begin() + place_of(kPlainest.at(dimension)), dimensions.end(),
              static_cast<Dimension>(dimension));
  }
  return dimensions;
}();

}  // namespace

bool Build::has(Feature feature) const {
  const FeatureFacts& facts = kFacts.at(place_of(feature));
  return self ? facts.in_self : std::max(release, kOldestRelease) >= facts.since;
}

Release release_of(std::string_view version) {
  const std::vector<std::string_view> parts =
      split(version.substr(0, version.find_first_not_of("0123456789.")), '.');
  if (parts.size() < 2) return kNewestRelease;
  const std::optional<int> major = parse_number<int>(parts[0]);
  const std::optional<int> minor = parse_number<int>(parts[1]);
  return major && minor ? Release{*major, *minor} : kNewestRelease;
}

Dimension dimension_of(Feature feature) { return kDimensionOf.at(place_of(feature)); }

std::string_view name_of(Feature feature) { return kFacts.at(place_of(feature)).name; }

std::vector<Feature> all_features() {
  std::vector<Feature> features(kFeatures);
  std::ranges::transform(kFacts, features.begin(), &FeatureFacts::feature);
  return features;
}

std::vector<Feature> features_of(Dimension dimension) {
  std::vector<Feature> features = all_features();
  std::erase_if(features, [&](Feature feature) { return dimension_of(feature) != dimension; });
  return features;
}

Feature plainest(Dimension dimension) { return kPlainest.at(static_cast<std::size_t>(dimension)); }

std::vector<Dimension> all_dimensions() {
  std::vector<Dimension> dimensions(kDimensions);
  std::ranges::transform(kPlainest, dimensions.begin(), dimension_of);
  return dimensions;
}

Features::Features(std::initializer_list<Feature> features) : chosen_(kPlainest) {
  for (const Feature feature : features) *this = with(feature);
}

bool Features::has_any(std::initializer_list<Feature> features) const {
  return std::ranges::any_of(features, [&](Feature feature) { return has(feature); });
}

Features Features::with(Feature feature) const {
  Features changed = *this;
  changed.chosen_.at(static_cast<std::size_t>(dimension_of(feature))) = feature;
  return changed;
}

std::vector<Feature> Features::special() const {
  std::vector<Feature> features(begin(), end());
  std::erase_if(features, [](Feature one) { return one == plainest(dimension_of(one)); });
  return features;
}

bool Features::has_intervals() const { return has_any({kIntervals, kSummary}); }

bool Features::is_csv() const { return has_any({kCsv, kOtherSeparator, kMetricOnlyCsv}); }

bool Features::is_json() const { return has_any({kJson, kMetricOnlyJson}); }

bool Features::has_sizes() const { return !has_any({kGlobal, kPerCpu, kPerThread}); }

}  // namespace perfrig::harness::generated
