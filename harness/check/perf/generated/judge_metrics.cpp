// Each metric's value in each place.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/check/perf/generated/judges.h"
#include "harness/check/perf/generated/row_names.h"
#include "harness/check/perf/generated/sums.h"

namespace perfrig::harness::generated {
namespace {

// What one instance of a metric may show in one place.
using Values = std::vector<double>;

class MetricJudge {
 public:
  MetricJudge(const Case& made, const TracedCounters& counters, const KnownMetric& metric,
              Page page)
      : made_(made), counters_(counters), metric_(metric), page_(page) {}

  void judge(const Printed& printed, Findings& findings) const {
    const auto duration = std::ranges::find_if(printed.rows, [&](const PrintedRow& row) {
      return row.page == page_ && has_word(row.event, "duration_time") && row.count.value > 0;
    });
    const bool has_time = duration != printed.rows.end();
    if (metric_.is_timed &&
        !findings.hold(has_time, Question::kMetrics, "a metric's duration_time is missing",
                       metric_.name + page_text(made_, page_), [] { return "no row gives it"; })) {
      return;
    }
    for (const auto& entry : instances(has_time ? duration->count.value / 1e9 : 0)) {
      const std::string& place = entry.first;
      std::vector<PrintedNumber> seen;
      for (const PrintedFigure& figure : printed.figures) {
        if (figure.page == page_ && figure.place == place && figure.value &&
            has_word(figure.title, metric_.name)) {
          seen.push_back(*figure.value);
          judge_threshold(figure, findings);
        }
      }
      for (const Values& rights : entry.second) judge_instance(place, rights, seen, findings);
    }
  }

 private:
  void judge_threshold(const PrintedFigure& figure, Findings& findings) const {
    if (!metric_.most_good || !made_.has(Feature::kJson) || !made_.build.is_newest()) return;
    const char* right = figure.value->value > *metric_.most_good ? "bad" : "good";
    findings.hold(figure.threshold == right, Question::kMetrics, "a threshold is misjudged",
                  metric_.name, [&] {
                    return fmt::format("{} of {}: expected '{}', got '{}'", metric_.name,
                                       figure.value->text, right, figure.threshold);
                  });
  }

  void judge_instance(const std::string& place, const Values& rights,
                      const std::vector<PrintedNumber>& seen, Findings& findings) const {
    // A summary scales each copy's whole count, and not its intervals'.
    const double slack = page_ == kLastPage && made_.has(Feature::kSummary) ? kCopiesDiffer : 1e-5;
    const auto is_right = [&](const PrintedNumber& number) {
      return std::ranges::any_of(
          rights, [&](double right) { return number.is(right, slack * std::abs(right)); });
    };
    const std::string symptom =
        fmt::format("a metric is {}{}", seen.empty() ? "missing" : "wrong",
                    made_.features.is_metric_only() ? " under --metric-only" : "");
    const std::string about = metric_.name + page_text(made_, page_);
    findings.hold(std::ranges::any_of(seen, is_right), Question::kMetrics, symptom, about, [&] {
      return fmt::format("{}{}: expected {:.4f}, got {}", about,
                         place.empty() ? "" : " on " + place, rights.front(),
                         seen.empty() ? "no value" : seen.front().text);
    });
  }

  const WantedEvent& in_case(const WantedEvent& operand) const {
    return *std::ranges::find_if(made_.events, [&](const WantedEvent& event) {
      return event.spelt(event.modifiers) == operand.spelt(operand.modifiers);
    });
  }

  // A metric of core events is computed for each kind of core, and perf computes one of boxes under
  // -A for each box. Nothing stands for all the parts together.
  std::vector<std::optional<std::size_t>> ways() const {
    const WantedEvent& first = metric_.operands.front();
    const bool by_box = made_.has(Feature::kPerCpu) && !made_.build.self;
    if (first.parts.size() == 1 || (first.is_uncore() && !by_box)) return {std::nullopt};
    std::vector<std::optional<std::size_t>> parts(first.parts.size());
    for (std::size_t at = 0; at < parts.size(); ++at) parts[at] = at;
    return parts;
  }

  // By place, where each operand ran on all its counters.
  std::map<std::string, Values> counts(std::optional<std::size_t> way, std::size_t run) const {
    std::map<std::string, Values> counts;
    for (const WantedEvent& operand : metric_.operands) {
      const WantedEvent& event = in_case(operand);
      std::vector<const Part*> parts;
      parts.reserve(event.parts.size());
      for (const Part& part : event.parts) parts.push_back(&part);
      if (way && parts.size() > 1) parts = {parts.at(*way)};
      for (const auto& [place, sum] : sums_of(made_, counters_, event, parts, page_, run)) {
        if (sum.ran() && sum.idle == 0) counts[place].push_back(static_cast<double>(sum.value));
      }
    }
    std::erase_if(counts,
                  [&](const auto& entry) { return entry.second.size() < metric_.operands.size(); });
    return counts;
  }

  // Under -r the counts may be the last run's: that is a finding about them, and not about this.
  std::map<std::string, std::vector<Values>> instances(double seconds) const {
    const std::size_t runs = made_.has(Feature::kRepeat) ? kRounds : 1;
    std::map<std::string, std::vector<Values>> found;
    for (const std::optional<std::size_t> way : ways()) {
      std::vector<std::map<std::string, Values>> by_run(runs);
      for (std::size_t run = 0; run < runs; ++run) by_run[run] = counts(way, run);
      for (const auto& [place, last] : by_run.back()) {
        Values means(last.size());
        for (auto& run : by_run) {
          for (std::size_t at = 0; at < run[place].size(); ++at) {
            means[at] += run[place][at] / static_cast<double>(runs);
          }
        }
        Values latest = last;
        means.push_back(seconds);
        latest.push_back(seconds);
        found[place].push_back({metric_.value(means), metric_.value(latest)});
      }
    }
    return found;
  }

  const Case& made_;
  const TracedCounters& counters_;
  const KnownMetric& metric_;
  Page page_;
};

}  // namespace

void judge_metrics(const Case& made, const TracedCounters& counters, const Printed& printed,
                   Findings& findings) {
  for (const KnownMetric& metric : made.metrics) {
    for (const Page page : pages_of(made)) {
      MetricJudge(made, counters, metric, page).judge(printed, findings);
    }
  }
}

}  // namespace perfrig::harness::generated
