#include "harness/track/series_review.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/track/nights.h"
#include "harness/track/plot_points.h"

namespace perfrig::harness {
namespace {

// How many points a noisy change's date may have moved since it was accepted.
constexpr std::ptrdiff_t kAcceptedStepReach = 5;
constexpr std::ptrdiff_t kAcceptedDriftReach = 30;

std::vector<std::string> versions_between(const Build& before, const Build& after) {
  std::vector<std::string> changed;
  const auto compare = [&](const char* program, const std::string& from, const std::string& to) {
    if (from != to && !from.empty() && !to.empty()) {
      changed.push_back(fmt::format("{} {} → {}", program, from, to));
    }
  };
  compare("kernel", before.kernel, after.kernel);
  compare("perf", before.perf, after.perf);
  return changed;
}

// Each value stays the one before until it is `least` away from that, so small changes add up.
std::vector<double> held_within(std::vector<double> values, double least) {
  for (std::size_t at = 1; at < values.size(); ++at) {
    const double held = values[at - 1];
    if (std::abs(values[at] - held) < least * std::abs(held)) values[at] = held;
  }
  return values;
}

// Older releases took the way back from a wild point for the regression, and had that accepted.
// This is the place of the change that the wild point interrupted, or else `place`.
std::size_t interrupted_shift(const std::vector<Shift>& shifts, std::size_t place) {
  const Shift& back = shifts[place];
  if (back.kind != ShiftKind::kExact || !back.gone || place == 0) return place;
  const Shift& away = shifts[place - 1];
  if (away.start + 1 != back.start || away.before != back.after) return place;
  for (std::size_t i = place; i-- > 0;) {
    if (shifts[i].gone) continue;
    return shifts[i].after == back.after && shifts[i].rose() == back.rose() ? i : place;
  }
  return place;
}

ChangeKind change_kind(ShiftKind kind) {
  switch (kind) {
    case ShiftKind::kExact:
      return ChangeKind::kExact;
    case ShiftKind::kDrift:
      return ChangeKind::kDrift;
    case ShiftKind::kNoise:
      return ChangeKind::kNoise;
    case ShiftKind::kAlternation:
      return ChangeKind::kAlternation;
    case ShiftKind::kStep:
      break;
  }
  return ChangeKind::kStep;
}

}  // namespace

SeriesReview::SeriesReview(const SeriesId& id, const HistorySeries& series, LeastChange least,
                           std::int64_t latest)
    : id_(id), traits_(series.traits) {
  const auto ahead = std::ranges::find_if(
      series.points, [&](const HistoryPoint& it) { return it.when.seconds > latest; });
  Nights nights = nights_of({series.points.begin(), ahead});
  points_ = std::move(nights.points);
  if (!nights.remeasured.empty() &&
      nights.remeasured.back().when.seconds >= points_.back().when.seconds) {
    remeasured_commit_ = nights.remeasured.back().build->commit;
  }
  for (const HistoryPoint& point : nights_of({ahead, series.points.end()}).points) {
    ahead_.push_back(point.when);
  }
  values_.reserve(points_.size());
  for (const HistoryPoint& point : points_) values_.push_back(point.value);
  find_shifts(least);
}

void SeriesReview::find_shifts(LeastChange least) {
  std::vector<double> spreads;
  spreads.reserve(points_.size());
  for (const HistoryPoint& point : points_) spreads.push_back(point.spread.deviation);
  // A count's repetitions agree.
  const auto scattered = std::ranges::count_if(spreads, [](double it) { return it > 0; });
  exact_ = traits_.exact ? *traits_.exact
                         : !nanoseconds_in(traits_.unit) && 4 * scattered <= std::ssize(spreads) &&
                               looks_exact(values_);
  if (status() == SeriesStatus::kNotJudged) return;
  shifts_ = !exact_         ? find_noisy_shifts(values_, least.noisy, spreads)
            : traits_.exact ? find_exact_shifts(held_within(values_, least.exact))
                            : find_seemingly_exact_shifts(held_within(values_, least.exact));
}

SeriesStatus SeriesReview::status() const {
  if (better() == Better::kNeither || marks_cut_runs(id_.name, traits_.unit)) {
    return SeriesStatus::kNotJudged;
  }
  const bool enough = points_.size() >= (exact_ ? 2 : kLeastNoisyPoints) ||
                      !std::ranges::all_of(shifts_, &Shift::suspect);
  return enough ? SeriesStatus::kJudged : SeriesStatus::kTooShort;
}

TrackedSeries SeriesReview::summary() const {
  TrackedSeries series{.name = id_.name,
                       .machine = id_.machine,
                       .unit = traits_.unit,
                       .better = better(),
                       .exact = exact_,
                       .status = status(),
                       .points = static_cast<int>(points_.size() + ahead_.size()),
                       .ahead = ahead_,
                       .values = values_};
  if (points_.empty()) return series;
  series.last_date = points_.back().when;
  const bool commits = std::ranges::any_of(
      points_, [](const HistoryPoint& it) { return !it.build->commit.empty(); });
  const Build* previous = points_.front().build;
  for (const auto& [when, value, build, spread] : points_) {
    series.times.push_back(when.seconds);
    if (commits) series.commits.push_back(build->commit);
    for (std::string& text : versions_between(*std::exchange(previous, build), *build)) {
      series.versions.push_back({when, std::move(text)});
    }
  }
  // Machines of one kind may take turns with two kernels, night after night.
  constexpr std::ptrdiff_t kMostVersionChanges = 12;
  if (std::ssize(series.versions) > kMostVersionChanges) {
    series.versions.erase(series.versions.begin(), series.versions.end() - kMostVersionChanges);
  }
  thin_plot(series, kMostPlotPoints);
  return series;
}

std::vector<Change> SeriesReview::changes(const std::vector<const Acceptance*>& acceptances) const {
  std::vector<Change> changes;
  if (shifts_.empty()) return changes;
  changes.reserve(shifts_.size());
  for (const Shift& shift : shifts_) changes.push_back(change_of(shift));
  for (const Acceptance* acceptance : acceptances) {
    const std::optional<std::size_t> place = accepted_change(*acceptance, changes);
    if (!place || !awaits_acceptance(changes[*place])) continue;
    Change& change = changes[*place];
    change.reason = acceptance->reason;
    change.accepted_size = acceptance->size_text;
    if (within_accepted_size(change, *acceptance)) change.state = ChangeState::kAccepted;
  }
  return changes;
}

Change SeriesReview::change_of(const Shift& shift) const {
  const HistoryPoint& last = points_[shift.start - 1];
  const HistoryPoint& first = points_[shift.start];
  const bool worse = shift.rose() == (better() == Better::kLower);
  Change change{
      .series = id_.name,
      .date = first.when,
      .ratio = shift.before > 0 ? std::optional(shift.after / shift.before) : std::nullopt,
      .outcome = !shift.moves_level() ? Outcome::kUnchanged
                 : worse              ? Outcome::kRegressed
                                      : Outcome::kImproved,
      .state = shift.gone      ? ChangeState::kGone
               : shift.suspect ? ChangeState::kSuspect
                               : ChangeState::kOpen,
      .machine = id_.machine,
      .kind = change_kind(shift.kind),
      .before = shift.before,
      .after = shift.after,
      .unit = traits_.unit,
      .commit_before = last.build->commit,
      .commit = first.build->commit,
      .versions = versions_between(*last.build, *first.build),
      .raised = points_[shift.raised].when,
      .score = shift.score,
      .noise = shift.deviation,
      .noise_after = shift.deviation_after,
      .points = static_cast<int>(points_.size() - shift.start)};
  const std::string& good = points_[shift.start - 1 - shift.maybe_earlier].build->commit;
  const std::string& bad = points_[shift.start + shift.maybe_later].build->commit;
  if (!good.empty() && !bad.empty() && (good != change.commit_before || bad != change.commit)) {
    change.widest_before = good;
    change.widest_commit = bad;
  }
  return change;
}

// The regression that an acceptance is about: the nearest within reach, and no other. Of several
// on one date, it is the first that is not yet settled.
std::optional<std::size_t> SeriesReview::accepted_change(const Acceptance& acceptance,
                                                         const std::vector<Change>& changes) const {
  const auto time = [](const HistoryPoint& it) { return it.when.seconds; };
  const std::int64_t from = acceptance.date.seconds;
  const std::int64_t to = from + (acceptance.date.has_time ? 0 : kSecondsPerDay - 1);
  if (from > time(points_.back()) + kAcceptedStepReach * kSecondsPerDay ||
      to < time(points_.front()))
    return {};
  // The points of that date; none, if `last` is before `first`.
  const std::ptrdiff_t first = std::ranges::lower_bound(points_, from, {}, time) - points_.begin();
  const std::ptrdiff_t last = std::ranges::upper_bound(points_, to, {}, time) - points_.begin() - 1;
  std::optional<std::size_t> nearest;
  std::pair<std::ptrdiff_t, bool> least;
  for (std::size_t i = 0; i < shifts_.size(); ++i) {
    const auto start = static_cast<std::ptrdiff_t>(shifts_[i].start);
    const std::pair distance(std::max<std::ptrdiff_t>({first - start, start - last, 0}),
                             !awaits_acceptance(changes[i]));
    const std::ptrdiff_t reach = exact_                                 ? 0
                                 : shifts_[i].kind == ShiftKind::kDrift ? kAcceptedDriftReach
                                                                        : kAcceptedStepReach;
    if (changes[i].outcome != Outcome::kRegressed || distance.first > reach) continue;
    if (nearest && least <= distance) continue;
    nearest = i;
    least = distance;
  }
  return nearest ? std::optional(interrupted_shift(shifts_, *nearest)) : std::nullopt;
}

}  // namespace perfrig::harness
