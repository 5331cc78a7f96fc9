// Finds where a series of nightly figures changed level or grew noisier. docs/tracking.md explains
// the method and gives its measured rates of false alerts and of misses.
//
// The search runs forward in time, so a shift is raised at the same point whether the series ends
// there or goes on. Later points only refine its size, or show that it went away or was noise.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace perfrig::harness {

// A noisy series needs this many points before any but a gross shift can start.
inline constexpr std::size_t kLeastBaseline = 8;
// And this many before one can be raised, unless its points have repetitions.
inline constexpr std::size_t kLeastNoisyPoints = 12;

// A noisy series' smaller shifts are not reported, however sure they are.
inline constexpr double kDefaultLeastShift = 0.01;

// A timer may have ticks of up to this share of its reading, and still flicker between them.
inline constexpr double kCoarsestTick = 0.06;

enum class ShiftKind {
  kExact,
  kStep,
  kDrift,
  // The points scatter more, about whatever level.
  kNoise,
  // They go back and forth between the old level and another, which is `after`.
  kAlternation,
};

struct Shift {
  ShiftKind kind = ShiftKind::kStep;
  // The first changed point, and the point at which the evidence first sufficed.
  std::size_t start = 0;
  std::size_t raised = 0;
  // The levels, in the series' unit.
  double before = 0;
  double after = 0;
  // One night's robust deviation, in the series' unit, and the shift's score when it was raised, in
  // standard errors. Both are 0 for an exact count.
  double deviation = 0;
  double score = 0;
  // The series has since been back at `before`, or beyond it; or its noise has.
  bool gone = false;
  // Too young to confirm.
  bool suspect = false;
  // By how many points a step's true start may be earlier or later.
  std::size_t maybe_earlier = 0;
  std::size_t maybe_later = 0;
  // For kNoise, one night's deviation since.
  double deviation_after = 0;

  bool rose() const { return after > before; }
  bool moves_level() const { return kind != ShiftKind::kNoise && kind != ShiftKind::kAlternation; }
};

// Whether the values stand still between changes, as a count does and a measurement does not. The
// last value may be the change, and so has a say only if it flickers back.
bool looks_exact(std::span<const double> values);

// Every change of value, in order.
std::vector<Shift> find_exact_shifts(std::span<const double> values);

// The same for values that only look exact. A change that may be one tick of a coarse timer is
// suspect, until the series has stood still for longer than such a timer would.
std::vector<Shift> find_seemingly_exact_shifts(std::span<const double> values);

// The shifts of finite values with noise, in order. `spreads` is empty, or has for each value the
// deviation of its repetitions, and 0 where it had none.
std::vector<Shift> find_noisy_shifts(std::span<const double> values,
                                     double least_shift = kDefaultLeastShift,
                                     std::span<const double> spreads = {});

}  // namespace perfrig::harness
