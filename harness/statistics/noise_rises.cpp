#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/statistics/robust.h"
#include "harness/statistics/shift_search.h"

namespace perfrig::harness {
namespace {

// Lengths, in points.
constexpr std::size_t kFewestUsualMoves = 14;
constexpr std::size_t kMostUsualMoves = 80;
constexpr std::size_t kUsualMovesRenewal = 8;
constexpr std::size_t kNoisePoints = 40;
constexpr std::size_t kCalmPoints = 20;
// A rise is dated by its first large moves, and may have begun this much sooner.
constexpr std::size_t kRiseLead = 8;
// A step needs this many points on its new level for each one on the wrong side of it.
constexpr std::size_t kPointsPerVisit = 6;
// An alternation has ended after this many points on one level.
constexpr std::size_t kSettledPoints = 15;

// In deviations: how far apart two levels must be to be told from noise.
constexpr double kFarMode = 5;

// The noise must have grown by this factor, and by more if it was measured on few points.
constexpr double kLeastRise = 1.7;
constexpr double kShortUsualPenalty = 16;
// Even without such evidence, a step must stand out from this many moves before it, if they are
// this much larger than the older ones.
constexpr std::size_t kRecentMoves = 16;
constexpr double kRecentRise = 1.4;
// A step crosses between its levels once, and a trip twice.
constexpr std::size_t kFewestCrossings = 4;
// A move is large beyond this many times the usual moves' ninth decile.
constexpr double kLargeMove = 1.35;
// The share of large moves that is always allowed for, and that which more noise is taken to bring.
constexpr double kUsualLargeShare = 0.025;
constexpr double kRisenLargeShare = 0.45;
// Logarithms of the odds for more noise: at which steps must stand out from it, and at which it is
// reported.
constexpr double kRestlessEvidence = 3;
constexpr double kRiseEvidence = 16;
// By how many of its standard errors a level must have moved, when the noise has risen.
constexpr double kRestlessScore = 4.3;

std::vector<double> moves_of(const ScaledSeries& series, std::size_t begin, std::size_t end) {
  std::vector<double> moves;
  moves.reserve(end - begin);
  for (std::size_t at = begin + 1; at < end; ++at) {
    moves.push_back(std::abs(series.values[at] - series.values[at - 1]));
  }
  return moves;
}

// One point's deviation, from the mean move. The largest tenth are left out, for steps and spikes.
double deviation_of(std::vector<double> moves, double least) {
  constexpr double kTrimmedMoveInDeviations = 0.93;
  if (moves.empty()) return least;
  std::ranges::sort(moves);
  moves.resize(moves.size() - moves.size() / 10);
  const double sum = std::accumulate(moves.begin(), moves.end(), 0.0);
  return std::max(least, sum / static_cast<double>(moves.size()) / kTrimmedMoveInDeviations);
}

// What each further move says for more noise than the points from `begin` up to `end` had.
struct UsualMoves {
  UsualMoves(const ScaledSeries& series, std::size_t begin, std::size_t end) {
    std::vector<double> moves =
        moves_of(series, std::max(begin, end - std::min(end, kMostUsualMoves)), end);
    const auto count = static_cast<double>(moves.size());
    const auto decile = moves.begin() + std::ssize(moves) * 9 / 10;
    std::nth_element(moves.begin(), decile, moves.end());
    limit = std::max({kLargeMove * *decile, 4 * series.least_deviation, series.least_shift / 2});
    const auto large = std::ranges::count_if(moves, [&](double move) { return move > limit; });
    const double share = kUsualLargeShare + (static_cast<double>(large) + 1) / count;
    if_large = std::log(kRisenLargeShare / share);
    if_small = std::log((1 - kRisenLargeShare) / (1 - share));
  }

