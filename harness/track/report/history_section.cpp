// What `track check` found: open regressions first, then the other changes, then every series.
#include "harness/track/report/history_section.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <span>

#include "harness/report/text_format.h"
#include "harness/results/run_file.h"
#include "harness/track/report/history_findings.h"
#include "harness/track/report/history_links.h"
#include "harness/track/report/history_text.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// What a first look shows. The rest is folded on the page, and in the run file and the CSV.
constexpr std::size_t kMostAlertsShown = 20;
constexpr std::size_t kMostRowsShown = 15;
constexpr std::size_t kMostStoppedShown = 50;
constexpr std::size_t kMostRowsFolded = 2000;
constexpr std::size_t kPlotsPerFold = 25;

using ChangeList = std::vector<const Change*>;

class HistoryReport {
 public:
  HistoryReport(const Run& run, Document& document)
      : run_(run),
        document_(document),
        check_(run.history.value_or(HistoryCheck())),
        slowdowns_(slowdowns_of(run)) {
    for (const TrackedSeries& series : run.series) {
      views_[{series.name, series.machine}].series = &series;
      several_machines_ = several_machines_ || series.machine != run.series.front().machine;
    }
    // Newest first.
    for (const auto& change : std::views::reverse(run.changes)) {
      views_[{change.series, change.machine}].changes.push_back(&change);
      if (!awaits_acceptance(change)) others_.push_back(&change);
    }
  }

