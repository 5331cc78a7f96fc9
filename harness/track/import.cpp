#include "harness/track/import.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "harness/results/run_file.h"
#include "harness/system/memory.h"
#include "harness/system/unicode.h"
#include "harness/track/history_csv.h"
#include "harness/track/nights.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kLargestHistoryCsv = 384 * kMebibyte;
constexpr std::size_t kLargestHistoryJson = 64 * kMebibyte;

// A pipe can be read only once, so it is not looked into.
std::size_t size_limit_of(const std::string& path) {
  std::string start(kExportHeader.size(), ' ');
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    std::ifstream(path).read(start.data(), std::ssize(start));
  }
  return start == kExportHeader ? SIZE_MAX : kLargestHistoryCsv;
}

Batch import_text(std::string_view text, const std::string& path, const ImportOptions& options) {
  const std::size_t first = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (first == std::string_view::npos) throw InputError(path + ": the file is empty");
  if (text[first] != '{' && text[first] != '[') return import_csv(text, path, options);
  if (text.size() > kLargestHistoryJson) {
    throw InputError(fmt::format("{}: larger than the limit of {} MiB for JSON", path,
                                 kLargestHistoryJson / kMebibyte));
  }
  if (std::optional<Batch> batch = import_benchmarks(text, path, options)) return std::move(*batch);
  return import_run(parse_run(text, path), path, options);
}

}  // namespace

bool BetterRule::matches(const std::string& name) const {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

Batch import_file(const std::string& path, const ImportOptions& options) {
  const Activity reading("reading " + path);
  Batch batch = import_text(read_file(path, size_limit_of(path)), path, options);
  std::map<SeriesId, HistorySeries> named;
  for (auto& [id, series] : batch.series) {
    const std::string name = options.prefix + id.name;
    for (std::string* term : {&series.traits.ratio.time, &series.traits.ratio.naive}) {
      if (!term->empty()) term->insert(0, options.prefix);
    }
    for (const BetterRule& rule : options.better) {
      // What may not be judged, such as an emulated time, stays so under a wide pattern.
      if (rule.matches(name) &&
          (series.traits.better != Better::kNeither || rule.pattern == name)) {
        series.traits.better = rule.better;
      }
    }
    named.emplace(SeriesId{name, id.machine}, std::move(series));
  }
  batch.series = std::move(named);
  if (batch.series.empty()) batch.notes.emplace_back("it holds no figure to track");
  return batch;
}

std::vector<PrintedFigure> read_printed_figures(std::string_view text, const std::string& origin) {
  const Batch batch = import_text(text, origin, {.date = Moment{}});
  std::vector<PrintedFigure> figures;
  figures.reserve(batch.series.size());
  for (const auto& [id, series] : batch.series) {
    const HistoryPoint last = nights_of(series.points).points.back();
    figures.push_back({id.name, series.traits.unit, series.traits.better, last.value, last.spread});
  }
  return figures;
}

void note_names(Batch& batch, const std::string& lead, const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 20;
  if (names.empty()) return;
  const std::size_t named = std::min(names.size(), kMostNamed);
  std::string note = lead + ": " + join({names.data(), names.data() + named}, "; ");
  if (named < names.size()) note += fmt::format("; and {} more", names.size() - named);
  batch.notes.push_back(std::move(note));
}

Moment context_moment(const std::string& date, const std::string& origin, DateOrder order) {
  if (const std::optional<Moment> moment = parse_moment(date, order)) return *moment;
  throw InputError(fmt::format(
      "{}: context.date is {}, not a date such as 2026-03-04T02:00:00Z; --dates settles the order "
      "of day and month",
      origin, quote_input(date)));
}

}  // namespace perfrig::harness
