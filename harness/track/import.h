// Turns the files that `track add` takes into series. Whatever a file holds is either in the batch
// or named in its notes. A file that cannot be read for sure is an InputError that names the place.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/results/run.h"
#include "harness/track/series.h"

namespace perfrig::harness {

// Of any file but an export.
inline constexpr std::size_t kMostSeriesInAFile = 200'000;
inline constexpr std::size_t kLongestImportedText = 4096;

// The direction of the series whose names match a shell pattern.
struct BetterRule {
  std::string pattern;
  Better better = Better::kLower;

  bool matches(const std::string& name) const;
};

struct ImportOptions {
  // For points that name none.
  std::string machine;
  std::string kernel;
  std::string commit;
  std::optional<Moment> date;
  // Put before every series' name.
  std::string prefix;
  // These overrule the file, and a later one an earlier.
  std::vector<BetterRule> better;
  // For a file that does not show which it uses.
  DateOrder date_order = DateOrder::kUnknown;
  std::optional<char> decimal_mark;
  // hyperfine's only command is called "command", so that the figures of two programs pair up.
  bool lone_command_unnamed = false;
};

// A run file, a history's CSV, or what perf stat, hyperfine or Google Benchmark wrote, told apart
// by content.
Batch import_file(const std::string& path, const ImportOptions& options);

// One figure that a program printed.
struct PrintedFigure {
  std::string name;
  std::string unit;
  // Nothing where neither the text, the unit nor the name tells.
  std::optional<Better> better;
  // The median, if the text has repetitions.
  double value = 0;
  Spread spread;
};

struct PrintedFigures {
  // By name.
  std::vector<PrintedFigure> figures;
  // What was left out or assumed.
  std::vector<std::string> notes;
};

// Takes any form that import_file() reads, and needs no date. Throws InputError, naming `origin`,
// for a text of no such form.
PrintedFigures read_printed_figures(std::string_view text, const std::string& origin);

// One format each. They leave it to import_file() to apply `prefix` and `better`.
Batch import_csv(std::string_view text, const std::string& origin, const ImportOptions& options);
Batch import_run(const Run& run, const std::string& origin, const ImportOptions& options);
Batch import_benchmarks(const nlohmann::json& document, const std::string& origin,
                        const ImportOptions& options);
Batch import_hyperfine(const nlohmann::json& document, const std::string& origin,
                       const ImportOptions& options);
// hyperfine writes all its results so far after each command, so a pipe gets several `documents`.
// Whether these are such, and the last has all that they hold.
bool are_hyperfines_drafts(const std::vector<std::string_view>& documents,
                           const std::string& origin);
// These give nothing for a text of another kind.
std::optional<Batch> import_hyperfine_csv(std::string_view text, const std::string& origin,
                                          const ImportOptions& options);
std::optional<Batch> import_perf_stat(std::string_view text, const std::string& origin,
                                      const ImportOptions& options);

// Any of them, with the same proviso.
Batch import_text(std::string_view text, const std::string& origin, const ImportOptions& options);

// `names` after `lead`: the first few, and a count of the rest.
std::string names_after(const std::string& lead, const std::vector<std::string>& names);
// For importers: that as a note, if there are any names.
void note_names(Batch& batch, const std::string& lead, const std::vector<std::string>& names);

// For importers: throws InputError if `count` series are too many.
void limit_series(std::size_t count, const std::string& origin);
// The same for a finished `batch`, and also if a name is too long or a value too large.
Batch within_limits(Batch batch);
// Refuses only a value that is too large.
Batch with_finite_values(Batch batch);

// For importers: the date of the options. Without one, the InputError says that `origin` `lacks`
// it.
Moment date_for_undated(const std::string& origin, const ImportOptions& options,
                        const char* lacks = "has no date");

// For importers: the moment of a JSON file's `context.date`.
Moment context_moment(const std::string& date, const std::string& origin, DateOrder order);

}  // namespace perfrig::harness
