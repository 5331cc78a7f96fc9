// A history's series, as importers make them and the store gives them back.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/results/tracked_series.h"
#include "harness/system/moment.h"
#include "harness/track/units.h"

namespace perfrig::harness {

// What was measured at a point. Many points share one.
struct Build {
  std::string commit;
  std::string kernel;
  std::string perf;

  friend auto operator<=>(const Build&, const Build&) = default;
};

// How the repetitions behind one point scatter. They share a night's luck, so nights differ by at
// least as much as the medians of such repetitions would.
struct Spread {
  // 0 where the file shows no repetitions; else at least 2.
  int count = 0;
  // Of one repetition, in the series' unit. It is robust wherever the file lists the repetitions.
  double deviation = 0;

  friend bool operator==(const Spread&, const Spread&) = default;
};

// A greater count is given as this.
inline constexpr int kMostRepetitions = 1'000'000;

Spread spread_of(std::span<const double> repetitions);

struct HistoryPoint {
  Moment when;
  double value = 0;
  // Never null; owned by the batch or the store that the point came from.
  const Build* build = nullptr;
  Spread spread{};
};

// The series, of the same machine, whose quotient a strategy's ratio to naive is.
struct RatioTerms {
  std::string time;
  std::string naive;

  friend bool operator==(const RatioTerms&, const RatioTerms&) = default;
};

// What is true of all of a series' points. What nobody has said is empty.
struct SeriesTraits {
  std::string unit;
  std::optional<Better> better;
  std::optional<bool> exact;
  RatioTerms ratio;

  friend bool operator==(const SeriesTraits&, const SeriesTraits&) = default;
};

struct SeriesId {
  std::string name;
  // A kind of machine, never a host.
  std::string machine;

  friend auto operator<=>(const SeriesId&, const SeriesId&) = default;
};

struct HistorySeries {
  SeriesTraits traits;
  std::vector<HistoryPoint> points;
  // The file name of the program that reported it, where that is known.
  std::string program{};
  // What its unit or name suggests. Only a new series for which nobody has said takes this.
  std::optional<Better> likely_better{};
  // When it gave no value, in order. Only the store fills this in.
  std::vector<Moment> gaps{};
};

// A run that should have given a value, and gave a gap or an error.
struct Gap {
  enum class Of {
    kSeries,
    // Each series whose name starts so, as a benchmark's figures do.
    kBenchmark,
    // The same, but for those that another run of that night reported.
    kRun,
  };

  SeriesId id;
  Moment when;
  Of of = Of::kSeries;
};

// What one file holds. It is moved and never copied, since its points refer to its builds.
struct Batch {
  Batch() = default;
  Batch(Batch&&) = default;

  std::string origin;
  std::map<SeriesId, HistorySeries> series;
  std::set<Build> builds;
  std::vector<Gap> gaps;
  // It is an export: its series were stored before, and keep the direction that they had.
  bool is_export = false;
  // Another program's file may well have the same names, such as "cycles" or "lookup".
  bool has_common_names = false;
  // What was left out or assumed.
  std::vector<std::string> notes;
};

// Reads "lower", "higher", "neither" and their usual synonyms, in any letter case.
std::optional<Better> parse_better(std::string_view text);

}  // namespace perfrig::harness
