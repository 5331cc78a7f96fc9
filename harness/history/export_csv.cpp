#include <fmt/core.h>

#include "harness/history/history_csv.h"
#include "harness/results/run_file.h"
#include "harness/system/csv.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

std::string export_csv(HistoryStore& store) {
  std::string csv = join(history_columns(), ",") + '\n';
  store.read(kEndOfTime, [&](const SeriesId& id, const HistorySeries& series) {
    const auto& [unit, better, exact] = series.traits;
    const std::string series_cell = csv_cell(id.name);
    const std::string trait_cells = fmt::format("{},{},{},{}", csv_cell(id.machine), csv_cell(unit),
                                                better ? name(*better) : "",
                                                !exact   ? ""
                                                : *exact ? "yes"
                                                         : "no");
    for (const auto& [when, value, build] : series.points) {
      // Not format_to(), for which Clang 16 asks a name that a libfmt built by GCC lacks.
      csv += fmt::format("{},{},{},{},{},{},{}\n", to_string(when), series_cell, value,
                         csv_cell(build->commit), trait_cells, csv_cell(build->kernel),
                         csv_cell(build->perf));
    }
  });
  return csv;
}

}  // namespace perfrig::harness
