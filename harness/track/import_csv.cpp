#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "harness/system/csv.h"
#include "harness/system/interrupt.h"
#include "harness/system/unicode.h"
#include "harness/track/cell_formats.h"
#include "harness/track/direction.h"
#include "harness/track/history_csv.h"
#include "harness/track/import.h"
#include "harness/track/version1.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// In the order of history_columns().
enum HistoryColumn : std::size_t {
  kDateCell,
  kSeriesCell,
  kValueCell,
  kCommitCell,
  kMachineCell,
  kUnitCell,
  kBetterCell,
  kExactCell,
  kKernelCell,
  kPerfCell,
  kRatioOfCell,
  kRatioToCell,
  kVerbatimCell,
  kRepetitionsCell,
  kDeviationCell,
  kProgramCell
};

constexpr std::ptrdiff_t kMostCsvLines = 12'000'000;

// The decimal mark, if some value can only be read with one, or if a point is all but certain.
std::optional<char> decimal_mark_shown(CsvReader rows) {
  bool any_comma = false;
  bool any_whole = false;
  while (rows.next()) {
    throw_if_interrupted();
    const std::string_view value = rows[kValueCell];
    const bool with_point = parse_localized_number(value, '.').has_value();
    if (with_point != parse_localized_number(value, ',').has_value()) return with_point ? '.' : ',';
    any_comma = any_comma || value.find(',') != std::string_view::npos;
    any_whole = any_whole || (with_point && value.find('.') == std::string_view::npos);
  }
  // Semicolons come from lands where 999 may be followed by 1.002.
  if (any_comma || (rows.separator() == ';' && any_whole)) return std::nullopt;
  return '.';
}

bool stands_for_no_value(std::string_view cell) {
  static const std::set<std::string> kBlanks = {"",     "-",        "na",       "n/a",  "#n/a",
                                                "null", "none",     "nan",      "-nan", "inf",
                                                "-inf", "infinity", "-infinity"};
  return kBlanks.contains(to_lower(cell));
}

class CsvImporter {
 public:
  CsvImporter(std::string_view text, const std::string& origin, const ImportOptions& options)
      : top_(text, origin, history_columns(), kCommitCell,
             {.first_required =
                  has_csv_header(text, {"date", "series", "value"}) ? kDateCell : kSeriesCell}),
        rows_(top_),
        limited_(!text.starts_with(kExportHeader)),
        options_(options),
        date_order_(options.date_order),
        decimal_mark_(options.decimal_mark ? options.decimal_mark : decimal_mark_shown(top_)) {
    batch_.origin = origin;
    batch_.is_export = !limited_;
    if (!rows_.has(kDateCell)) date_for_undated(origin, options, "has no column 'date'");
  }

  Batch import() && {
    while (rows_.next()) {
      throw_if_interrupted();
      read_point();
      previous_width_ = rows_.width();
    }
    std::vector<std::string> gaps;
    gaps.reserve(blanks_.size());
    for (const auto& [name, count] : blanks_) gaps.push_back(fmt::format("{} of {}", count, name));
    note_names(batch_, "rows without a finite value, so no point", gaps);
    note_names(batch_, "columns that are not tracked", rows_.unknown_columns());
    for (auto& [id, series] : batch_.series) {
      put_oldest_first(series.points);
      series.likely_better = likely_better(id.name, series.traits.unit);
      if (!rows_.has(kRatioOfCell)) series.traits.ratio = version1_ratio_terms(id.name);
    }
    return std::move(batch_);
  }

 private:
  // Among the points of one date, the file's order is all that tells which came first.
  static void put_oldest_first(std::vector<HistoryPoint>& points) {
    const auto time = [](const HistoryPoint& point) { return point.when.seconds; };
    if (time(points.front()) > time(points.back()) &&
        std::ranges::is_sorted(points, std::greater(), time)) {
      std::ranges::reverse(points);
    }
  }

