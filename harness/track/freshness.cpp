#include "harness/track/freshness.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/report/text_format.h"
#include "harness/statistics/robust.h"
#include "harness/system/unicode.h"
#include "harness/track/report/history_text.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kRecentPauses = 20;
constexpr std::int64_t kPausesOfSilence = 3;
// The least that git abbreviates a commit's id to.
constexpr std::size_t kShortestCommitId = 4;

bool is_figure(const TrackedSeries& series) {
  return series.last_date && !marks_cut_runs(series.name, series.unit);
}

Results missing_run(const std::string& why) {
  return {.unfinished = {{.cause = Unfinished::Cause::kUnavailable,
                          .detail = "tonight's run is missing: " + why}}};
}

// Other series' old points must not earn a pass for a run that was added but not judged.
Results unjudged_run(const std::string& which) {
  return {.unfinished = {
              {.cause = Unfinished::Cause::kUnavailable,
               .detail = "tonight's run has no verdict: no series " + which + " can be judged"}}};
}

// Whether some series have a verdict, but none of those that `is_tonights`.
template <typename Test>
bool only_others_are_judged(std::span<const TrackedSeries> series, Test is_tonights) {
  return std::ranges::any_of(series, has_verdict) &&
         std::ranges::none_of(
             series, [&](const TrackedSeries& it) { return has_verdict(it) && is_tonights(it); });
}

bool is_same_commit(std::string_view one, std::string_view other) {
  const std::size_t length = std::min(one.size(), other.size());
  const auto is_id = [](std::string_view it) {
    return it.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  };
  return one == other || (length >= kShortestCommitId && is_id(one) && is_id(other) &&
                          to_lower(one.substr(0, length)) == to_lower(other.substr(0, length)));
}

// It is made up for by a later night, or by a later run that left no series behind.
bool still_counts(const TrackedSeries& cut, std::span<const TrackedSeries> all) {
  const std::int64_t when = cut.last_date->seconds;
  std::int64_t newest = 0;
  bool behind = false;
  for (const TrackedSeries& series : all) {
    if (series.machine != cut.machine || !is_figure(series)) continue;
    const std::int64_t last = series.last_date->seconds;
    newest = std::max(newest, last);
    behind = behind || (!series.stopped && last <= when - kOneNight);
  }
  return newest <= when || (behind && newest < when + kOneNight);
}

}  // namespace

Cadence cadence_of(std::span<const HistoryPoint> points, std::span<const Moment> gaps,
                   std::int64_t latest) {
  std::vector<double> pauses;
  for (std::size_t i = points.size(); i-- > 1 && pauses.size() < kRecentPauses;) {
    pauses.push_back(static_cast<double>(points[i].when.seconds - points[i - 1].when.seconds));
  }
  Cadence cadence{.pause = pauses.empty() ? 0 : std::llround(median(pauses))};
  for (const Moment gap : gaps) {
    if (gap.seconds <= latest) cadence.last_gap = std::max(cadence.last_gap, std::optional(gap));
  }
  return cadence;
}

void mark_stopped(std::span<TrackedSeries> series, std::span<const Cadence> cadences,
                  std::int64_t until) {
  for (std::size_t i = 0; i < series.size(); ++i) {
    until = std::max({until, series[i].last_date.value_or(Moment()).seconds,
                      cadences[i].last_gap.value_or(Moment()).seconds});
  }
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (!is_figure(series[i]) || series[i].better == Better::kNeither) continue;
    const std::int64_t last = series[i].last_date->seconds;
    if (cadences[i].last_gap && cadences[i].last_gap->seconds > last) {
      series[i].last_gap = cadences[i].last_gap;
    }
    series[i].stopped =
        series[i].last_gap ||
        until >= last + kPausesOfSilence * std::max(cadences[i].pause, kSecondsPerDay);
  }
}

std::vector<Unfinished> cut_runs(std::span<const TrackedSeries> all,
                                 std::span<const TrackedSeries> chosen) {
  std::int64_t newest = 0;
  for (const TrackedSeries& it : all)
    newest = std::max(newest, it.last_date.value_or(Moment()).seconds);
  std::set<std::string> machines;
  for (const TrackedSeries& it : chosen) machines.insert(it.machine);
  std::vector<Unfinished> parts;
  for (const TrackedSeries& cut : all) {
    if (!cut.last_date || is_figure(cut) || !machines.contains(cut.machine)) continue;
    // A machine that was given up has stopped, however its last run ended.
    if (newest >= cut.last_date->seconds + kPausesOfSilence * kSecondsPerDay) continue;
    if (!still_counts(cut, all)) continue;
    machines.erase(cut.machine);
    parts.push_back({.cause = Unfinished::Cause::kUnavailable,
                     .detail = fmt::format("the newest run{}, of {}, was cut short",
                                           cut.machine.empty() ? "" : " on " + cut.machine,
                                           day_of_date(*cut.last_date))});
  }
  return parts;
}

Results require_age(std::span<const TrackedSeries> series, double most_days, Moment at) {
  const std::optional<Moment> newest = newest_point(series);
  if (!newest) return missing_run("there is no point to judge");
  const auto is_fresh = [&](Moment date) {
    return static_cast<double>(seconds_since(date, at)) <= most_days * kSecondsPerDay;
  };
  const auto ends_fresh = [&](const TrackedSeries& it) {
    return it.last_date && is_fresh(*it.last_date);
  };
  if (is_fresh(*newest)) {
    return only_others_are_judged(series, ends_fresh) ? unjudged_run("within --max-age")
                                                      : Results();
  }
  return missing_run(fmt::format("the newest point, of {}, is {}, and --max-age is {}",
                                 day_of_date(*newest), age_text(*newest, at), most_days));
}

Results require_commit(std::span<const TrackedSeries> series, const std::string& commit) {
  const TrackedSeries* newest = nullptr;
  std::size_t there = 0;
  std::size_t elsewhere = 0;
  const auto ends_there = [&](const TrackedSeries& it) {
    return !it.commits.empty() && is_same_commit(it.commits.back(), commit);
  };
  for (const TrackedSeries& it : series) {
    if (!is_figure(it) || it.status == SeriesStatus::kNotJudged) continue;
    if (newest == nullptr || it.last_date > newest->last_date) newest = &it;
    if (ends_there(it)) {
      ++there;
    } else if (!it.stopped) {
      ++elsewhere;
    }
  }
  if (there == 0) {
    const bool known =
        newest != nullptr && !newest->commits.empty() && !newest->commits.back().empty();
    return missing_run(
        fmt::format("no series ends at commit {}; {}", quote_input(commit),
                    known ? "the newest point is of " + short_commit(newest->commits.back())
                          : "`track add --commit` records it"));
  }
  if (only_others_are_judged(series, ends_there)) {
    return unjudged_run("that ends at commit " + quote_input(short_commit(commit)));
  }
  if (elsewhere == 0) return {};
  return {.notes = {fmt::format("{} series end at commit {}, and {} at another.", there,
                                short_commit(commit), elsewhere)}};
}

}  // namespace perfrig::harness
