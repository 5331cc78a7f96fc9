// Each row's label, name, count, size, running time and standard error.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/check/perf/generated/judges.h"
#include "harness/check/perf/generated/row_names.h"
#include "harness/check/perf/generated/sums.h"
#include "harness/system/unicode.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

using enum Feature;
using RowState = PrintedRow::State;

constexpr std::string_view kLastRun = "the last run stands for the mean";
constexpr std::string_view kWholePercent = "the percentage loses its decimals";

struct OwnedRow {
  const PrintedRow* row;
  RowOwner owner;
};

// The rows of an event that have the same name: of one of its parts, or of all together.
struct Line {
  const WantedEvent* event;
  std::vector<const Part*> parts;
  std::vector<const PrintedRow*> rows;
};

Question question_of(Feature aggregation) {
  const std::map<Feature, Question> questions{
      {kGlobal, Question::kTotals},   {kPerCpu, Question::kPerCpu},
      {kPerCore, Question::kPerCore}, {kPerCluster, Question::kPerCluster},
      {kPerDie, Question::kPerDie},   {kPerSocket, Question::kPerSocket},
      {kPerNode, Question::kPerNode}, {kPerThread, Question::kPerThread}};
  return questions.contains(aggregation) ? questions.at(aggregation) : Question::kPerCache;
}

std::vector<int> numbers_in(std::string_view label) {
  std::vector<int> numbers;
  for (const std::string_view piece : split(label, '-')) {
    const std::size_t digit = std::min(piece.find_first_of("0123456789"), piece.size());
    numbers.push_back(parse_number<int>(piece.substr(digit)).value_or(0));
  }
  return numbers;
}

long double mean_of(const std::vector<Sum>& runs) {
  long double total = 0;
  for (const Sum& run : runs) total += run.value;
  return total / static_cast<long double>(runs.size());
}

// The standard error of the mean, in percent of it.
long double noise_of(const std::vector<Sum>& runs) {
  const long double mean = mean_of(runs);
  long double squares = 0;
  for (const Sum& run : runs) squares += (run.value - mean) * (run.value - mean);
  const auto count = static_cast<long double>(runs.size());
  return mean == 0 ? 0 : 100 * std::sqrt(squares / (count - 1) / count) / mean;
}

class RowJudge {
 public:
  RowJudge(const Case& made, const TracedCounters& counters, Findings& findings)
      : made_(made),
        counters_(counters),
        findings_(findings),
        usual_(question_of(made.features[Dimension::kAggregation])) {}

  void judge(const Printed& printed) {
    find_owners(printed);
    judge_event_order();
    for (const WantedEvent& event : made_.events) {
      for (const Line& line : lines_of(event)) {
        line_ = &line;
        for (const Page page : pages_of(made_)) judge_page(page);
      }
    }
  }

 private:
  void find_owners(const Printed& printed) {
    const std::vector<Page> pages = pages_of(made_);
    std::map<std::tuple<Page, std::string, const Part*, const WantedEvent*>, std::size_t> earlier;
    for (const PrintedRow& row : printed.rows) {
      if (has_word(row.event, "duration_time")) continue;
      const std::vector<RowOwner> owners = owners_of(made_, row.event);
      if (owners.empty() && made_.features.has_metrics()) continue;
      const auto shown = [&] { return "a row of '" + printable_line(row.event) + "'"; };
      if (!findings_.hold(!owners.empty(), Question::kNames, "a row is of no event", "", shown) ||
          !findings_.hold(std::ranges::count(pages, row.page) > 0, Question::kOrder,
                          "a row is in no interval", "", shown)) {
        continue;
      }
      const std::size_t twin = earlier[{row.page, row.place, owners[0].part, owners[0].event}]++;
      const RowOwner& owner = owners[std::min(twin, owners.size() - 1)];
      rows_.push_back({&row, owner});
      if (!owner.event->implied) judge_name(row, owner);
    }
  }

  void judge_name(const PrintedRow& row, const RowOwner& owner) {
    const WantedEvent& event = *owner.event;
    const bool of_several = owner.part != nullptr && event.parts.size() > 1;
    findings_.hold(is_right_name(made_, owner, row.event), Question::kNames,
                   of_several ? "the name of one PMU's row is wrong" : "a name is wrong",
                   event.keys.front(), [&] {
                     return fmt::format("{} is shown as '{}'", event.spelt(event.modifiers),
                                        printable_line(row.event));
                   });
    findings_.hold(row.unit == event.unit, Question::kNames, "a unit is wrong", event.keys.front(),
                   [&] {
                     return fmt::format("{}: expected '{}', got '{}'", event.text, event.unit,
                                        printable_line(row.unit));
                   });
  }

