#include "harness/track/review.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "harness/system/csv.h"
#include "harness/system/unicode.h"
#include "harness/track/alerts.h"
#include "harness/track/freshness.h"
#include "harness/track/plot_points.h"
#include "harness/track/report/history_text.h"
#include "harness/track/series_review.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Of all series together, and the least that one series keeps.
constexpr std::size_t kPlotBudget = 120'000;
constexpr std::size_t kFewestPlotPoints = 24;

bool fits_pattern(const std::string& pattern, const std::string& name, const std::string& machine) {
  return is_called(pattern, name, machine) || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool fits_any_series(const std::string& pattern, const std::vector<TrackedSeries>& all) {
  return std::ranges::any_of(
      all, [&](const TrackedSeries& it) { return fits_pattern(pattern, it.name, it.machine); });
}

LeastChange least_change_of(const SeriesId& id, const std::vector<Threshold>& thresholds) {
  LeastChange common;
  std::optional<LeastChange> own;
  for (const auto& [pattern, least] : thresholds) {
    if (pattern.empty()) {
      common.noisy = least;
    } else if (fits_pattern(pattern, id.name, id.machine)) {
      own = {least, least};
    }
  }
  return own.value_or(common);
}

// A slip in a pattern must not pass for a history without regressions.
void require_matches(const SeriesChoice& choice, const std::vector<TrackedSeries>& all) {
  const auto every = [&](std::string TrackedSeries::*field) {
    std::set<std::string> texts;
    for (const TrackedSeries& series : all) texts.insert(series.*field);
    return std::vector(texts.begin(), texts.end());
  };
  for (const std::string& pattern : choice.patterns) {
    if (fits_any_series(pattern, all)) continue;
    throw InputError("--series " + quote_input(pattern) + " matches no series" +
                     suggest(pattern, every(&TrackedSeries::name)) +
                     " (a pattern must match the whole name, as 'parse*' does)");
  }
  if (choice.machine && std::ranges::count(all, *choice.machine, &TrackedSeries::machine) == 0) {
    throw InputError(fmt::format("--machine {} is not in the history, which has '{}'",
                                 quote_input(*choice.machine),
                                 join(every(&TrackedSeries::machine), "', '")));
  }
}

bool is_chosen(const SeriesChoice& choice, const std::string& name, const std::string& machine) {
  const auto fits = [&](const std::string& it) { return fits_pattern(it, name, machine); };
  return choice.machine.value_or(machine) == machine &&
         (choice.patterns.empty() || std::ranges::any_of(choice.patterns, fits)) &&
         std::ranges::none_of(choice.skipped, fits);
}

std::vector<std::string> idle_patterns(const ReviewOptions& options,
                                       const std::vector<TrackedSeries>& all) {
  std::vector<std::string> notes;
  const auto look_for = [&](const char* option, const std::string& pattern) {
    if (pattern.empty() || fits_any_series(pattern, all)) return;
    notes.push_back(fmt::format("{} {} matches no series; a pattern must match the whole name.",
                                option, quote_input(pattern)));
  };
  for (const std::string& pattern : options.choice.skipped) look_for("--skip", pattern);
  for (const Threshold& threshold : options.thresholds) look_for("--min-change", threshold.pattern);
  return notes;
}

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

std::vector<std::string> remeasured_notes(const std::vector<TrackedSeries>& chosen,
                                          const std::map<SeriesId, std::string>& commits) {
  std::map<std::string, std::size_t> counts;
  for (const TrackedSeries& series : chosen) {
    const auto found = commits.find({series.name, series.machine});
    if (found != commits.end()) ++counts[found->second];
  }
  std::vector<std::string> notes;
  notes.reserve(counts.size());
  for (const auto& [commit, count] : counts) {
    notes.push_back(
        fmt::format("The newest run of {} series measured the older commit {} again, so it is not "
                    "judged as the newest point.",
                    count, commit));
  }
  return notes;
}

// Series with an open regression keep their detail; the others share what is left.
void fit_plot_budget(std::vector<TrackedSeries>& all, const std::vector<Change>& changes) {
  std::set<SeriesId> regressed;
  for (const Change& change : changes) {
    if (awaits_acceptance(change)) regressed.insert({change.series, change.machine});
  }
  for (TrackedSeries& series : all) {
    const std::size_t sharers =
        regressed.contains({series.name, series.machine}) ? regressed.size() : all.size();
    thin_plot(series, std::max(kPlotBudget / sharers, kFewestPlotPoints));
  }
}

// Leaves the chosen series and their changes, and says what is missing from the newest run.
void choose_series(Results& results, const ReviewOptions& options) {
  const std::vector<TrackedSeries> all = std::exchange(results.series, {});
  if (all.empty()) return;
  const SeriesChoice& choice = options.choice;
  require_matches(choice, all);
  std::ranges::copy_if(all, std::back_inserter(results.series), [&](const TrackedSeries& it) {
    return is_chosen(choice, it.name, it.machine);
  });
  if (results.series.empty()) throw InputError("--series, --skip and --machine leave no series");
  std::erase_if(results.changes,
                [&](const Change& it) { return !is_chosen(choice, it.series, it.machine); });
  results += {.unfinished = cut_runs(all, results.series), .notes = idle_patterns(options, all)};
  if (results.series.size() < all.size()) {
    results.notes.push_back(fmt::format("Only {} of the history's {} series are checked.",
                                        results.series.size(), all.size()));
  }
}

}  // namespace

Results review_history(HistoryStore& store, const ReviewOptions& options) {
  Results results;
  std::map<SeriesId, std::vector<const Acceptance*>> acceptances;
  for (const Acceptance& it : options.acceptances) acceptances[it.series].push_back(&it);

  const std::int64_t latest = std::max(options.now + kSecondsPerDay, options.until.value_or(0));
  std::map<SeriesId, RatioTerms> ids;
  std::map<SeriesId, std::string> remeasured;
  std::vector<Cadence> cadences;
  store.read(options.until.value_or(kEndOfTime), [&](const SeriesId& id,
                                                     const HistorySeries& series) {
    const SeriesReview review(id, series, least_change_of(id, options.thresholds), latest);
    ids[id] = series.traits.ratio;
    if (!review.remeasured_commit().empty()) remeasured[id] = review.remeasured_commit();
    results.series.push_back(review.summary());
    cadences.push_back(cadence_of(review.points(), series.gaps, latest));
    const SeriesId as_in_file{with_plain_spaces(id.name), with_plain_spaces(id.machine)};
    std::ranges::move(review.changes(acceptances[as_in_file]), std::back_inserter(results.changes));
  });
  // That day's own run may be yet to come.
  mark_stopped(results.series, cadences, options.until ? *options.until + 1 - kSecondsPerDay : 0);

  std::ranges::stable_sort(results.changes, {}, &Change::date);
  tell_code_from_machine(results.changes, ids);
  group_into_alerts(results.changes);
  const std::int64_t tonight = newest_point(results.series).value_or(Moment()).seconds - kOneNight;
  for (Change& change : results.changes) change.is_new = change.raised->seconds > tonight;

  choose_series(results, options);
  results += {.notes = misplaced_acceptances(options.acceptances, ids, results.changes)};
  results += {.notes = remeasured_notes(results.series, remeasured)};
  fit_plot_budget(results.series, results.changes);
  return results;
}

}  // namespace perfrig::harness