  void read_point() {
    const Moment when = read_date();
    if (cell_in(kSeriesCell).empty()) rows_.refuse("the series has no name");
    const std::optional<double> value = read_value();
    if (!value) {
      refuse_if_cut(nullptr);
      ++blanks_[text_in(kSeriesCell)];
      batch_.gaps.push_back(
          {{text_in(kSeriesCell), text_in(kMachineCell, options_.machine)}, when});
      return;
    }
    HistorySeries& series = current_series();
    const double factor = read_traits(series.traits);
    refuse_if_cut(&series);
    if (series.program.empty()) series.program = text_in(kProgramCell);
    series.points.push_back({when, *value * factor, current_build(), read_spread(factor)});
  }

  // A row may leave out cells at its end, but not where that looks like a writer that was stopped:
  // at the end of a file without a line end, or where the series' row before had text.
  void refuse_if_cut(const HistorySeries* series) {
    std::size_t expected = rows_.ends_line() ? 0 : std::min(previous_width_, titles_);
    if (series != nullptr)
      expected = std::max(expected, std::exchange(filled_[series], filled_cells()));
    if (rows_.width() < expected) {
      rows_.refuse(
          fmt::format("the row is cut short after {} of {} cells; remove it, or add the empty "
                      "cells if it is whole",
                      rows_.width(), titles_));
    }
    const bool ends_in_value =
        series != nullptr && !rows_.ends_line() && rows_.row_text().ends_with(rows_[kValueCell]);
    if (ends_in_value && !series->points.empty() &&
        5 * std::abs(*read_value()) < std::abs(series->points.back().value)) {
      batch_.notes.push_back(
          "it ends in the value " + quote_input(rows_[kValueCell]) +
          ", far below the one before and without a line end; was it cut short?");
    }
  }

  // Up to the last with text, but for what a series need say only once.
  std::size_t filled_cells() const {
    std::size_t count = rows_.cells().size();
    const auto is_said_once = [&](std::size_t place) {
      return std::ranges::any_of(
          std::array{kBetterCell, kExactCell, kRatioOfCell, kRatioToCell, kProgramCell},
          [&](HistoryColumn it) { return rows_.place(it) == place; });
    };
    while (count > 0 && (rows_.cells()[count - 1].empty() || is_said_once(count - 1))) --count;
    return count;
  }

  Spread read_spread(double factor) const {
    if (rows_[kRepetitionsCell].empty() || rows_[kDeviationCell].empty()) return {};
    const std::optional<int> count = parse_number<int>(rows_[kRepetitionsCell]);
    const std::optional<double> deviation =
        parse_localized_number(rows_[kDeviationCell], decimal_mark_.value_or('.'));
    if (!count || *count < 0 || *count > kMostRepetitions || !deviation || *deviation < 0) {
      rows_.refuse(
          "repetition_count must be a count up to a million, and repetition_deviation a number, "
          "not below 0");
    }
    return *count < 2 ? Spread{} : Spread{*count, *deviation * factor};
  }

  Moment read_date() {
    const std::string_view cell = rows_[kDateCell];
    if (cell.empty() && options_.date) return *options_.date;
    // Only a file with such dates is searched for their order.
    if (!sought_order_ && date_order_ == DateOrder::kUnknown && cell.find_first_of("/-") < 3) {
      date_order_ = date_order_shown(top_, kDateCell);
      sought_order_ = true;
    }
    if (const std::optional<Moment> when = parse_moment(cell, date_order_)) return *when;
    if (date_order_ == DateOrder::kUnknown &&
        (parse_moment(cell, DateOrder::kDayFirst) || parse_moment(cell, DateOrder::kMonthFirst))) {
      rows_.refuse("the date " + quote_input(cell) +
                   " is ambiguous; give --dates day-first or --dates month-first, or write it as "
                   "2026-03-04");
    }
    rows_.refuse(quote_input(cell) +
                 (parse_moment(cell)
                      ? " has day and month in the other order"
                      : " is not a date; write it as 2026-03-04, or 2026-03-04T02:00+01:00"));
  }

  std::optional<double> read_value() const {
    const std::string_view cell = rows_[kValueCell];
    const std::optional<double> value = parse_localized_number(cell, decimal_mark_.value_or('.'));
    if (!value && !stands_for_no_value(cell)) {
      rows_.refuse(fmt::format("the value {} is not a number such as 1234{}5", quote_input(cell),
                               decimal_mark_.value_or('.')));
    }
    if (!decimal_mark_ && value != parse_localized_number(cell, ',')) {
      rows_.refuse("the value " + quote_input(cell) +
                   " is ambiguous; give --decimal point or --decimal comma");
    }
    return value;
  }

