#include <fmt/format.h>

#include "harness/results/run_file.h"
#include "harness/system/csv.h"
#include "harness/system/unicode.h"
#include "harness/track/history_csv.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

std::string export_csv(HistoryStore& store) {
  std::string csv = join(history_columns(), ",") + '\n';
  store.read(kEndOfTime, [&](const SeriesId& id, const HistorySeries& series) {
    bool verbatim = false;
    const auto cell = [&](const std::string& text) {
      if (is_utf8(text) && with_plain_spaces(text) == text) return csv_cell(text);
      verbatim = true;
      return csv_quoted(csv_inert(text));
    };
    const auto& [unit, better, exact, ratio] = series.traits;
    const std::string series_cell = cell(id.name);
    const std::string trait_cells =
        fmt::format("{},{},{},{}", cell(id.machine), cell(unit), better ? name(*better) : "",
                    !exact   ? ""
                    : *exact ? "yes"
                             : "no");
    const std::string ratio_cells = cell(ratio.time) + ',' + cell(ratio.naive);
    const std::string program_cell = cell(series.program);
    for (const auto& [when, value, build, spread] : series.points) {
      // Not format_to(), for which Clang 16 asks a name that a libfmt built by GCC lacks.
      csv += fmt::format("{},{},{},{},{},{},{},{},", to_string(when), series_cell, value,
                         cell(build->commit), trait_cells, cell(build->kernel), cell(build->perf),
                         ratio_cells);
      csv += verbatim ? "yes," : ",";
      csv += spread.count > 0 ? fmt::format("{},{},", spread.count, spread.deviation) : ",,";
      csv.append(program_cell) += '\n';
    }
  });
  return csv;
}

}  // namespace perfrig::harness