  void add_all() {
    std::ranges::move(history_findings(run_, slowdowns_), std::back_inserter(document_.findings));
    if (document_.summary.rows.empty()) document_.summary = summary();
    const auto suspect = std::ranges::find_if(
        slowdowns_, [](const Slowdown& it) { return !is_open_regression(*it[0]); });
    add_slowdowns("Open regressions", "Every open regression", {slowdowns_.begin(), suspect});
    add_slowdowns("Suspect changes", "Every suspect change", {suspect, slowdowns_.end()});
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

  std::string label(const std::string& name, const std::string& machine) const {
    return several_machines_ ? with_machine(name, machine) : name;
  }

  // A row for each slow-down, or else for each other change.
  Table summary() const {
    Table table{.columns = {{"Series"},
                            {"Change", true},
                            {"Date"},
                            {.title = "Also in", .if_empty = "no other"},
                            {"Alert"},
                            {.title = "State", .if_empty = "open"}}};
    const auto add_row = [&](const Change& change, std::size_t others, const std::string& alert,
                             const std::string& state) {
      if (table.rows.size() == kMostRowsFolded) return;
      table.rows.push_back({{label(change.series, change.machine)},
                            {size_text(change), tone_of(change)},
                            {day_of_date(change.date)},
                            {others > 0 ? fmt::format("{} series", others) : ""},
                            {alert},
                            {state}});
    };
    for (const Slowdown& it : slowdowns_) {
      const bool open = is_open_regression(*it[0]);
      add_row(*it[0], it.size() - 1, it[0]->alert,
              !open                ? "suspect"
              : is_new_tonight(it) ? "new"
                                   : "");
    }
    for (const Change* change : slowdowns_.empty() ? others_ : ChangeList()) {
      add_row(*change, 0, "", state_text(*change));
    }
    drop_empty_columns(table);
    return table;
  }

  static void add_rest(Section& section, std::size_t all, std::size_t shown) {
    if (all <= shown) return;
    section.blocks.emplace_back(
        Paragraph{fmt::format("And {} more; --json lists them all.", all - shown), Tone::kMuted});
  }

  void add_changes(Section& section, const ChangeList& changes, std::size_t most,
                   bool with_commits = true) const {
    const bool open = awaits_acceptance(*changes[0]);
    Table table{.columns = {{"Series"},
                            {"Date", true},
                            {"Change", true},
                            {.title = "Level", .if_empty = "not recorded"},
                            {.title = "Commits", .if_empty = "not recorded"},
                            {.title = open ? "Evidence" : "State", .if_empty = "not recorded"}}};
    for (const Change* change : std::span(changes).first(std::min(changes.size(), most))) {
      table.rows.push_back(
          {{label(change->series, change->machine)},
           {day_of_date(change->date)},
           {size_text(*change), tone_of(*change)},
           {levels_text(*change)},
           {with_commits ? commits_text(*change) : ""},
           {!open                                    ? state_text(*change)
            : change->state == ChangeState::kSuspect ? "suspect; " + evidence_text(*change)
                                                     : evidence_text(*change)}});
    }
    drop_empty_columns(table);
    section.blocks.emplace_back(std::move(table));
    add_rest(section, changes.size(), most);
  }

  void add_section(const char* title, const ChangeList& changes, bool folded) {
    document_.sections.push_back({.title = title, .detail = folded});
    add_changes(document_.sections.back(), changes, folded ? kMostRowsFolded : kMostRowsShown);
  }

  void add_plot(Section& section, const SeriesView& view, bool large,
                const std::string& target = "") const {
    if (view.series == nullptr) return;
    section.blocks.emplace_back(
        Figure{label(view.series->name, view.series->machine) + series_remark(*view.series),
               target + plot_series(*view.series, view.changes, large)});
  }

  std::string plot_id(const TrackedSeries& series) const {
    return fmt::format("series-{}", &series - run_.series.data());
  }

  void add_links(Section& section, const Slowdown& slowdown) const {
    std::vector<Link> links;
    if (const std::string address = commits_address(check_, *slowdown[0]); !address.empty()) {
      links.push_back({"The commits", address});
    }
    for (const Change* change : slowdown | std::views::take(kMostRowsShown)) {
      const TrackedSeries* series = views_.at({change->series, change->machine}).series;
      if (series == nullptr || change == slowdown[0]) continue;
      links.push_back({label(series->name, series->machine), "#" + plot_id(*series)});
    }
    if (!links.empty()) section.blocks.emplace_back(links_figure(links));
  }

  void add_slowdown(Section& section, const Slowdown& slowdown) const {
    const Change& lead = *slowdown[0];
    const std::string commits = commits_text(lead);
    section.blocks.emplace_back(Heading{
        fmt::format("{} in {}, {} (alert {}{})", size_text(lead), label(lead.series, lead.machine),
                    commits.empty() ? "on " + day_of_date(lead.date) : "at " + commits, lead.alert,
                    is_new_tonight(slowdown) ? ", new tonight" : "")});
    add_plot(section, views_.at({lead.series, lead.machine}), true);
    const auto has_other_range = [&](const Change* it) { return commits_text(*it) != commits; };
    add_changes(section, slowdown, kMostRowsShown, std::ranges::any_of(slowdown, has_other_range));
    add_links(section, slowdown);
    const std::string address = commits_address(check_, lead);
    std::vector<std::string> lines = {address.empty() ? "" : "# " + address,
                                      bisect_command(check_, lead), accept_command(check_, lead)};
    std::erase(lines, "");
    section.blocks.emplace_back(Preformatted{join(lines, "\n")});
  }

  void add_slowdowns(const char* title, const char* title_of_all, std::span<const Slowdown> all) {
    if (all.empty()) return;
    Section section{.title = title};
    for (const Slowdown& slowdown : all.first(std::min(all.size(), kMostAlertsShown))) {
      add_slowdown(section, slowdown);
    }
    add_rest(section, all.size(), kMostAlertsShown);
    document_.sections.push_back(std::move(section));
    const auto is_cut = [](const Slowdown& it) { return it.size() > kMostRowsShown; };
    if (all.size() <= kMostAlertsShown && std::ranges::none_of(all, is_cut)) return;
    ChangeList changes;
    for (const Slowdown& it : all) append(changes, it);
    add_section(title_of_all, changes, true);
  }

  void add_stopped() {
    std::vector<const TrackedSeries*> stopped;
    for (const TrackedSeries& series : run_.series) {
      if (series.stopped) stopped.push_back(&series);
    }
    if (stopped.empty()) return;
    std::ranges::stable_sort(stopped, std::greater(), &TrackedSeries::last_date);
    Table table{.columns = {{"Series"},
                            {.title = "Last point", .if_empty = "not recorded"},
                            {.title = "Last gap or error", .if_empty = "none"}}};
    for (const TrackedSeries* series :
         std::span(stopped).first(std::min(stopped.size(), kMostStoppedShown))) {
      table.rows.push_back(
          {{label(series->name, series->machine)},
           {series->last_date ? day_of_date(*series->last_date) : "", Tone::kWarning},
           {series->last_gap ? day_of_date(*series->last_gap) : ""}});
    }
    drop_empty_columns(table);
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
        add_plot(section, views_.at({all[i].name, all[i].machine}), all.size() <= 4 * kPlotsPerFold,
                 link_target(plot_id(all[i])));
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
  HistoryCheck check_;
  std::vector<Slowdown> slowdowns_;
  std::map<std::pair<std::string, std::string>, SeriesView> views_;
  bool several_machines_ = false;
  ChangeList others_;
};

}  // namespace

void describe_history(const Run& run, Document& document) {
  if (!run.series.empty() || !run.changes.empty()) HistoryReport(run, document).add_all();
}

}  // namespace perfrig::harness
