#include "harness/track/report/history_findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "harness/report/text_format.h"
#include "harness/track/report/history_links.h"
#include "harness/track/report/history_text.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// A time that grew says more than the rate that fell with it, unless that fell much further.
std::pair<bool, double> claim_to_lead(const Change* change) {
  constexpr double kRateHandicap = 0.7;
  const double size =
      change->ratio > 0.0 ? std::max(*change->ratio, 1 / *change->ratio) - 1 : 1e300;
  return {is_open_regression(*change),
          change->after > change->before ? size : kRateHandicap * size};
}

std::string series_are(std::size_t count) {
  return fmt::format("{} series {}", count, count == 1 ? "is" : "are");
}

class HistoryFindings {
 public:
  HistoryFindings(const Run& run, const std::vector<Slowdown>& slowdowns)
      : run_(run),
        slowdowns_(slowdowns),
        check_(run.history.value_or(HistoryCheck())),
        newest_(newest_point(run.series)),
        open_(static_cast<std::size_t>(std::ranges::count_if(
            slowdowns, [](const Slowdown& it) { return is_open_regression(*it[0]); }))) {}

  std::vector<Paragraph> all() {
    add_headline();
    if (open_ > 0) add_count();
    if (!slowdowns_.empty()) add_next_steps(*slowdowns_[0][0]);
    add_age();
    add_silent();
    add_ahead();
    add_noise();
    if (const std::size_t unjudged = count_with(SeriesStatus::kNotJudged)) {
      findings_.push_back(
          {fmt::format("Plotted but never judged: {} series.", unjudged), Tone::kMuted});
    }
    return std::move(findings_);
  }

