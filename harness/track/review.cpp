#include "harness/track/review.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "harness/statistics/robust.h"
#include "harness/system/csv.h"
#include "harness/track/alerts.h"
#include "harness/track/nights.h"
#include "harness/track/plot_points.h"

namespace perfrig::harness {
namespace {

// How many points a noisy change's date may have moved since it was accepted.
constexpr std::ptrdiff_t kAcceptedStepReach = 5;
constexpr std::ptrdiff_t kAcceptedDriftReach = 30;

// Of all series together, and the least that one series keeps.
constexpr std::size_t kPlotBudget = 120'000;
constexpr std::size_t kFewestPlotPoints = 24;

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

// One series, judged by itself.
class SeriesReview {
 public:
  SeriesReview(const SeriesId& id, const HistorySeries& series, double least_shift)
      : id_(id), traits_(series.traits), points_(nights_of(series.points).points) {
    values_.reserve(points_.size());
    for (const HistoryPoint& point : points_) values_.push_back(point.value);
    exact_ = traits_.exact ? *traits_.exact : !nanoseconds_in(traits_.unit) && looks_exact(values_);
    if (better() == Better::kNeither) return;
    shifts_ = exact_ ? find_exact_shifts(values_) : find_noisy_shifts(values_, least_shift);
  }

