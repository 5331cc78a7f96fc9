// The searches behind find_noisy_shifts(). They work on a scale on which noise adds: the logarithm,
// for a positive series.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "harness/statistics/shifts.h"

namespace perfrig::harness {

struct ScaledSeries {
  std::span<const double> values;
  // Empty, or the deviation of each value's repetitions.
  std::span<const double> spreads;
  // The least difference of levels that is reported.
  double least_shift = 0;
  // A floor for the noise, which a coarse timer would put at 0.
  double least_deviation = 0;

  // The median of the points from `begin` up to `end`.
  double level(std::size_t begin, std::size_t end) const;
  // The median spread of those of them that had repetitions; 0 if none had.
  double spread(std::size_t begin, std::size_t end) const;
  // Appends those points, less `level`.
  void add_residuals(std::vector<double>& residuals, std::size_t begin, std::size_t end,
                     double level) const;
};

// Where a series grew noisier or began to alternate. It is read off the moves from each point to
// the next, of which a step disturbs only one.
class NoiseRises {
 public:
  explicit NoiseRises(const ScaledSeries& series);

  const std::vector<Shift>& shifts() const { return rises_; }

  // The steps by which an alternation ended on its new level.
  const std::vector<Shift>& settlings() const { return settlings_; }

  // The first point whose noise is like that at `at`, for all that was known then; and the first
  // since an alternation began or ended.
  std::size_t alike_since(std::size_t at) const;
  std::size_t same_modes_since(std::size_t at) const;

  // Whether more noise explains a step or a drift as well as a new level does.
  bool explain(const Shift& shift) const;

 private:
  // A change of the noise, from `start` on, that is known after the point `raised`.
  struct Turn {
    std::size_t start;
    std::size_t raised;
    bool of_modes;
  };

  void add_rise(Shift rise);
  std::size_t last_turn(std::size_t at, bool of_modes) const;
  bool is_change_of_mode(const Shift& shift) const;

  const ScaledSeries& series_;
  std::vector<Shift> rises_;
  // For each of them, the last point of its alternation; 0 for mere noise.
  std::vector<std::size_t> alternates_until_;
  std::vector<Shift> settlings_;
  std::vector<Turn> turns_;
  // For each point, since when the moves have been too large by some evidence; itself if not.
  std::vector<std::size_t> restless_since_;
};

// Sudden changes. Levels and deviations are on the series' scale; `gone` is not yet set.
std::vector<Shift> search_steps(const ScaledSeries& series, const NoiseRises& rises);

// A gross step that has fewer than kLeastBaseline points before it.
std::optional<Shift> search_early_step(const ScaledSeries& series);

// A gross change in the last points, too young to be a step. The present level starts at `begin`,
// and has this deviation if it is too short to show its own.
std::optional<Shift> search_suspect(const ScaledSeries& series, std::size_t begin,
                                    double deviation);

// Whether a straight line fits the points around a step, from `begin` up to `end`, better than the
// step does. A fast drift is first seen as a flight of steps.
bool is_gradual(const ScaledSeries& series, const Shift& step, std::size_t begin, std::size_t end);

// Changes too slow or too small for search_steps(), between two of its steps.
std::vector<Shift> search_drifts(const ScaledSeries& series, const NoiseRises& rises,
                                 std::size_t begin, std::size_t end);

}  // namespace perfrig::harness
