#include "harness/track/import.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/results/run_file.h"
#include "harness/system/csv.h"
#include "harness/system/memory.h"
#include "harness/system/unicode.h"
#include "harness/track/benchmark_text.h"
#include "harness/track/history_csv.h"
#include "harness/track/json_text.h"
#include "harness/track/nights.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/json.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kLargestHistoryCsv = 384 * kMebibyte;
constexpr std::size_t kLargestToolOutput = 64 * kMebibyte;

// A pipe can be read only once, so it is not looked into.
std::size_t size_limit_of(const std::string& path) {
  std::string start(kExportHeader.size(), ' ');
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    std::ifstream(path).read(start.data(), std::ssize(start));
  }
  return start == kExportHeader ? SIZE_MAX : kLargestHistoryCsv;
}

Batch import_json(std::string_view json, const std::string& origin, const ImportOptions& options) {
  const nlohmann::json document = parse_json(with_null_for_non_finite(json), origin);
  // A run file is read from its own text: a NaN there is damage, and no missing value.
  if (document.contains("format")) return import_run(parse_run(json, origin), origin, options);
  const auto lists = [&](const char* field) {
    return document.contains(field) && document[field].is_array();
  };
  if (lists("benchmarks")) return import_benchmarks(document, origin, options);
  if (lists("results")) return import_hyperfine(document, origin, options);
  throw InputError(
      origin + R"(: neither a run file, which has "format", nor the JSON of Google Benchmark, )"
               R"(hyperfine or perf stat, which has "benchmarks", "results" or "counter-value")");
}

// A program may well print other lines to the same stream.
std::optional<Batch> import_json_within(std::string_view text, const std::string& origin,
                                        const ImportOptions& options) {
  const std::vector<std::string_view> documents =
      json_objects_with(text, {"format", "benchmarks", "results"});
  if (documents.empty()) return std::nullopt;
  if (documents.size() > 1 && !are_hyperfines_drafts(documents, origin)) {
    throw InputError(origin +
                     ": holds several JSON documents of results; give each a file of its own");
  }
  // Blank lines keep the place of a mistake true.
  const std::string_view before =
      text.substr(0, static_cast<std::size_t>(documents.back().data() - text.data()));
  std::string json(static_cast<std::size_t>(std::ranges::count(before, '\n')), '\n');
  Batch batch = import_json(json.append(documents.back()), origin, options);
  if (trim(text).size() > documents.back().size())
    batch.notes.emplace_back("the text around its JSON is passed over");
  return batch;
}

std::optional<Batch> import_of_a_tool(std::string_view text, const std::string& origin,
                                      const ImportOptions& options) {
  if (auto batch = import_json_within(text, origin, options)) return batch;
  if (auto batch = import_hyperfine_csv(text, origin, options)) return batch;
  if (const auto document = benchmark_document(text, origin)) {
    Batch batch = within_limits(import_benchmarks(*document, origin, options));
    if (document->contains(kOtherLines))
      batch.notes.emplace_back("lines that are no rows of Google Benchmark are passed over");
    if (document->contains(kEndsInAFigure))
      batch.notes.emplace_back(
          "it ends in a counter's figure without a line end; was it cut short?");
    note_names(batch, "cells that are no numbers are passed over, under",
               document->value(kOtherCells, std::vector<std::string>()));
    return batch;
  }
  return import_perf_stat(text, origin, options);
}

void refuse_tables_for_people(std::string_view text, const std::string& origin) {
  const auto has = [&](const char* words) { return text.find(words) != std::string_view::npos; };
  if (has("Performance counter stats for")) {
    throw InputError(origin + ": this is perf stat's table for people; run it with -x, or -j");
  }
  if (has("Time (mean ± σ)") || has("Time (abs ≡)") || has(" Mean [")) {
    throw InputError(origin +
                     ": this is hyperfine's rounded table for people; run it with --export-json or "
                     "--export-csv");
  }
}

}  // namespace

