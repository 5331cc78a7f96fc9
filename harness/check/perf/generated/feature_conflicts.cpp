// The families of features, and the rules for which features one case may have together.
#include <algorithm>
#include <bitset>

#include "harness/check/perf/generated/features.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness::generated {
namespace {

using enum Feature;

using FeatureList = std::vector<Feature>;

FeatureList operator+(FeatureList front, const FeatureList& back) {
  append(front, back);
  return front;
}

const FeatureList kHybrids{kOddHybrid, kAlderLake};
const FeatureList kWithTables{kOddServer, kZen4, kSapphireRapids};
const FeatureList kWithUncore = kHybrids + kWithTables + FeatureList{kOddHoles, kNeoverse};
const FeatureList kUncoreEvents{kBoxes, kWildcards, kPerPackage, kSnapshots};
const FeatureList kAnyTopdown{kTopdown, kTopdownWithoutSlots, kTopdownTooBig};
const FeatureList kNamedMetrics{kMetrics, kMetricGroup, kUncoreMetrics, kMachineMetrics,
                                kCommonMetrics};
const FeatureList kAnyMetrics = kNamedMetrics + FeatureList{kDefaultEvents};
const FeatureList kOnEachCorePmu{kGeneric, kCacheEvents, kTwins};
const FeatureList kCoreEvents = kOnEachCorePmu + FeatureList{kRaw, kTerms, kConfigWords, kAliases};
const FeatureList kTaskTargets{kCommand, kNoInherit, kProcesses, kThreads};
const FeatureList kCpuTargets{kAllCpus, kCpuList, kOneCpu, kNoTarget, kConfinedCaller};
const FeatureList kWholeMachine{kAllCpus, kNoTarget, kConfinedCaller};
const FeatureList kByPlace{kPerCpu, kPerCore, kPerCluster, kPerCache,  kPerL1,
                           kPerL2,  kPerL3,   kPerDie,     kPerSocket, kPerNode};
const FeatureList kMetricOnly{kMetricOnlyCsv, kMetricOnlyText, kMetricOnlyJson};

class Conflicts {
 public:
  Conflicts() {
    add_machine_rules();
    add_event_rules();
    add_other_rules();
  }

  bool between(Feature one, Feature other) const {
    return table_.at(place_of(one))[place_of(other)];
  }

 private:
  void never(const FeatureList& these, const FeatureList& those) {
    for (const Feature one : these) {
      for (const Feature other : those) {
        table_.at(place_of(one)).set(place_of(other));
        table_.at(place_of(other)).set(place_of(one));
      }
    }
  }

  // In each dimension that `those` touch, `these` go with nothing else.
  void only(const FeatureList& these, const FeatureList& those) {
    for (const Feature named : those) {
      FeatureList others = features_of(dimension_of(named));
      std::erase_if(others, [&](Feature one) { return std::ranges::count(those, one) > 0; });
      never(these, others);
    }
  }

  void add_machine_rules() {
    only({kKvmGuest}, {kGeneric, kSoftware, kCacheEvents, kBesideCoreEvents, kUngrouped,
                       kEnoughCounters, kNoFault, kRefused, kFewDescriptors});
    only({kBoxes, kWildcards, kBesideUncoreEvents}, kWithUncore);
    only({kPerPackage, kSnapshots}, {kOddServer, kOddHoles});
    only(kAnyTopdown, {kSapphireRapids, kAlderLake});
    only({kTableEvents, kMetrics, kMetricGroup, kUncoreMetrics}, kWithTables);
    only({kAliases}, {kOddServer, kOddHoles, kOddHybrid, kNeoverse});

    only({kHybridMerge, kCputype, kNoExtendedTypes}, kHybrids + kOnEachCorePmu);
    never({kMixedGroup, kDefaultEvents}, kHybrids);
    // Some of their CPUs have no L3.
    never({kPerL3}, {kOddHoles, kOddHybrid});
  }