 private:
  std::size_t count_with(SeriesStatus status) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        run_.series, [&](const TrackedSeries& it) { return it.status == status && !it.stopped; }));
  }

  // All that a reader of one line must know: the verdict, and what it does not cover.
  void add_headline() {
    const auto judged = std::ranges::count_if(run_.series, has_verdict);
    const auto stopped = std::ranges::count(run_.series, true, &TrackedSeries::stopped);
    const std::size_t young = count_with(SeriesStatus::kTooShort);
    const std::size_t suspects = slowdowns_.size() - open_;
    std::vector<std::string> sentences;
    if (!slowdowns_.empty()) sentences.push_back(headline_of(*slowdowns_[0][0]));
    if (open_ == 0 && suspects > 0) sentences.emplace_back("It is too young to confirm.");
    if (open_ > 0 && suspects > 0) {
      const Change& change = *slowdowns_[open_][0];
      sentences.push_back(
          fmt::format("Suspect too: {} in {}{}.", size_text(change), change.series,
                      suspects > 1 ? fmt::format(", and {} more", suspects - 1) : ""));
    }
    if (open_ == 0 && run_.series.empty()) sentences.emplace_back("No open regression.");
    if (open_ == 0 && judged > 0) {
      sentences.push_back(fmt::format("No open regression in {} series{}.", judged, as_of()));
    }
    if (stopped > 0) sentences.push_back(fmt::format("{} series stopped reporting.", stopped));
    if (young > 0) {
      sentences.push_back(judged > 0 ? series_are(young) + " too short to judge."
                                     : fmt::format("Too few points yet: {} too short to judge.",
                                                   series_are(young)));
    }
    const auto gain = std::ranges::find_if(run_.changes, [](const Change& it) {
      return it.state == ChangeState::kSuspect && it.outcome == Outcome::kImproved;
    });
    if (gain != run_.changes.end()) {
      sentences.push_back(
          fmt::format("Suspect improvement of {} in {}.", size_text(*gain), gain->series));
    }
    if (sentences.empty()) sentences.emplace_back("No series can be judged.");
    const bool clear =
        suspects == 0 && run_.unfinished.empty() && (judged > 0 || run_.series.empty());
    findings_.push_back({join(sentences, " "), open_ > 0 ? Tone::kBad
                                               : clear   ? Tone::kGood
                                                         : Tone::kWarning});
  }

  std::string as_of() const { return newest_ ? ", as of " + day_of_date(*newest_) : ""; }

  void add_count() {
    std::set<std::string> names;
    for (const Change& it : run_.changes) {
      if (is_open_regression(it)) names.insert(with_machine(it.series, it.machine));
    }
    const std::size_t series = names.size();
    const auto fresh =
        std::count_if(slowdowns_.begin(), slowdowns_.begin() + static_cast<std::ptrdiff_t>(open_),
                      is_new_tonight);
    findings_.push_back(
        {fmt::format("{}{}{}; {} new tonight.", count_of(open_, "open regression"),
                     series > open_ ? fmt::format(", seen in {} series", series) : "", as_of(),
                     fresh > 0 ? std::to_string(fresh) : "none"),
         Tone::kBad});
  }

  void add_next_steps(const Change& change) {
    if (const std::string command = bisect_command(check_, change); !command.empty()) {
      findings_.push_back({"To find the commit: " + command});
    }
    findings_.push_back({"To accept it: " + accept_command(check_, change)});
    if (const std::string address = commits_address(check_, change); !address.empty()) {
      findings_.push_back({"Its commits: " + address});
    }
  }

  void add_age() {
    if (!newest_ || !run_.history) return;
    const bool old = seconds_since(*newest_, check_.at) >= 3 * kSecondsPerDay;
    findings_.push_back({fmt::format("The newest point is {}.", age_text(*newest_, check_.at)),
                         old ? Tone::kWarning : Tone::kPlain});
  }

  void add_silent() {
    std::vector<std::string> names;
    for (const TrackedSeries& series : run_.series) {
      if (series.stopped) names.push_back(series.name);
    }
    // Without changes, they are the table under the headline.
    if (names.empty() || run_.changes.empty()) return;
    findings_.push_back({"No longer reporting: " + listed_briefly(names) + ".", Tone::kWarning});
  }

  void add_ahead() {
    std::vector<std::string> points;
    for (const TrackedSeries& series : run_.series) {
      for (const Moment date : series.ahead)
        points.push_back(series.name + " on " + day_of_date(date));
    }
    if (points.empty()) return;
    findings_.push_back(
        {fmt::format("Dated ahead, and so not judged: {}. `perfrig track remove` drops a point.",
                     listed_briefly(points)),
         Tone::kWarning});
  }

  void add_noise() {
    std::map<ChangeKind, std::vector<std::string>> names;
    for (const Change& change : std::views::reverse(run_.changes)) {
      if (moves_level(change) || change.state != ChangeState::kOpen) continue;
      names[change.kind].push_back(change.series + " since " + day_of_date(change.date));
    }
    for (const auto& [kind, series] : names) {
      findings_.push_back(
          {fmt::format("{}, which hides small steps: {}.",
                       kind == ChangeKind::kNoise ? "More noise" : "Alternating between two levels",
                       listed_briefly(series)),
           Tone::kWarning});
    }
  }

  const Run& run_;
  const std::vector<Slowdown>& slowdowns_;
  HistoryCheck check_;
  std::optional<Moment> newest_;
  // The slow-downs that have an open regression.
  std::size_t open_;
  std::vector<Paragraph> findings_;
};

}  // namespace

std::vector<Slowdown> slowdowns_of(const Run& run) {
  std::vector<Slowdown> slowdowns;
  std::map<std::string, std::size_t> places;
  for (const Change& change : std::views::reverse(run.changes)) {
    if (!awaits_acceptance(change)) continue;
    const std::size_t place = places.emplace(change.alert, slowdowns.size()).first->second;
    if (place == slowdowns.size()) slowdowns.emplace_back();
    slowdowns[place].push_back(&change);
  }
  for (Slowdown& slowdown : slowdowns) {
    std::ranges::stable_sort(slowdown, std::greater(), claim_to_lead);
  }
  std::ranges::stable_sort(slowdowns, std::greater(), [](const Slowdown& it) {
    return std::pair(is_open_regression(*it[0]), is_new_tonight(it));
  });
  return slowdowns;
}

bool is_new_tonight(const Slowdown& slowdown) {
  return std::ranges::all_of(
      slowdown, [&](const Change* it) { return it->is_new || it->state != slowdown[0]->state; });
}

std::vector<Paragraph> history_findings(const Run& run, const std::vector<Slowdown>& slowdowns) {
  return HistoryFindings(run, slowdowns).all();
}

}  // namespace perfrig::harness
