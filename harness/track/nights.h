// A series' stored points as they are judged: one for each time at which a build was measured.
#pragma once

#include <span>
#include <vector>

#include "harness/track/series.h"

namespace perfrig::harness {

struct Nights {
  // In order of time. Repetitions share a night's luck, so they are one point: their median, with
  // their spread.
  std::vector<HistoryPoint> points;
  // The stored points of a commit that was measured again after newer ones. They say nothing of the
  // newest code. On the same kernel and perf they count as repetitions of the commit's last night.
  std::vector<HistoryPoint> remeasured;
};

// `stored` is in the order in which the store gives it.
Nights nights_of(std::span<const HistoryPoint> stored);

}  // namespace perfrig::harness
