// Whether a history speaks of the newest build: which series have stopped, and which runs are
// missing or were cut short.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/track/series.h"

namespace perfrig::harness {

// Points this close to the newest are of the same night.
inline constexpr std::int64_t kOneNight = 18 * std::int64_t{3600};

// When a series reports.
struct Cadence {
  // The median of its latest pauses, in seconds.
  std::int64_t pause = 0;
  // Of the last time that it gave a gap or an error.
  std::optional<Moment> last_gap;
};

// Gaps after `latest` are not seen.
Cadence cadence_of(std::span<const HistoryPoint> points, std::span<const Moment> gaps,
                   std::int64_t latest);

// Sets `stopped`. The history has gone on until its newest point or gap, and at least `until`.
void mark_stopped(std::span<TrackedSeries> series, std::span<const Cadence> cadences,
                  std::int64_t until);

// One for each machine of `chosen` whose newest run was cut short, and not made up for.
std::vector<Unfinished> cut_runs(std::span<const TrackedSeries> all,
                                 std::span<const TrackedSeries> chosen);

// What says that tonight's run is missing.
Results require_age(std::span<const TrackedSeries> series, double most_days, Moment at);
Results require_commit(std::span<const TrackedSeries> series, const std::string& commit);

}  // namespace perfrig::harness