  double limit;
  double if_large;
  double if_small;
};

// How many points from `begin` up to `end` are at `level`, on the scale of a step of this size.
std::size_t points_at(const ScaledSeries& series, std::size_t begin, std::size_t end, double level,
                      double size) {
  return static_cast<std::size_t>(
      std::ranges::count_if(series.values.subspan(begin, end - begin),
                            [&](double value) { return std::abs(value - level) < size / 3; }));
}

// Whether a series that now stays at a far level had been there and back in the nights before, so
// often that it may be starting to alternate.
bool was_just_there(const ScaledSeries& series, const Shift& step) {
  const double size = std::abs(step.after - step.before);
  if (size < kFarMode * step.deviation || step.start < kRiseLead) return false;
  // Points before the first on the old level are of an earlier level, and no visits.
  std::size_t first = step.start - kRiseLead;
  while (first + 1 < step.start && points_at(series, first, first + 1, step.before, size) == 0)
    ++first;
  const std::size_t visits = points_at(series, first, step.start - 1, step.after, size);
  return step.raised + 1 - step.start < kPointsPerVisit * std::min<std::size_t>(visits, 2);
}

// Noise moves both ways. A steep climb has large moves too, but is no noise.
bool moves_both_ways(const ScaledSeries& series, std::size_t start, std::size_t last) {
  const std::vector<double> moves = moves_of(series, start - 1, last + 1);
  return 2 * std::abs(series.values[last] - series.values[start - 1]) <
         std::accumulate(moves.begin(), moves.end(), 0.0);
}

// The other level, if nearly all of the points are at the old one or at that, and many at each.
std::optional<double> second_mode(const ScaledSeries& series, const Shift& rise) {
  const std::span<const double> points =
      series.values.subspan(rise.start, rise.raised + 1 - rise.start);
  std::vector<double> away;
  for (const double value : points) {
    if (std::abs(value - rise.before) > 4 * rise.deviation) away.push_back(value);
  }
  if (5 * away.size() < points.size()) return std::nullopt;
  const double other = median(away);
  const double size = std::abs(other - rise.before);
  const std::size_t old = points_at(series, rise.start, rise.raised + 1, rise.before, size);
  const std::size_t others = points_at(series, rise.start, rise.raised + 1, other, size);
  std::size_t crossings = 0;
  const double middle = std::midpoint(rise.before, other);
  for (std::size_t at = 1; at < points.size(); ++at) {
    if ((points[at] > middle) != (points[at - 1] > middle)) ++crossings;
  }
  const bool two = crossings >= kFewestCrossings && others >= kPointsPerVisit &&
                   size > kFarMode * rise.deviation && 4 * std::min(old, others) >= points.size() &&
                   10 * (old + others) >= 9 * points.size();
  return two ? std::optional(other) : std::nullopt;
}

Shift rise_from(const ScaledSeries& series, std::size_t begin, std::size_t start,
                std::size_t raised) {
  const std::size_t first = std::max(begin, start - std::min(start, 2 * kNoisePoints));
  const double least = series.least_deviation;
  Shift rise{.kind = ShiftKind::kNoise,
             .start = start,
             .raised = raised,
             .before = series.level(start - kFewestUsualMoves, start),
             .after = series.level(start, raised + 1),
             .deviation = deviation_of(moves_of(series, first, start), least),
             .deviation_after = deviation_of(moves_of(series, start - 1, raised + 1), least)};
  if (const std::optional<double> other = second_mode(series, rise)) {
    rise.kind = ShiftKind::kAlternation;
    rise.after = *other;
  }
  return rise;
}

// Whether the noise has grown by much. A few spikes raise the mean move, but not the median one.
bool is_marked(const ScaledSeries& series, const Shift& rise, std::size_t begin) {
  const double least = kLeastRise * rise.deviation *
                       (1 + kShortUsualPenalty / static_cast<double>(rise.start - begin));
  return rise.deviation_after >= least &&
         (rise.kind == ShiftKind::kAlternation ||
          median(moves_of(series, rise.start - 1, rise.raised + 1)) >= least);
}

}  // namespace

NoiseRises::NoiseRises(const ScaledSeries& series) : series_(series) {
  const std::span<const double> values = series.values;
  restless_since_.reserve(values.size());
  std::optional<UsualMoves> usual;
  std::size_t begin = 0;
  std::size_t start = 0;
  std::size_t renewal = 0;
  double evidence = 0;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (evidence == 0) start = at;
    if (at > begin + kFewestUsualMoves) {
      if (evidence == 0 && at >= renewal) {
        usual.emplace(series, begin, at);
        renewal = at + std::min(kUsualMovesRenewal, (at - begin) / kUsualMovesRenewal);
      }
      const bool large = std::abs(values[at] - values[at - 1]) > usual->limit;
      evidence = std::max(0.0, evidence + (large ? usual->if_large : usual->if_small));
    }
    restless_since_.push_back(evidence >= kRestlessEvidence ? start : at);
    if (at < start + (evidence < kRiseEvidence ? kNoisePoints : kFewestUsualMoves)) continue;
    if (evidence >= kRiseEvidence && moves_both_ways(series, start, at)) {
      const Shift rise = rise_from(series, begin, start, at);
      if (is_marked(series, rise, begin)) {
        add_rise(rise);
        begin = start;
      }
    }
    evidence = 0;
    renewal = 0;
  }
}

