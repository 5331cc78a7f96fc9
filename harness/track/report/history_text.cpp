#include "harness/track/report/history_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/report/chart.h"
#include "harness/report/text_format.h"
#include "harness/results/history_check.h"
#include "harness/results/run_file.h"
#include "harness/system/moment.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string level_text(double value, const std::string& unit) {
  if (unit == "ns") return format_duration(value);
  if (std::abs(value) >= 1000) value = std::round(value);
  return unit.empty() ? format_count(value) : format_count(value) + " " + unit;
}

std::string noise_text(const Change& change, double deviation) {
  return change.before > 0 ? fmt::format("{:.1f}%", 100 * deviation / change.before)
                           : level_text(deviation, change.unit);
}

const char* cause_text(ChangeCause cause) {
  switch (cause) {
    case ChangeCause::kCode:
      return "the code: the ratio to naive or --before moved";
    case ChangeCause::kMachine:
      return "the machine or shared code: naive or --before moved too, and the ratio held";
    case ChangeCause::kNaive:
      return "naive or --before moved, not this";
    case ChangeCause::kUnknown:
      break;
  }
  return "";
}

double chart_time(Moment date) { return static_cast<double>(date.seconds); }

// The first changed point's commit is only the end of a range, so it is never named alone.
std::string mark_label(const Change& change) {
  if (change.kind == ChangeKind::kAlternation) return "alternates by " + size_text(change);
  std::string label = (change.state == ChangeState::kSuspect ? "suspect " : "") + size_text(change);
  const bool sudden = change.kind == ChangeKind::kStep || change.kind == ChangeKind::kExact;
  if (!sudden || change.state == ChangeState::kGone || change.commit.empty()) return label;
  return label + " in " + commits_text(change);
}

// The level between each change and the next, as a dashed line.
ChartSeries level_line(const TrackedSeries& series, const std::vector<const Change*>& changes) {
  ChartSeries line{.dashed = true, .colour = 0};
  auto until = static_cast<double>(series.times.back());
  for (const Change* change : changes) {
    const double start = chart_time(change->date);
    line.points.push_back({until, change->after});
    if (change->kind != ChangeKind::kDrift) line.points.push_back({start, change->after});
    line.points.push_back({start, change->before});
    until = start;
  }
  line.points.push_back({static_cast<double>(series.times.front()), changes.back()->before});
  return line;
}

}  // namespace

std::string day_of_date(Moment date) { return to_string(Moment{date.seconds}); }

std::string short_commit(const std::string& commit) {
  const bool hash =
      commit.size() >= 40 && commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  return hash ? commit.substr(0, 12) : commit;
}

std::string age_text(Moment point, Moment at) {
  constexpr std::int64_t kHour = 3600;
  const std::int64_t seconds = seconds_since(point, at);
  if (seconds < kHour) return point.has_time ? "under an hour old" : "under a day old";
  const bool hours = point.has_time && seconds < 2 * kSecondsPerDay;
  return count_of(static_cast<std::size_t>(seconds / (hours ? kHour : kSecondsPerDay)),
                  hours ? "hour" : "day") +
         " old";
}

std::string with_machine(const std::string& name, const std::string& machine) {
  return machine.empty() ? name : name + " [" + machine + "]";
}

bool is_called(const std::string& text, const std::string& name, const std::string& machine) {
  // A terminal spells out control characters, and may break a name at any space.
  const auto is_printed = [&](const std::string& form) {
    return text == form || words(text) == words(printable_line(form));
  };
  return is_printed(name) || (!machine.empty() && is_printed(with_machine(name, machine)));
}

std::string size_text(const Change& change) {
  if (change.kind == ChangeKind::kNoise && change.noise > 0) {
    return "noise " + format_ratio(change.noise_after / change.noise);
  }
  if (change.ratio && std::abs(*change.ratio - 1) >= 0.001) return format_change(*change.ratio);
  return (change.after > change.before ? "+" : "-") +
         format_count(std::abs(change.after - change.before));
}

std::string levels_text(const Change& change) {
  if (change.kind == ChangeKind::kNoise) return level_text(change.before, change.unit);
  if (change.before == change.after) return "";
  return level_text(change.before, change.unit == "ns" ? "ns" : "") +
         (change.kind == ChangeKind::kAlternation ? " or " : " → ") +
         level_text(change.after, change.unit);
}

std::string commits_text(const Change& change) {
  if (change.commit.empty()) return "";
  if (change.commit == change.commit_before)
    return short_commit(change.commit) + " (no new commit)";
  return short_commit(change.commit_before) + ".." + short_commit(change.commit);
}

std::string evidence_text(const Change& change) {
  std::vector<std::string> parts;
  if (change.kind == ChangeKind::kExact) {
    parts.emplace_back("exact count");
  } else if (change.kind == ChangeKind::kNoise) {
    parts.push_back(fmt::format("noise {} → {}", noise_text(change, change.noise),
                                noise_text(change, change.noise_after)));
  } else if (change.score > 0) {
    const std::string noise = noise_text(change, change.noise);
    parts.push_back(fmt::format("{}, score {:.1f}, noise {}, {} since", name(change.kind),
                                change.score, noise,
                                count_of(static_cast<std::size_t>(change.points), "point")));
  }
  if (!change.widest_commit.empty()) {
    parts.push_back(fmt::format("may lie anywhere in {}..{}", short_commit(change.widest_before),
                                short_commit(change.widest_commit)));
  }
  if (change.cause != ChangeCause::kUnknown) parts.emplace_back(cause_text(change.cause));
  append(parts, change.versions);
  if (change.state != ChangeState::kAccepted && !change.accepted_size.empty()) {
    parts.push_back("worse than accepted (" + change.accepted_size + ")");
  }
  return join(parts, "; ");
}