  // perf may regroup events for topdown and for metrics, and a group's by PMU.
  void judge_event_order() {
    if (made_.features.has_topdown() || made_.features.has_metrics()) return;
    std::map<std::pair<Page, std::string>, const WantedEvent*> latest;
    for (const OwnedRow& owned : rows_) {
      const WantedEvent* event = owned.owner.event;
      const WantedEvent*& before = latest[{owned.row->page, owned.row->place}];
      const bool right =
          before == nullptr || before <= event || (before->in_braces && event->in_braces);
      findings_.hold(right, Question::kOrder, "events are out of order", "",
                     [&] { return event->text + " comes after " + before->text; });
      before = event;
    }
  }

  // Up to 6.1 and in the reference, -A leaves the boxes of one name merged.
  bool is_split(const WantedEvent& event) const {
    if (event.parts.size() == 1) return false;
    const bool is_seen_split = std::ranges::any_of(rows_, [&](const OwnedRow& owned) {
      return owned.owner.event == &event && owned.owner.part != nullptr;
    });
    if (event.implied) return is_seen_split;
    if (!event.is_uncore()) return !made_.has(kHybridMerge);
    return made_.has(kPerCpu) && (made_.build.is_newest() || is_seen_split);
  }

  std::vector<Line> lines_of(const WantedEvent& event) {
    const bool split = is_split(event);
    std::vector<Line> lines;
    for (const Part& part : event.parts) {
      if (split || lines.empty()) lines.push_back({&event});
      lines.back().parts.push_back(&part);
    }
    for (const OwnedRow& owned : rows_) {
      if (owned.owner.event != &event) continue;
      const Part* part = owned.owner.part;
      if (findings_.hold(!split || part != nullptr, Question::kNames, "a row does not name its PMU",
                         event.keys.front(), [&] { return "a row of " + event.text; })) {
        lines[split ? static_cast<std::size_t>(part - event.parts.data()) : 0].rows.push_back(
            owned.row);
      }
    }
    return lines;
  }

  // Of the line, page and place that are being judged.
  template <typename Detail>
  bool hold(bool right, Question question, std::string_view symptom, const Detail& detail) {
    const WantedEvent& event = *line_->event;
    // These strike nearly every row of a case, and their symptoms leave no doubt.
    const bool is_of_case = symptom == kLastRun || symptom == kWholePercent;
    const std::string about = is_of_case ? "" : event.keys.front() + page_text(made_, page_);
    return findings_.hold(right, question, symptom, about, [&] {
      const bool is_one_of_several = line_->parts.size() < event.parts.size();
      return fmt::format("{}{}{}{}: {}", event.text,
                         is_one_of_several ? " of " + line_->parts.front()->pmu->name : "",
                         place_.empty() ? "" : " on " + printable_line(place_),
                         page_text(made_, page_), detail());
    });
  }

  template <typename Detail>
  bool hold_row(bool right, std::string_view symptom, const Detail& detail) {
    return hold(right, question_about(*line_->event, usual_), symptom, detail);
  }