void NoiseRises::add_rise(Shift rise) {
  const std::size_t all = series_.values.size();
  const bool alternates = rise.kind == ShiftKind::kAlternation;
  turns_.push_back({rise.start, rise.raised, alternates});
  alternates_until_.push_back(alternates ? all : 0);
  if (!alternates) {
    rise.gone = all > rise.raised + kCalmPoints &&
                deviation_of(moves_of(series_, all - kCalmPoints, all), series_.least_deviation) <
                    std::sqrt(rise.deviation * rise.deviation_after);
  }
  const auto is_new = [&](std::size_t at) {
    return (series_.values[at] > std::midpoint(rise.before, rise.after)) == rise.rose();
  };
  for (std::size_t at = rise.raised + 1, since = at; alternates && !rise.gone && at < all; ++at) {
    if (is_new(at) != is_new(since)) since = at;
    if (at + 1 - since < kSettledPoints) continue;
    rise.gone = true;
    alternates_until_.back() = at;
    turns_.push_back({since, at, true});
    const double level = series_.level(since, at + 1);
    const double size = std::abs(rise.after - rise.before);
    // A level beyond either mode is a step like any other.
    if (size < series_.least_shift || std::abs(level - rise.after) > size / 3) continue;
    settlings_.push_back({.start = since,
                          .raised = at,
                          .before = rise.before,
                          .after = level,
                          .deviation = rise.deviation,
                          .score = size / rise.deviation});
  }
  rises_.push_back(rise);
}

std::size_t NoiseRises::last_turn(std::size_t at, bool of_modes) const {
  std::size_t start = 0;
  for (const Turn& turn : turns_) {
    if (turn.raised < at && (turn.of_modes || !of_modes)) start = std::max(start, turn.start);
  }
  return start;
}

std::size_t NoiseRises::alike_since(std::size_t at) const { return last_turn(at, false); }

std::size_t NoiseRises::same_modes_since(std::size_t at) const { return last_turn(at, true); }

// Whether it goes no further than an alternation of that time does.
bool NoiseRises::is_change_of_mode(const Shift& shift) const {
  for (std::size_t i = 0; i < rises_.size(); ++i) {
    const Shift& rise = rises_[i];
    if (shift.raised + kRiseLead < rise.start || shift.raised > alternates_until_[i]) continue;
    const auto is_within = [&](double level) {
      return std::abs(level - std::midpoint(rise.before, rise.after)) <
             std::abs(rise.after - rise.before) / 2 + 2 * rise.deviation;
    };
    if (is_within(shift.before) && is_within(shift.after)) return true;
  }
  return false;
}

bool NoiseRises::explain(const Shift& shift) const {
  if (is_change_of_mode(shift) || was_just_there(series_, shift)) return true;
  std::size_t since = restless_since_[shift.raised];
  const bool restless = since < shift.raised;
  std::size_t end = shift.raised + 1;
  // A shift that was raised about the first nights of more noise must hold in hindsight.
  const auto rise = std::ranges::lower_bound(rises_, shift.start - std::min(shift.start, kRiseLead),
                                             {}, &Shift::raised);
  const bool hindsight = rise != rises_.end() && rise->start <= shift.raised + kRiseLead;
  if (hindsight) {
    since = rise->start;
    end = std::min(series_.values.size(), std::max(rise->raised + 1, shift.raised + 2 * kRiseLead));
  } else if (!restless) {
    since = std::max(shift.start, kRecentMoves + 1) - kRecentMoves;
  }
  const std::size_t start = std::max(shift.start, end - std::min(end, kNoisePoints));
  std::vector<double> moves = moves_of(series_, since - 1, end);
  if (start >= since) moves.erase(moves.begin() + static_cast<std::ptrdiff_t>(start - since));
  // A spike far beyond both levels says nothing of the noise between them.
  const double spike = 2.5 * std::abs(shift.after - shift.before);
  if (!hindsight) std::erase_if(moves, [&](double move) { return move > spike; });
  if (moves.empty()) return false;
  const double deviation = hindsight || !restless ? deviation_of(moves, 0) : median(moves);
  if (!hindsight && !restless && deviation < kRecentRise * shift.deviation) return false;
  const auto points = static_cast<double>(end - start);
  const double size = (series_.level(start, end) - shift.before) * (shift.rose() ? 1 : -1);
  if (size < kRestlessScore * deviation / std::sqrt(points)) return true;
  // A series that goes back and forth between the two levels has left neither.
  return (hindsight || size >= kFarMode * shift.deviation) &&
         points_at(series_, start, end, shift.before, size) * kPointsPerVisit > end - start;
}

}  // namespace perfrig::harness
