// What `track check` found: open regressions first, then the other changes, then every series.
#include "harness/track/report/history_section.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include "harness/report/text_format.h"
#include "harness/results/run_file.h"
#include "harness/track/report/history_text.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// What a first look shows. The rest is folded on the page, and in the run file and the CSV.
constexpr std::size_t kMostAlertsShown = 20;
constexpr std::size_t kMostRowsShown = 15;
constexpr std::size_t kMostStoppedShown = 50;
constexpr std::size_t kMostRowsFolded = 2000;
constexpr std::size_t kPlotsPerAlert = 2;
constexpr std::size_t kPlotsPerFold = 25;

using ChangeList = std::vector<const Change*>;

class HistoryReport {
 public:
  HistoryReport(const Run& run, Document& document) : run_(run), document_(document) {
    for (const TrackedSeries& series : run.series) {
      views_[{series.name, series.machine}].series = &series;
      several_machines_ = several_machines_ || series.machine != run.series.front().machine;
    }
    // Newest first.
    for (const auto& change : std::views::reverse(run.changes)) {
      views_[{change.series, change.machine}].changes.push_back(&change);
      (is_open_regression(change) ? open_ : others_).push_back(&change);
    }
    std::map<std::string, std::size_t> places;
    for (const Change* change : open_) {
      const std::size_t place = places.emplace(change->alert, alerts_.size()).first->second;
      if (place == alerts_.size()) alerts_.emplace_back();
      alerts_[place].push_back(change);
    }
    open_.clear();
    for (ChangeList& alert : alerts_) {
      std::ranges::stable_sort(alert, std::greater(), change_weight);
      open_.insert(open_.end(), alert.begin(), alert.end());
    }
  }

  void add_all() {
    add_findings();
    if (document_.summary.rows.empty()) document_.summary = summary();
    add_alerts();
    add_stopped();
    if (!others_.empty()) add_section("Other changes", others_, false);
    if (others_.size() > kMostRowsShown) add_section("Every other change", others_, true);
    add_plots();
    for (const auto& [id, view] : views_) add_case(label(id.first, id.second), view);
    if (document_.data.columns.empty()) document_.data = changes_as_data(run_.changes);
  }

 private:
  struct SeriesView {
    // Null in a run file that has changes alone.
    const TrackedSeries* series = nullptr;
    ChangeList changes;
  };

  static double change_weight(const Change* change) {
    return change->ratio > 0.0 ? std::max(*change->ratio, 1 / *change->ratio) : 1e300;
  }

  std::string label(const std::string& name, const std::string& machine) const {
    return several_machines_ && !machine.empty() ? name + " [" + machine + "]" : name;
  }

  std::size_t count_series(SeriesStatus status) const {
    return static_cast<std::size_t>(
        std::ranges::count(run_.series, status, &TrackedSeries::status));
  }

  void add_findings() {
    std::optional<Moment> newest;
    for (const TrackedSeries& series : run_.series) newest = std::max(newest, series.last_date);
    const std::string as_of = newest ? ", as of " + day_of_date(*newest) : "";
    const auto judged = std::ranges::count_if(run_.series, has_verdict);
    std::vector<Paragraph>& findings = document_.findings;
    if (!open_.empty()) {
      findings.push_back({headline_of(*open_[0]), Tone::kBad});
      findings.push_back(
          {fmt::format("{} in {}{}. To accept this one: perfrig track accept {} --reason TEXT",
                       count_of(open_.size(), "open regression"), count_of(alerts_.size(), "alert"),
                       as_of, open_[0]->alert),
           Tone::kBad});
    } else if (run_.series.empty()) {
      findings.push_back({"No open regression.", Tone::kGood});
    } else if (judged > 0) {
      findings.push_back(
          {fmt::format("No open regression in {} series{}.", judged, as_of), Tone::kGood});
    }
    if (const auto stopped = std::ranges::count(run_.series, true, &TrackedSeries::stopped)) {
      findings.push_back({fmt::format("{} series stopped reporting.", stopped), Tone::kWarning});
    }
    if (const std::size_t young = count_series(SeriesStatus::kTooShort)) {
      findings.push_back(
          {fmt::format("Too few points to judge {} series yet.", young), Tone::kWarning});
    }
    if (const std::size_t unjudged = count_series(SeriesStatus::kNotJudged)) {
      findings.push_back(
          {fmt::format("Plotted but never judged: {} series.", unjudged), Tone::kMuted});
    }
  }

  Table summary() const {
    Table table{
        .columns = {{"Series"}, {"Change", true}, {"Date"}, {open_.empty() ? "State" : "Alert"}}};
    for (const Change* change : open_.empty() ? others_ : open_) {
      if (table.rows.size() == kMostRowsFolded) break;
      table.rows.push_back({{label(change->series, change->machine)},
                            {size_text(*change), tone_of(*change)},
                            {day_of_date(change->date)},
                            {open_.empty() ? state_text(*change) : change->alert}});
    }
    drop_empty_columns(table);
    return table;
  }

  static void add_rest(Section& section, std::size_t all, std::size_t shown) {
    if (all <= shown) return;
    section.blocks.emplace_back(
        Paragraph{fmt::format("And {} more; --json lists them all.", all - shown), Tone::kMuted});
  }