  std::vector<Sums> runs_of(const std::vector<const Part*>& parts) const {
    std::vector<Sums> runs(made_.has(kRepeat) ? kRounds : 1);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      runs[run] = sums_of(made_, counters_, *line_->event, parts, page_, run);
    }
    return runs;
  }

  std::vector<Sum> here(const std::vector<Sums>& runs) const {
    std::vector<Sum> sums;
    sums.reserve(runs.size());
    for (const Sums& run : runs) sums.push_back(run.contains(place_) ? run.at(place_) : Sum());
    return sums;
  }

  void judge_page(Page page) {
    page_ = page;
    const std::vector<Sums> runs = runs_of(line_->parts);
    std::set<std::string> seen;
    std::vector<int> before;
    for (const PrintedRow* row : line_->rows) {
      if (row->page != page) continue;
      place_ = row->place;
      const bool is_first = seen.insert(place_).second;
      if (!line_->event->implied) {
        if (!hold_row(is_first, "a row comes twice", [] { return "it has two rows"; })) continue;
        // The reference has them in the order of their lowest CPUs.
        const bool is_sorted = made_.build.self || made_.has(kPerThread) ||
                               line_->event->trait == Trait::kPercore ||
                               std::exchange(before, numbers_in(place_)) < numbers_in(place_);
        hold(is_sorted, Question::kOrder, "places are out of order",
             [] { return "it comes after a later place"; });
      }
      if (has_no_count()) {
        judge_uncounted(*row);
      } else {
        judge_row(*row, here(runs));
      }
    }
    judge_missing(runs.back(), seen);
  }

  bool has_no_count() const {
    return line_->parts.front()->pmu == nullptr || line_->event->trait == Trait::kVictim;
  }

  // Where it is refused on one CPU only, the others may show their counts.
  void judge_uncounted(const PrintedRow& row) {
    if (made_.has(kPinnedInError)) {
      hold(row.state == RowState::kNotCounted, Question::kFaults,
           "an event in error is not shown as such",
           [&] { return "expected <not counted>, got " + row.count.text; });
      return;
    }
    const bool is_faulted =
        !made_.has(kRefusedOnOneCpu) ||
        place_ == made_.hardware->label(*made_.faulty_cpu, made_.features[Dimension::kAggregation]);
    hold(row.state == RowState::kNotSupported || !is_faulted, Question::kFaults,
         "a refused event is not shown as such",
         [&] { return "expected <not supported>, got " + row.count.text; });
  }

  void judge_missing(const Sums& sums, const std::set<std::string>& seen) {
    if (line_->event->implied) return;
    place_ = "";
    if (has_no_count()) {
      const bool may_be_hidden =
          made_.has(kPinnedInError) &&
          (made_.has(kHideZero) || made_.cpus_of(*line_->parts.front()).empty());
      hold(!seen.empty() || may_be_hidden, Question::kFaults, "an event without a count has no row",
           [] { return "expected <not supported> or <not counted>"; });
      return;
    }
    for (const auto& entry : sums) {
      const Sum& sum = entry.second;
      place_ = entry.first;
      if (sum.counters == 0 || (made_.has(kHideZero) && (sum.value == 0 || sum.idle > 0))) continue;
      // perf leaves out a zero where the first of the merged PMUs does not count.
      if (made_.has(kHybridMerge) && !made_.has(kGlobal) && sum.value == 0) continue;
      // --hide-zero-events hides a lost count too.
      hold_row(seen.contains(place_), made_.has(kHideZero) ? "a count is lost" : "a row is missing",
               [&] {
                 return sum.ran() ? fmt::format("expected {:.2f}", sum.value * line_->event->scale)
                                  : "expected <not counted>";
               });
    }
  }

  void judge_row(const PrintedRow& row, const std::vector<Sum>& runs) {
    const Sum& sum = runs.back();
    const bool has_count = row.state == RowState::kCounted;
    const auto got = [&] { return "got " + row.count.text; };
    if (sum.counters == 0) {
      // An event that was not opened rightly has its finding already.
      if (runs_of(line_->parts).back().empty()) return;
      const bool may_stand = sum.dropped > 0 || !made_.build.is_newest();
      hold_row(may_stand && row.count.value == 0, "a row is of a place that does not count", got);
      return;
    }
    if (!sum.ran()) {
      if (line_->event->implied) return;
      hold_row(row.state == RowState::kNotCounted, "an event that never ran is not shown as such",
               got);
      return;
    }
    // One counter that did not run may cost a place its PMU's count, on purpose. Not so the total.
    const bool may_be_lost = sum.idle > 0 && !made_.has(kGlobal);
    if (has_count ? may_be_lost && line_->parts.size() > 1 : may_be_lost || line_->event->implied)
      return;
    const auto expected = [&] {
      return fmt::format("expected {:.2f}, {}", mean_of(runs) * line_->event->scale, got());
    };
    if (!hold_row(has_count, "a count is lost", expected)) return;
    if (made_.has(kHideZero)) hold_row(sum.value != 0, "a zero is not hidden", got);
    if (judge_count(row, runs, expected) && made_.has(kRepeat)) judge_noise(row, runs);
    if (line_->event->implied) return;
    if (made_.features.has_sizes()) judge_size(row, sum);
    if (line_->event->trait != Trait::kSnapshot || !made_.features.has_intervals()) {
      judge_times(row, sum);
    }
  }

  // Scaling rounds each counter, and so does a mean.
  bool shows(const PrintedRow& row, long double value, const Sum& sum) const {
    // A snapshot may be scaled by its interval's times, or by all.
    const bool is_loose = line_->event->implied || line_->event->trait == Trait::kSnapshot;
    const bool is_rounded = sum.running != sum.enabled || made_.has(kRepeat);
    const long double slack = (is_rounded ? static_cast<long double>(sum.counters) + 1 : 0) +
                              (is_loose && sum.running != sum.enabled ? kCopiesDiffer * value : 0);
    const double scale = line_->event->scale;
    return row.count.is(value * scale, slack * scale);
  }

  template <typename Detail>
  bool judge_count(const PrintedRow& row, const std::vector<Sum>& runs, const Detail& expected) {
    const Sum& sum = runs.back();
    const bool right = shows(row, mean_of(runs), sum);
    if (runs.size() > 1) {
      const auto is_of_one_part = [&](const Part* part) {
        return shows(row, mean_of(here(runs_of({part}))), sum);
      };
      if (!hold(right || !shows(row, sum.value, sum), Question::kRepeat, kLastRun, expected) ||
          !hold(right || std::ranges::none_of(line_->parts, is_of_one_part), Question::kRepeat,
                "one PMU's mean stands for that of all", expected)) {
        return false;
      }
    }
    return hold_row(right, "a count is wrong", expected);
  }

  void judge_noise(const PrintedRow& row, const std::vector<Sum>& runs) {
    if (line_->event->implied) return;
    const long double right = noise_of(runs);
    // Text leaves out a zero.
    const PrintedNumber seen = row.noise.value_or(PrintedNumber{0, 0.005, "none"});
    // Each scaled counter is rounded, and so is the mean.
    const long double slack = 100.0L * (runs.back().counters + 1) / std::max(mean_of(runs), 1.0L);
    hold(seen.is(right, slack) && (row.noise || made_.has(kText)), Question::kRepeat,
         "the standard error is wrong",
         [&] { return fmt::format("expected {:.2f}%, got {}", right, seen.text); });
  }

  // It is the number of counters. Older perfs give that of the CPUs: the first PMU's, or all.
  void judge_size(const PrintedRow& row, const Sum& sum) {
    std::vector<std::size_t> rights{sum.counters + sum.dropped, sum.counters};
    if (!made_.build.is_newest()) {
      if (!made_.build.self && line_->parts.size() > 1) return;
      rights.push_back(sum.cpus.size());
      rights.push_back(static_cast<std::size_t>(std::ranges::count_if(made_.cpus, [&](Cpu cpu) {
        return made_.hardware->label(cpu, made_.features[Dimension::kAggregation]) == place_;
      })));
    }
    const auto is_shown = [&](std::size_t right) { return row.size && row.size->is(right); };
    hold_row(std::ranges::any_of(rights, is_shown), "the number of counters is wrong", [&] {
      return fmt::format("expected {}, got {}", rights.front(), row.size ? row.size->text : "none");
    });
  }

  void judge_times(const PrintedRow& row, const Sum& sum) {
    const Question question = question_about(*line_->event, Question::kRunning);
    if (row.running) {
      hold(row.running->is(sum.running), question, "the running time is wrong",
           [&] { return fmt::format("expected {}, got {}", sum.running, row.running->text); });
    }
    const long double right = 100.0L * sum.running / sum.enabled;
    // Text leaves out 100%.
    const PrintedNumber seen = row.percent.value_or(PrintedNumber{100, 0, "none"});
    const auto expected = [&] { return fmt::format("expected {:.2f}%, got {}", right, seen.text); };
    if (hold(seen.is(right) || !seen.is(std::floor(right)), Question::kRunning,
             made_.has(kText) ? "the percentage loses its decimals in text" : kWholePercent,
             expected)) {
      hold(seen.is(right), question, "the percentage is wrong", expected);
    }
  }

  const Case& made_;
  const TracedCounters& counters_;
  Findings& findings_;
  // For the events that have no question of their own.
  Question usual_;
  std::vector<OwnedRow> rows_;
  const Line* line_ = nullptr;
  Page page_ = kLastPage;
  std::string place_;
};

}  // namespace

void judge_rows(const Case& made, const TracedCounters& counters, const Printed& printed,
                Findings& findings) {
  RowJudge(made, counters, findings).judge(printed);
}

}  // namespace perfrig::harness::generated