Batch import_text(std::string_view text, const std::string& origin, const ImportOptions& options) {
  text = without_byte_order_mark(text);
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) throw InputError(origin + ": the file is empty");
  const bool like_json = text[first] == '{' || text[first] == '[';
  if (text[first] != '{' && has_csv_header(text, {"series", "value"}))
    return import_csv(text, origin, options);
  if (text.size() > kLargestToolOutput) {
    throw InputError(
        fmt::format("{}: larger than the limit of {} MiB for anything but CSV with the columns "
                    "series and value",
                    origin, kLargestToolOutput / kMebibyte));
  }
  std::string mended;
  if (text.find('\n') == std::string_view::npos && text.find('\r') != std::string_view::npos) {
    mended = text;
    std::ranges::replace(mended, '\r', '\n');
    text = mended;
  }
  if (std::optional<Batch> batch = import_of_a_tool(text, origin, options))
    return std::move(*batch);
  refuse_tables_for_people(text, origin);
  // Each of these says what is wrong.
  return like_json ? import_json(text, origin, options) : import_csv(text, origin, options);
}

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
          ((series.traits.better ? series.traits.better : series.likely_better) !=
               Better::kNeither ||
           rule.pattern == name)) {
        series.traits.better = rule.better;
      }
    }
    named.emplace(SeriesId{name, id.machine}, std::move(series));
  }
  batch.series = std::move(named);
  for (Gap& gap : batch.gaps) gap.id.name.insert(0, options.prefix);
  if (batch.series.empty()) batch.notes.emplace_back("it holds no figure to track");
  const auto is_dated_so = [&](const auto& it) {
    return std::ranges::count(it.second.points, *options.date, &HistoryPoint::when) > 0;
  };
  if (options.date && !batch.series.empty() && std::ranges::none_of(batch.series, is_dated_so)) {
    batch.notes.emplace_back("it has a date of its own, which --date does not replace");
  }
  return batch;
}

PrintedFigures read_printed_figures(std::string_view text, const std::string& origin) {
  const Batch batch = import_text(text, origin, {.date = Moment{}, .lone_command_unnamed = true});
  std::vector<PrintedFigure> figures;
  figures.reserve(batch.series.size());
  for (const auto& [id, series] : batch.series) {
    const HistoryPoint last = nights_of(series.points).points.back();
    figures.push_back({id.name, series.traits.unit,
                       series.traits.better ? series.traits.better : series.likely_better,
                       last.value, last.spread});
  }
  return {std::move(figures), batch.notes};
}

std::string names_after(const std::string& lead, const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 20;
  const std::size_t named = std::min(names.size(), kMostNamed);
  std::string note = lead + ": " + join({names.data(), names.data() + named}, "; ");
  if (named < names.size()) note += fmt::format("; and {} more", names.size() - named);
  return note;
}

void note_names(Batch& batch, const std::string& lead, const std::vector<std::string>& names) {
  if (!names.empty()) batch.notes.push_back(names_after(lead, names));
}

void limit_series(std::size_t count, const std::string& origin) {
  if (count <= kMostSeriesInAFile) return;
  throw InputError(
      fmt::format("{}: more than the limit of {} series; split it", origin, kMostSeriesInAFile));
}

Batch with_finite_values(Batch batch) {
  for (const auto& [id, series] : batch.series) {
    for (const HistoryPoint& point : series.points) {
      if (std::isfinite(point.value) && std::isfinite(point.spread.deviation)) continue;
      throw InputError(
          fmt::format("{}: a value of {} is too large", batch.origin, quote_input(id.name)));
    }
  }
  return batch;
}

Batch within_limits(Batch batch) {
  const std::string& origin = batch.origin;
  limit_series(batch.series.size(), origin);
  for (const auto& [id, series] : batch.series) {
    if (id.name.size() > kLongestImportedText) {
      throw InputError(fmt::format("{}: the name {} is longer than the limit of {} bytes", origin,
                                   quote_input(id.name), kLongestImportedText));
    }
  }
  return with_finite_values(std::move(batch));
}

Moment date_for_undated(const std::string& origin, const ImportOptions& options,
                        const char* lacks) {
  if (options.date) return *options.date;
  throw InputError(fmt::format(
      "{}: {}; say when it was measured, as with --date now or --date 2026-03-04", origin, lacks));
}

Moment context_moment(const std::string& date, const std::string& origin, DateOrder order) {
  if (const std::optional<Moment> moment = parse_moment(date, order)) return *moment;
  throw InputError(fmt::format(
      "{}: context.date is {}, not a date such as 2026-03-04T02:00:00Z; --dates settles the order "
      "of day and month",
      origin, quote_input(date)));
}

}  // namespace perfrig::harness
