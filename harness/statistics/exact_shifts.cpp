#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/statistics/shifts.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kLeastStillRun = 5;
// A flickering timer seldom stands still for the first of these, and hardly ever for the second.
constexpr std::size_t kSureStillRun = 10;
constexpr std::size_t kCertainStillRun = 14;
constexpr std::size_t kSureHold = 4;

// Whether a change has the size of a timer's tick. A timer with finer ticks does not stand still,
// and one with coarser ticks seldom flickers.
bool may_be_tick(double from, double to) {
  const double size = std::abs(to - from);
  return size >= 0.003 * std::abs(from) && size <= kCoarsestTick * std::abs(from);
}

// Too far from a level to be that level with some other change on top, as a failed run's 0 is.
bool is_far_from(double level, double value) {
  return std::abs(value - level) > std::abs(level) / 3;
}

// A point that is far from its two neighbours, which are equal.
bool is_lone(std::span<const double> values, std::size_t at) {
  return at > 0 && at + 1 < values.size() && values[at - 1] == values[at + 1] &&
         is_far_from(values[at - 1], values[at]);
}

// Where a series has been from some point to its end, looking up or down.
struct Reach {
  // The furthest of the points that last, and those beyond it that stand alone.
  double lasting = -std::numeric_limits<double>::infinity();
  std::vector<double> lone;

  bool has_been_back_at(double level) const {
    return lasting >= level || std::ranges::any_of(lone, [&](double value) {
             return value >= level && !is_far_from(level, value);
           });
  }

  void add(double value, bool alone) {
    // Any more of them would make the search quadratic.
    constexpr std::size_t kMostLone = 16;
    if (!alone) {
      lasting = std::max(lasting, value);
    } else if (value > lasting && std::ranges::count(lone, value) == 0) {
      if (lone.size() == kMostLone) lone.erase(lone.begin());
      lone.push_back(value);
    }
  }
};

// The way back from a wild point is no news while the change that it interrupted still stands.
void mark_returns(std::span<const double> values, std::vector<Shift>& shifts) {
  const Shift* standing = nullptr;
  for (Shift& shift : shifts) {
    if (shift.gone) continue;
    if (standing != nullptr && standing->after == shift.after && standing->rose() == shift.rose() &&
        is_lone(values, shift.start - 1)) {
      shift.gone = true;
    } else {
      standing = &shift;
    }
  }
}

}  // namespace

bool looks_exact(std::span<const double> values) {
  // A coarse timer stands still too, but keeps flickering between two values.
  constexpr std::size_t kPointsPerReversal = 25;
  std::size_t run = 1;
  std::size_t longest = 1;
  std::size_t changes = 0;
  std::size_t reversals = 0;
  std::size_t flickers = 0;
  bool rising = false;
  bool excused = false;
  for (std::size_t i = 1; i + 1 < values.size(); ++i) {
    if (values[i] == values[i - 1]) {
      longest = std::max(longest, ++run);
      continue;
    }
    // One wild point must not turn a count into a measurement, and so close its regressions.
    if (!excused && is_lone(values, i)) {
      excused = true;
      ++i;
      continue;
    }
    const bool rose = values[i] > values[i - 1];
    if (changes++ > 0 && rose != rising) {
      ++reversals;
      if (run < kLeastStillRun && may_be_tick(values[i - 1], values[i])) ++flickers;
    }
    run = 1;
    rising = rose;
  }
  if (changes > 0 && run < kLeastStillRun && may_be_tick(values.end()[-2], values.back()) &&
      (values.back() > values.end()[-2]) != rising) {
    ++flickers;
  }
  return longest >= kLeastStillRun && 2 * changes + 6 * reversals < values.size() &&
         reversals <= 2 + values.size() / kPointsPerReversal &&
         (flickers == 0 || longest >= kCertainStillRun);
}

std::vector<Shift> find_exact_shifts(std::span<const double> values) {
  std::vector<Shift> shifts;
  Reach up;
  Reach down;
  for (std::size_t i = values.size(); i-- > 1;) {
    const double before = values[i - 1];
    const bool alone = i + 1 == values.size() || is_lone(values, i);
    up.add(values[i], alone);
    down.add(-values[i], alone);
    if (values[i] == before) continue;
    shifts.push_back({.kind = ShiftKind::kExact,
                      .start = i,
                      .raised = i,
                      .before = before,
                      .after = values[i],
                      .gone = values[i] > before ? down.has_been_back_at(-before)
                                                 : up.has_been_back_at(before)});
  }
  std::ranges::reverse(shifts);
  mark_returns(values, shifts);
  return shifts;
}

std::vector<Shift> find_seemingly_exact_shifts(std::span<const double> values) {
  std::vector<Shift> shifts = find_exact_shifts(values);
  std::size_t longest = 0;
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    const std::size_t next = i + 1 < shifts.size() ? shifts[i + 1].start : values.size();
    longest = std::max(longest, shifts[i].start - (i > 0 ? shifts[i - 1].start : 0));
    const bool held =
        longest >= kLeastStillRun && next - shifts[i].start >= kSureHold && !shifts[i].gone;
    shifts[i].suspect =
        longest < kSureStillRun && !held && may_be_tick(shifts[i].before, shifts[i].after);
  }
  if (!shifts.empty()) longest = std::max(longest, values.size() - shifts.back().start);
  for (Shift& shift : shifts) shift.suspect = shift.suspect && longest < kCertainStillRun;
  std::erase_if(shifts, [](const Shift& it) { return it.suspect && it.gone; });
  return shifts;
}

}  // namespace perfrig::harness