  bool is_verbatim() const { return rows_[kVerbatimCell] == "yes"; }

  std::string_view cell_in(HistoryColumn column) const {
    return is_verbatim() ? rows_.verbatim(column) : rows_[column];
  }

  std::string text_in(HistoryColumn column, const std::string& otherwise = "") const {
    const std::string_view cell = cell_in(column);
    if (limited_ && cell.size() > kLongestImportedText) {
      rows_.refuse(
          fmt::format("a cell is longer than the limit of {} bytes", kLongestImportedText));
    }
    if (!is_utf8(cell) && !is_verbatim()) {
      rows_.refuse(quote_input(cell) + " is not UTF-8; save the file as CSV in UTF-8");
    }
    return cell.empty() ? otherwise : std::string(cell);
  }

  HistorySeries& current_series() {
    HistorySeries& series =
        batch_.series[{text_in(kSeriesCell), text_in(kMachineCell, options_.machine)}];
    if (limited_ && batch_.series.size() > kMostSeriesInAFile) {
      rows_.refuse(fmt::format("more than the limit of {} series", kMostSeriesInAFile));
    }
    return series;
  }

  const Build* current_build() {
    return &*batch_.builds
                 .insert({text_in(kCommitCell, options_.commit),
                          text_in(kKernelCell, options_.kernel), text_in(kPerfCell)})
                 .first;
  }

  template <typename Trait>
  void agree(std::optional<Trait>& trait, std::optional<Trait> said, HistoryColumn column,
             const char* choices) const {
    if (said && trait.value_or(*said) == *said) {
      trait = said;
      return;
    }
    rows_.refuse(fmt::format("{} is {}, {}", history_columns()[column], quote_input(rows_[column]),
                             said ? "unlike in the series' earlier rows" : choices));
  }

  // Returns what turns this row's value into the series' unit.
  double read_traits(SeriesTraits& traits) const {
    if (!rows_[kBetterCell].empty()) {
      agree(traits.better, parse_better(rows_[kBetterCell]), kBetterCell,
            "not lower, higher or neither");
    }
    if (const std::string word = to_lower(rows_[kExactCell]); !word.empty()) {
      const bool yes = word == "yes" || word == "true" || word == "1";
      const bool no = word == "no" || word == "false" || word == "0";
      agree(traits.exact, yes || no ? std::optional(yes) : std::nullopt, kExactCell,
            "not yes or no");
    }
    if (traits.ratio.time.empty()) traits.ratio = {text_in(kRatioOfCell), text_in(kRatioToCell)};
    if (traits.unit.empty()) traits.unit = text_in(kUnitCell);
    const std::optional<double> factor = unit_factor(cell_in(kUnitCell), traits.unit);
    if (!factor) {
      rows_.refuse(fmt::format("the unit is {}, but {} in the series' earlier rows",
                               quote_input(rows_[kUnitCell]), quote_input(traits.unit)));
    }
    return *factor;
  }

  // Stays at the header, for passes that look ahead.
  const CsvReader top_;
  CsvReader rows_;
  bool limited_;
  const ImportOptions& options_;
  DateOrder date_order_;
  bool sought_order_ = false;
  std::optional<char> decimal_mark_;
  std::size_t titles_ = top_.titles().size();
  std::size_t previous_width_ = titles_;
  // The filled_cells() of each series' last row.
  std::unordered_map<const HistorySeries*, std::size_t> filled_;
  Batch batch_;
  std::map<std::string, std::size_t> blanks_;
};

}  // namespace

Batch import_csv(std::string_view text, const std::string& origin, const ImportOptions& options) {
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  if (!text.starts_with(kExportHeader) && std::ranges::count(text, line_end) > kMostCsvLines) {
    throw InputError(
        fmt::format("{}: more than the limit of {} lines; split it", origin, kMostCsvLines));
  }
  return CsvImporter(text, origin, options).import();
}

}  // namespace perfrig::harness
