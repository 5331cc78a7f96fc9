#include "harness/track/nights.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <unordered_map>

#include "harness/statistics/robust.h"

namespace perfrig::harness {
namespace {

// `others` were measured with `night`, or later. A single later one cannot outvote the night.
void merge_repetitions(HistoryPoint& night, const std::vector<const HistoryPoint*>& others) {
  std::vector<double> all{night.value};
  std::vector<double> own{night.value};
  Spread within = night.spread;
  for (const HistoryPoint* other : others) {
    all.push_back(other->value);
    if (other->when.seconds == night.when.seconds) own.push_back(other->value);
    within = {std::min(within.count + other->spread.count, kMostRepetitions),
              std::max(within.deviation, other->spread.deviation)};
  }
  const Spread between = spread_of(own);
  night.spread = {std::max(within.count, between.count),
                  std::max(within.deviation, between.deviation)};
  std::ranges::sort(all);
  night.value = std::clamp(median(own), all[(all.size() - 1) / 2], all[all.size() / 2]);
}

}  // namespace

Nights nights_of(std::span<const HistoryPoint> stored) {
  Nights nights;
  std::vector<HistoryPoint>& points = nights.points;
  points.reserve(stored.size());
  std::map<std::size_t, std::vector<const HistoryPoint*>> repetitions;
  std::unordered_map<std::string_view, std::size_t> last_night;
  last_night.reserve(stored.size());
  std::string_view newest;
  for (const HistoryPoint& point : stored) {
    const std::string_view commit = point.build->commit;
    const auto known = last_night.find(commit);
    if (known != last_night.end()) {
      const HistoryPoint& night = points[known->second];
      const bool same_time = night.when.seconds == point.when.seconds;
      const bool same_build = *night.build == *point.build;
      const bool older = !commit.empty() && commit != newest;
      if (same_build && (same_time || older)) repetitions[known->second].push_back(&point);
      if (same_build && same_time) continue;
      if (older) {
        nights.remeasured.push_back(point);
        continue;
      }
    }
    if (!commit.empty()) newest = commit;
    last_night[commit] = points.size();
    points.push_back(point);
  }
  for (const auto& [place, others] : repetitions) merge_repetitions(points[place], others);
  return nights;
}

}  // namespace perfrig::harness