std::string state_text(const Change& change) {
  std::string text(change.kind == ChangeKind::kNoise         ? "noisier"
                   : change.kind == ChangeKind::kAlternation ? "alternates"
                                                             : name(change.outcome));
  if (change.state == ChangeState::kSuspect) text += ", suspect";
  if (change.is_new) text += ", new tonight";
  if (change.cause == ChangeCause::kNaive) text += fmt::format(": {}", cause_text(change.cause));
  if (change.state == ChangeState::kAccepted)
    return text + ", accepted" + (change.reason.empty() ? "" : ": " + change.reason);
  return change.state == ChangeState::kGone ? text + ", gone" : text;
}

std::string sentence_of(const Change& change) {
  std::vector<std::string> parts = {
      fmt::format("{} on {}: {}", size_text(change), day_of_date(change.date), state_text(change)),
      levels_text(change), commits_text(change), evidence_text(change),
      awaits_acceptance(change) && !change.alert.empty() ? "alert " + change.alert : ""};
  std::erase(parts, "");
  return join(parts, "; ");
}

std::string headline_of(const Change& change) {
  const auto if_known = [](const char* lead, const std::string& text) {
    return text.empty() ? "" : lead + text;
  };
  return fmt::format("{} of {} in {}{}{}, since {}{}{}.",
                     change.state == ChangeState::kSuspect ? "Suspect change" : "Regression",
                     size_text(change), change.series, if_known(": ", levels_text(change)),
                     if_known(" on ", change.machine), day_of_date(change.date),
                     if_known(", at ", commits_text(change)),
                     if_known(". The cause is ", cause_text(change.cause)));
}

Tone tone_of(const Change& change) {
  if (change.state == ChangeState::kGone) return Tone::kMuted;
  const bool warns = change.state == ChangeState::kAccepted || is_suspect_regression(change) ||
                     !moves_level(change);
  return warns ? Tone::kWarning : tone_of(change.outcome);
}

std::string series_state(const TrackedSeries& series) {
  if (series.stopped) {
    return "stopped reporting" +
           (series.last_date ? " after " + day_of_date(*series.last_date) : "") +
           (series.last_gap ? ", and gave no value on " + day_of_date(*series.last_gap) : "");
  }
  if (series.status == SeriesStatus::kTooShort)
    return fmt::format("too few points to judge ({})", series.points - std::ssize(series.ahead));
  return series.status == SeriesStatus::kNotJudged ? "never judged" : "";
}

Table changes_as_data(const std::vector<Change>& changes) {
  Table table{.columns = {{"series"},
                          {"date"},
                          {"ratio", true},
                          {"verdict"},
                          {"state"},
                          {"machine"},
                          {"alert"},
                          {"before", true},
                          {"after", true},
                          {"unit"},
                          {"commit_before"},
                          {"commit"},
                          {"evidence"},
                          {"reason"}}};
  for (const Change& it : changes) {
    table.rows.push_back({{it.series},
                          {to_string(it.date)},
                          {it.ratio ? format_exact(*it.ratio) : ""},
                          {std::string(name(it.outcome))},
                          {std::string(name(it.state))},
                          {it.machine},
                          {it.alert},
                          {format_exact(it.before)},
                          {format_exact(it.after)},
                          {it.unit},
                          {it.commit_before},
                          {it.commit},
                          {evidence_text(it)},
                          {it.reason}});
  }
  return table;
}

std::string plot_series(const TrackedSeries& series, const std::vector<const Change*>& changes,
                        bool large) {
  constexpr std::size_t kMostStepsMarked = 12;
  const std::size_t count = std::min(series.times.size(), series.values.size());
  ChartSeries line{.marker = count < 30 ? Marker::kCircle : Marker::kNone, .colour = 2};
  for (std::size_t i = 0; i < count; ++i) {
    ChartPoint& point = line.points.emplace_back(
        ChartPoint{static_cast<double>(series.times[i]), series.values[i]});
    if (!large) continue;
    point.tooltip = to_string(Moment{series.times[i]}) + ": " + level_text(point.y, series.unit);
    if (i < series.commits.size() && !series.commits[i].empty())
      point.tooltip += " at " + short_commit(series.commits[i]);
  }
  XyChart chart{
      .x = {.scale = AxisScale::kDate}, .series = {std::move(line)}, .height = large ? 180 : 110};
  if (series.unit == "ns") {
    chart.y.label = format_duration;
  } else {
    chart.y.title = series.unit;
  }
  std::vector<const Change*> steps = changes;
  std::erase_if(steps, [](const Change* it) { return !moves_level(*it); });
  if (!steps.empty() && count > 0 && !series.exact)
    chart.series.push_back(level_line(series, steps));
  for (std::size_t i = 0; i < std::min(changes.size(), kMostStepsMarked); ++i) {
    const Change& change = *changes[i];
    chart.marks.push_back(
        {chart_time(change.date), mark_label(change), tone_of(change), sentence_of(change)});
  }
  for (const VersionChange& version : series.versions) {
    chart.marks.push_back({chart_time(version.date), version.text, Tone::kMuted,
                           day_of_date(version.date) + ": " + version.text});
  }
  std::ranges::stable_sort(chart.marks, {}, &ChartMark::x);
  return draw_chart(chart);
}

}  // namespace perfrig::harness
