#include <fmt/core.h>

#include "harness/results/run_file.h"
#include "harness/system/csv.h"
#include "harness/system/unicode.h"
#include "harness/track/history_csv.h"

namespace perfrig::harness {
namespace {

// Nothing if some text needs the column `verbatim`, and that is not asked for.
std::optional<std::string> exported(HistoryStore& store, bool verbatim) {
  std::string csv = std::string(kExportHeader) + (verbatim ? ",verbatim\n" : "\n");
  bool faithful = true;
  const auto cell = [&](const std::string& text) {
    if (verbatim) return csv_quoted(csv_inert(text));
    faithful = faithful && is_utf8(text) && with_plain_spaces(text) == text;
    return csv_cell(text);
  };
  store.read(kEndOfTime, [&](const SeriesId& id, const HistorySeries& series) {
    const auto& [unit, better, exact] = series.traits;
    const std::string series_cell = cell(id.name);
    const std::string trait_cells =
        fmt::format("{},{},{},{}", cell(id.machine), cell(unit), better ? name(*better) : "",
                    !exact   ? ""
                    : *exact ? "yes"
                             : "no");
    for (const auto& [when, value, build] : series.points) {
      // Not format_to(), for which Clang 16 asks a name that a libfmt built by GCC lacks.
      csv += fmt::format("{},{},{},{},{},{},{}{}\n", to_string(when), series_cell, value,
                         cell(build->commit), trait_cells, cell(build->kernel), cell(build->perf),
                         verbatim ? ",yes" : "");
    }
  });
  return faithful ? std::optional(std::move(csv)) : std::nullopt;
}

}  // namespace

std::string export_csv(HistoryStore& store) {
  std::optional<std::string> plain = exported(store, false);
  return plain ? std::move(*plain) : *exported(store, true);
}

}  // namespace perfrig::harness
