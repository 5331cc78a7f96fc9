// What a generated case may vary, which choices go together, and which of them a build has.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

namespace perfrig::harness::generated {

// A case has one feature of each dimension.
enum class Dimension : std::uint8_t {
  kMachine,
  kEvents,
  kOtherEvents,
  kGrouping,
  kModifier,
  kTarget,
  kAggregation,
  kTiming,
  kFormat,
  kMultiplexing,
  kFault,
  kOption,
};
inline constexpr std::size_t kDimensions = 12;

// By dimension. The first of each is its plainest, and the machines are in order of size.
// clang-format off
enum class Feature : std::uint8_t {
  kTwoCpus, kKvmGuest, kOddHybrid, kOddHoles, kNeoverse, kAlderLake, kOddServer, kZen4,
  kSapphireRapids,

  kGeneric, kSoftware, kCacheEvents, kRaw, kTerms, kConfigWords, kAliases, kTwins, kTableEvents,
  kBoxes, kWildcards, kPerPackage, kSnapshots, kTopdown, kTopdownWithoutSlots, kTopdownTooBig,
  kPercore, kCpuTerm,
  kMetrics, kMetricGroup, kUncoreMetrics, kMachineMetrics, kCommonMetrics, kDefaultEvents,

  kAlone, kBesideCoreEvents, kBesideUncoreEvents, kDurationTime,

  kUngrouped, kGroup, kMixedGroup, kWeakGroup, kWeakGroupTooBig,

  kUnmodified, kUser, kKernel, kHypervisor, kPinned, kGuest, kHost, kNonIdle, kExclusive,
  kAllUser, kAllKernel,

  kAllCpus, kCpuList, kOneCpu, kNoTarget, kConfinedCaller, kCommand, kNoInherit, kProcesses,
  kThreads,

  kGlobal, kPerCpu, kPerCore, kPerCluster, kPerCache, kPerL1, kPerL2, kPerL3, kPerDie, kPerSocket,
  kPerNode, kPerThread,

  kOnce, kIntervals, kSummary, kRepeat, kDelay,

  kCsv, kOtherSeparator, kText, kJson, kMetricOnlyCsv, kMetricOnlyText, kMetricOnlyJson,

  kEnoughCounters, kMultiplexed, kUnscaled, kUnevenlyMultiplexed,

  kNoFault, kRefused, kRefusedOnOneCpu, kPinnedInError, kOffline, kFewDescriptors, kUnprivileged,
  kNeedsExcludeGuest, kNoExtendedTypes,

  kNoOption, kHybridMerge, kCputype, kPmuFilter, kHideZero, kNoAffinity, kShowThread, kNoCsvSummary,
  kDetailed, kTopdownOption, kMetricNoGroup, kMetricNoMerge,
};
// clang-format on
inline constexpr std::size_t kFeatures = static_cast<std::size_t>(Feature::kMetricNoMerge) + 1;

constexpr std::size_t place_of(Feature feature) { return static_cast<std::size_t>(feature); }

// A release of perf, such as {6, 12}.
using Release = std::pair<int, int>;
// The oldest and the newest release that the oracle was held against.
inline constexpr Release kOldestRelease{6, 1};
inline constexpr Release kNewestRelease{7, 3};

// What the oracle must know about a subject.
struct Build {
  Release release = kNewestRelease;
  // It is `perfrig stat`.
  bool self = false;

  bool has(Feature feature) const;
  // Whether one of its cases may have both.
  bool has(Feature one, Feature other) const;
  // Where perf changed its mind on purpose, a newest release must do as 7.3 does, and any other
  // build may do either.
  bool is_newest() const { return !self && release >= kNewestRelease; }
};

// From a version such as "6.12.9". One that says nothing is taken for the newest.
Release release_of(std::string_view version);

Dimension dimension_of(Feature feature);
// For an option or a machine, as the command line spells it.
std::string_view name_of(Feature feature);
std::vector<Feature> all_features();
std::vector<Feature> features_of(Dimension dimension);
Feature plainest(Dimension dimension);
std::vector<Dimension> all_dimensions();

// Whether one case may have both.
bool go_together(Feature one, Feature other);

class Features {
 public:
  // The plainest of each dimension, but for these.
  Features(std::initializer_list<Feature> features = {});

  Feature operator[](Dimension dimension) const {
    return chosen_.at(static_cast<std::size_t>(dimension));
  }
  bool has(Feature feature) const { return (*this)[dimension_of(feature)] == feature; }
  bool has_any(std::initializer_list<Feature> features) const;
  Features with(Feature feature) const;
  bool is_possible() const;
  // Those that are not the plainest of their dimension.
  std::vector<Feature> special() const;

  auto begin() const { return chosen_.begin(); }
  auto end() const { return chosen_.end(); }
  friend auto operator<=>(const Features&, const Features&) = default;

  bool counts_tasks() const;
  bool has_intervals() const;
  bool has_topdown() const;
  bool has_metrics() const;
  bool is_metric_only() const;
  bool is_csv() const;
  bool is_json() const;
  // Whether a row says how many counters it sums.
  bool has_sizes() const;

 private:
  std::array<Feature, kDimensions> chosen_{};
};

}  // namespace perfrig::harness::generated