  void add_event_rules() {
    only(kUncoreEvents + FeatureList{kUncoreMetrics, kMachineMetrics, kBesideUncoreEvents},
         kCpuTargets + FeatureList{kUnmodified, kPinned, kExclusive});
    never(kUncoreEvents + FeatureList{kUncoreMetrics, kMachineMetrics, kTableEvents},
          {kBesideUncoreEvents});
    only({kTableEvents}, kCpuTargets + FeatureList{kUngrouped, kUnmodified, kPinned});
    only(kAnyMetrics, {kUngrouped, kUnmodified});
    never(kAnyMetrics, {kUnscaled, kOffline, kUnprivileged, kNeedsExcludeGuest, kHideZero});
    only({kDefaultEvents}, {kAlone, kEnoughCounters, kNoFault, kFewDescriptors});
    only({kMetricNoGroup, kMetricNoMerge}, kNamedMetrics);
    only(kMetricOnly, kNamedMetrics + FeatureList{kAlone, kEnoughCounters, kNoFault, kOnce,
                                                  kIntervals, kSummary, kDelay});
    never(kMetricOnly, {kPerThread});
    only({kMachineMetrics}, {kOddServer, kSapphireRapids});
    // Their time is that of the row of duration_time, and their boxes are merged.
    never({kMachineMetrics}, kMetricOnly + FeatureList{kRepeat, kPerCpu, kDurationTime});
    only({kPmuFilter}, {kWildcards, kAlone, kEnoughCounters, kNoFault});
    only({kDetailed}, {kDefaultEvents});
    only({kTopdownOption}, kMetricOnly + FeatureList{kMetricGroup, kOddServer, kSapphireRapids});
    only({kMixedGroup}, kCoreEvents);
    only({kWeakGroupTooBig}, kCoreEvents + FeatureList{kTopdownTooBig, kEnoughCounters});
    only({kTopdown}, {kGroup, kWeakGroup, kUnmodified, kUser, kKernel});
    only({kTopdownTooBig}, {kWeakGroupTooBig, kUnmodified, kUser});
    only({kTopdownWithoutSlots}, {kUngrouped, kGroup, kUnmodified});

    only({kPercore}, {kPerCpu});
    only({kShowThread}, {kPercore});
    only({kCpuTerm}, {kUngrouped});
    only({kCpuTerm, kUnevenlyMultiplexed}, kWholeMachine);
  }

  void add_other_rules() {
    only(kByPlace + FeatureList{kRefusedOnOneCpu, kOffline, kNoAffinity}, kCpuTargets);
    only({kPerThread}, {kProcesses, kThreads});
    // How long a command lives is up to the host, and so would be the number of intervals.
    only({kCommand, kNoInherit}, {kOnce, kRepeat});
    never({kNoTarget}, {kRepeat});
    only({kNoCsvSummary}, {kSummary, kCsv, kOtherSeparator});
    never({kHybridMerge}, {kPerCpu});
    // Both may leave out a row of 0, and then nothing tells which twin the other row is of.
    never({kTwins}, {kHideZero, kHybridMerge});
    only({kUnprivileged}, kTaskTargets + FeatureList{kUnmodified, kUser, kPinned, kAllUser});
    never({kNeedsExcludeGuest}, {kGuest, kBesideUncoreEvents});
    // A group falls apart when its CPU goes, and a later run would find another machine.
    only({kOffline}, {kUngrouped, kOnce, kIntervals, kSummary});
    never({kOffline}, {kTopdownWithoutSlots, kOneCpu, kConfinedCaller, kHideZero});
    // A member of a group cannot be pinned, so the events of a broken one would differ.
    never({kWeakGroupTooBig}, {kPinned, kExclusive});
    only({kNoExtendedTypes}, kCpuTargets + FeatureList{kUngrouped, kNoOption});
  }

  std::array<std::bitset<kFeatures>, kFeatures> table_;
};

}  // namespace

bool go_together(Feature one, Feature other) {
  static const Conflicts conflicts;
  return dimension_of(one) == dimension_of(other) ? one == other : !conflicts.between(one, other);
}

bool Build::has(Feature one, Feature other) const {
  if (!has(one) || !has(other) || !go_together(one, other)) return false;
  if (self) return true;
  const auto meet = [&](const FeatureList& these, const FeatureList& those) {
    const auto in = [](const FeatureList& list, Feature it) {
      return std::ranges::count(list, it) > 0;
    };
    return (in(these, one) && in(those, other)) || (in(these, other) && in(those, one));
  };
  // perf opens an uncore event on each CPU of a list, on purpose, so that its copies compete.
  const FeatureList uncore = kUncoreEvents + FeatureList{kUncoreMetrics, kBesideUncoreEvents,
                                                         kTableEvents, kMachineMetrics};
  if (meet(uncore, {kCpuList})) return false;
  if (is_newest()) return true;
  // Older releases take a group's refusal for that of a kernel that knows no guests, and may scale
  // a total as a whole.
  return !meet(uncore, {kOneCpu}) && !meet({kGuest, kHost}, {kWeakGroupTooBig}) &&
         !meet({kOffline}, {kMultiplexed});
}

bool Features::is_possible() const {
  return std::ranges::all_of(chosen_, [&](Feature one) {
    return std::ranges::all_of(chosen_, [&](Feature other) { return go_together(one, other); });
  });
}

bool Features::counts_tasks() const {
  return std::ranges::count(kTaskTargets, (*this)[Dimension::kTarget]) > 0;
}

bool Features::has_topdown() const {
  return std::ranges::count(kAnyTopdown, (*this)[Dimension::kEvents]) > 0;
}

bool Features::has_metrics() const {
  return std::ranges::count(kAnyMetrics, (*this)[Dimension::kEvents]) > 0;
}

bool Features::is_metric_only() const {
  return std::ranges::count(kMetricOnly, (*this)[Dimension::kFormat]) > 0;
}

}  // namespace perfrig::harness::generated