  void add_changes(Section& section, const ChangeList& changes, std::size_t most) const {
    const bool open = is_open_regression(*changes[0]);
    Table table{.columns = {{"Series"},
                            {"Date", true},
                            {"Change", true},
                            {.title = "Level", .if_empty = "not recorded"},
                            {.title = "Commits", .if_empty = "not recorded"},
                            {.title = open ? "Evidence" : "State", .if_empty = "not recorded"}}};
    for (const Change* change : std::span(changes).first(std::min(changes.size(), most))) {
      table.rows.push_back({{label(change->series, change->machine)},
                            {day_of_date(change->date)},
                            {size_text(*change), tone_of(*change)},
                            {levels_text(*change)},
                            {commits_text(*change)},
                            {open ? evidence_text(*change) : state_text(*change)}});
    }
    drop_empty_columns(table);
    section.blocks.emplace_back(std::move(table));
    add_rest(section, changes.size(), most);
  }

  void add_section(const char* title, const ChangeList& changes, bool folded) {
    document_.sections.push_back({.title = title, .detail = folded});
    add_changes(document_.sections.back(), changes, folded ? kMostRowsFolded : kMostRowsShown);
  }

  void add_plot(Section& section, const SeriesView& view, bool large) const {
    if (view.series == nullptr) return;
    section.blocks.emplace_back(
        Figure{label(view.series->name, view.series->machine) + series_remark(*view.series),
               plot_series(*view.series, view.changes, large)});
  }

  void add_alerts() {
    if (alerts_.empty()) return;
    Section section{.title = "Open regressions"};
    bool cut = alerts_.size() > kMostAlertsShown;
    for (std::size_t i = 0; i < std::min(alerts_.size(), kMostAlertsShown); ++i) {
      const ChangeList& alert = alerts_[i];
      section.blocks.emplace_back(
          Heading{fmt::format("Alert {}: {} on {}", alert[0]->alert,
                              count_of(alert.size(), "regression"), usual_day(alert))});
      add_changes(section, alert, kMostRowsShown);
      cut = cut || alert.size() > kMostRowsShown;
      for (std::size_t j = 0; j < std::min(alert.size(), kPlotsPerAlert); ++j) {
        add_plot(section, views_.at({alert[j]->series, alert[j]->machine}), true);
      }
    }
    add_rest(section, alerts_.size(), kMostAlertsShown);
    document_.sections.push_back(std::move(section));
    if (cut) add_section("Every open regression", open_, true);
  }

  static std::string usual_day(const ChangeList& alert) {
    std::map<std::string, std::size_t> days;
    for (const Change* change : alert) ++days[day_of_date(change->date)];
    return std::ranges::max_element(days, {}, [](const auto& it) { return it.second; })->first;
  }

  void add_stopped() {
    std::vector<const TrackedSeries*> stopped;
    for (const TrackedSeries& series : run_.series) {
      if (series.stopped) stopped.push_back(&series);
    }
    if (stopped.empty()) return;
    std::ranges::stable_sort(stopped, std::greater(), &TrackedSeries::last_date);
    Table table{.columns = {{"Series"}, {.title = "Last point", .if_empty = "not recorded"}}};
    for (const TrackedSeries* series :
         std::span(stopped).first(std::min(stopped.size(), kMostStoppedShown))) {
      table.rows.push_back(
          {{label(series->name, series->machine)},
           {series->last_date ? day_of_date(*series->last_date) : "", Tone::kWarning}});
    }
    if (document_.summary.rows.empty()) document_.summary = table;
    Section section{"Stopped reporting", {std::move(table)}};
    add_rest(section, stopped.size(), kMostStoppedShown);
    document_.sections.push_back(std::move(section));
  }

  // A browser lays out only the folds that are open, and its search opens the one with a match.
  void add_plots() {
    const std::vector<TrackedSeries>& all = run_.series;
    for (std::size_t first = 0; first < all.size(); first += kPlotsPerFold) {
      const std::size_t end = std::min(first + kPlotsPerFold, all.size());
      const bool alone = all.size() <= kPlotsPerFold;
      Section section{.title = alone ? "Every series"
                                     : fmt::format("{} … {}", all[first].name, all[end - 1].name),
                      .detail = true};
      for (std::size_t i = first; i < end; ++i) {
        add_plot(section, views_.at({all[i].name, all[i].machine}),
                 all.size() <= 4 * kPlotsPerFold);
      }
      document_.sections.push_back(std::move(section));
    }
  }

  void add_case(const std::string& name, const SeriesView& view) {
    TestCase test{.suite = "track", .name = name};
    std::vector<std::string> lines;
    for (const Change* change : view.changes) {
      if (is_open_regression(*change)) test.result = Result::kFail;
      if (change->state != ChangeState::kGone && lines.size() < kMostRowsShown)
        lines.push_back(sentence_of(*change));
    }
    const TrackedSeries* series = view.series;
    if (series != nullptr && !has_verdict(*series)) {
      if (test.result == Result::kPass) test.result = Result::kSkip;
      lines.push_back(series_state(*series));
    }
    test.message = join(lines, "\n");
    document_.cases.push_back(std::move(test));
  }

  static std::string series_remark(const TrackedSeries& series) {
    std::string remark = series.better == Better::kHigher ? " · higher is better" : "";
    const std::string state = series_state(series);
    return state.empty() ? remark : remark + " · " + state;
  }

  const Run& run_;
  Document& document_;
  std::map<std::pair<std::string, std::string>, SeriesView> views_;
  bool several_machines_ = false;
  // The newest alert first, and in each its largest change.
  ChangeList open_;
  ChangeList others_;
  std::vector<ChangeList> alerts_;
};

}  // namespace

void describe_history(const Run& run, Document& document) {
  if (!run.series.empty() || !run.changes.empty()) HistoryReport(run, document).add_all();
}

}  // namespace perfrig::harness
