// When and how a history was checked, as far as its report needs to know.
#pragma once

#include <string>
#include <vector>

#include "harness/system/moment.h"

namespace perfrig::harness {

struct HistoryCheck {
  // Ages count from here: the present, or the end of the day that was asked for.
  Moment at;
  // The history's path, unless it is the default.
  std::string db;
  // The further options with which `track accept` sees the same changes.
  std::vector<std::string> options;
  // Of the repository that the commits are in.
  std::string repo_url;
};

// A bare date counts in whole days.
inline std::int64_t seconds_since(Moment point, Moment at) {
  return point.has_time ? at.seconds - point.seconds : (at.day() - point.day()) * kSecondsPerDay;
}

}  // namespace perfrig::harness
