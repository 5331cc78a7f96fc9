// Finds where a series of nightly figures changed level. docs/tracking.md explains the method and
// gives its measured rates of false alerts and of misses.
//
// The search runs forward in time, so a shift is raised at the same point whether the series ends
// there or goes on. Later points only refine its start and its size, or show that it went away.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace perfrig::harness {

// A noisy series needs this many points before a shift can start.
inline constexpr std::size_t kLeastBaseline = 8;
// And this many before even a gross one can be raised.
inline constexpr std::size_t kLeastNoisyPoints = 12;

// A noisy series' smaller shifts are not reported, however sure they are.
inline constexpr double kDefaultLeastShift = 0.01;

enum class ShiftKind { kExact, kStep, kDrift };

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
  // The series has since been back at `before`, or beyond it.
  bool gone = false;

  bool rose() const { return after > before; }
};

// Whether the values stand still between changes, as a count does and a measurement does not. The
// last value has no say, so that it can be the change.
bool looks_exact(std::span<const double> values);

// Every change of value, in order.
std::vector<Shift> find_exact_shifts(std::span<const double> values);

// The steps and drifts of finite values with noise, in order.
std::vector<Shift> find_noisy_shifts(std::span<const double> values,
                                     double least_shift = kDefaultLeastShift);

}  // namespace perfrig::harness