  TrackedSeries summary() const {
    TrackedSeries series{.name = id_.name,
                         .machine = id_.machine,
                         .unit = traits_.unit,
                         .better = better(),
                         .exact = exact_,
                         .status = status(),
                         .points = static_cast<int>(points_.size()),
                         .last_date = points_.back().when,
                         .values = values_};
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

  // The time from which its silence means that it has stopped: three of its usual pauses.
  std::int64_t overdue() const {
    constexpr std::size_t kRecentPauses = 20;
    std::vector<double> pauses;
    for (std::size_t i = points_.size() - 1; i > 0 && pauses.size() < kRecentPauses; --i) {
      pauses.push_back(static_cast<double>(points_[i].when.seconds - points_[i - 1].when.seconds));
    }
    const std::int64_t usual = pauses.empty() ? 0 : std::llround(median(pauses));
    return points_.back().when.seconds + 3 * std::max(usual, kSecondsPerDay);
  }

  std::vector<Change> changes(const std::vector<const Acceptance*>& acceptances) const {
    std::vector<Change> changes;
    changes.reserve(shifts_.size());
    for (const Shift& shift : shifts_) changes.push_back(change_of(shift));
    for (const Acceptance* acceptance : acceptances) {
      const std::optional<std::size_t> place = accepted_change(*acceptance, changes);
      if (!place || changes[*place].state != ChangeState::kOpen) continue;
      Change& change = changes[*place];
      change.reason = acceptance->reason;
      change.accepted_size = acceptance->size_text;
      if (within_accepted_size(change, *acceptance)) change.state = ChangeState::kAccepted;
    }
    return changes;
  }

 private:
  Better better() const { return traits_.better.value_or(Better::kLower); }

  SeriesStatus status() const {
    if (better() == Better::kNeither) return SeriesStatus::kNotJudged;
    const bool enough = points_.size() >= (exact_ ? 2 : kLeastNoisyPoints) || !shifts_.empty();
    return enough ? SeriesStatus::kJudged : SeriesStatus::kTooShort;
  }

  Change change_of(const Shift& shift) const {
    const HistoryPoint& last = points_[shift.start - 1];
    const HistoryPoint& first = points_[shift.start];
    return {.series = id_.name,
            .date = first.when,
            .ratio = shift.before > 0 ? std::optional(shift.after / shift.before) : std::nullopt,
            .outcome = shift.rose() == (better() == Better::kLower) ? Outcome::kRegressed
                                                                    : Outcome::kImproved,
            .state = shift.gone ? ChangeState::kGone : ChangeState::kOpen,
            .machine = id_.machine,
            .kind = exact_                            ? ChangeKind::kExact
                    : shift.kind == ShiftKind::kDrift ? ChangeKind::kDrift
                                                      : ChangeKind::kStep,
            .before = shift.before,
            .after = shift.after,
            .unit = traits_.unit,
            .commit_before = last.build->commit,
            .commit = first.build->commit,
            .versions = versions_between(*last.build, *first.build),
            .raised = points_[shift.raised].when,
            .score = shift.score,
            .noise = shift.deviation,
            .points = static_cast<int>(points_.size() - shift.start)};
  }

  // The regression that an acceptance is about: the nearest within reach, and no other. Of several
  // on one date, it is the first that is not yet settled.
  std::optional<std::size_t> accepted_change(const Acceptance& acceptance,
                                             const std::vector<Change>& changes) const {
    const auto time = [](const HistoryPoint& it) { return it.when.seconds; };
    const std::int64_t from = acceptance.date.seconds;
    const std::int64_t to = from + (acceptance.date.has_time ? 0 : kSecondsPerDay - 1);
    if (from > time(points_.back()) + kAcceptedStepReach * kSecondsPerDay ||
        to < time(points_.front()))
      return {};
    // The points of that date; none, if `last` is before `first`.
    const std::ptrdiff_t first =
        std::ranges::lower_bound(points_, from, {}, time) - points_.begin();
    const std::ptrdiff_t last =
        std::ranges::upper_bound(points_, to, {}, time) - points_.begin() - 1;
    std::optional<std::size_t> nearest;
    std::pair<std::ptrdiff_t, bool> least;
    for (std::size_t i = 0; i < shifts_.size(); ++i) {
      const auto start = static_cast<std::ptrdiff_t>(shifts_[i].start);
      const std::pair distance(std::max<std::ptrdiff_t>({first - start, start - last, 0}),
                               changes[i].state != ChangeState::kOpen);
      const std::ptrdiff_t reach = exact_                                 ? 0
                                   : shifts_[i].kind == ShiftKind::kDrift ? kAcceptedDriftReach
                                                                          : kAcceptedStepReach;
      if (changes[i].outcome != Outcome::kRegressed || distance.first > reach) continue;
      if (nearest && least <= distance) continue;
      nearest = i;
      least = distance;
    }
    return nearest;
  }

  const SeriesId& id_;
  const SeriesTraits& traits_;
  std::vector<HistoryPoint> points_;
  std::vector<double> values_;
  bool exact_ = false;
  std::vector<Shift> shifts_;
};

// A line written by hand easily lacks the machine, or misspells it.
std::vector<std::string> misplaced_acceptances(const std::vector<Acceptance>& acceptances,
                                               const std::map<SeriesId, RatioTerms>& ids,
                                               const std::vector<Change>& changes) {
  std::map<std::string, std::string> open;
  for (const Change& change : changes) {
    if (is_open_regression(change)) open[change.series] = change.machine;
  }
  std::vector<std::string> notes;
  for (const Acceptance& it : acceptances) {
    if (ids.contains(it.series) || !open.contains(it.series.name)) continue;
    notes.push_back(fmt::format(
        "The acceptance of '{}' is for the machine '{}', but the regression is on '{}'.",
        it.series.name, it.series.machine, open.extract(it.series.name).mapped()));
  }
  return notes;
}

// Series with an open regression keep their detail; the others share what is left.
void fit_plot_budget(std::vector<TrackedSeries>& all, const std::vector<Change>& changes) {
  std::set<SeriesId> regressed;
  for (const Change& change : changes) {
    if (is_open_regression(change)) regressed.insert({change.series, change.machine});
  }
  for (TrackedSeries& series : all) {
    const std::size_t sharers =
        regressed.contains({series.name, series.machine}) ? regressed.size() : all.size();
    thin_plot(series, std::max(kPlotBudget / sharers, kFewestPlotPoints));
  }
}

}  // namespace

Results review_history(HistoryStore& store, const ReviewOptions& options) {
  Results results;
  std::map<SeriesId, std::vector<const Acceptance*>> acceptances;
  for (const Acceptance& it : options.acceptances) acceptances[it.series].push_back(&it);

  std::map<SeriesId, RatioTerms> ids;
  std::vector<std::int64_t> overdue;
  std::int64_t newest = 0;
  store.read(options.until, [&](const SeriesId& id, const HistorySeries& series) {
    const SeriesReview review(id, series, options.least_shift);
    ids[id] = series.traits.ratio;
    results.series.push_back(review.summary());
    overdue.push_back(review.overdue());
    newest = std::max(newest, series.points.back().when.seconds);
    const SeriesId as_in_file{with_plain_spaces(id.name), with_plain_spaces(id.machine)};
    std::ranges::move(review.changes(acceptances[as_in_file]), std::back_inserter(results.changes));
  });
  for (std::size_t i = 0; i < overdue.size(); ++i) {
    results.series[i].stopped =
        newest >= overdue[i] && results.series[i].better != Better::kNeither;
  }

  results.notes = misplaced_acceptances(options.acceptances, ids, results.changes);
  std::ranges::stable_sort(results.changes, {}, &Change::date);
  tell_code_from_machine(results.changes, ids);
  group_into_alerts(results.changes);
  fit_plot_budget(results.series, results.changes);
  return results;
}

}  // namespace perfrig::harness
