#include <fmt/format.h>

#include "harness/stat/formats.h"
#include "harness/system/csv.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using CsvFields = std::vector<std::string>;

void add_csv_line(std::string& out, CsvFields fields, const std::string& separator) {
  for (std::string& field : fields) {
    if (field.find(separator) != std::string::npos ||
        field.find_first_of("\"\n\r") != std::string::npos || field.starts_with('#')) {
      field = csv_quoted(field);
    }
  }
  out.append(join(fields, separator)).push_back('\n');
}

CsvFields csv_place(const StatRow& row, const StatPage& page, const StatOptions& options) {
  CsvFields fields;
  if (page.time) {
    fields.push_back(stat_time_text(*page.time));
  } else if ((options.summary || options.interval.count() > 0) && options.summary_column) {
    fields.emplace_back("summary");
  }
  if (options.breakdown != StatBreakdown::kNone) fields.push_back(csv_inert(row.place));
  if (breakdown_has_cpus(options.breakdown)) fields.push_back(std::to_string(row.cpus));
  return fields;
}

CsvFields csv_count(const StatRow& row, const StatPage& page, const StatOptions& options) {
  CsvFields fields{stat_count_text(row), csv_inert(row.unit), csv_inert(row.event)};
  if (page.has_cgroups) fields.push_back(csv_inert(row.cgroup));
  if (options.runs > 1) fields.push_back(fmt::format("{:.2f}%", 100 * row.count.noise));
  fields.push_back(fmt::format("{:.0f}", row.count.running));
  fields.push_back(fmt::format("{:.2f}", percent_running(row.count)));
  return fields;
}

// Each further figure gets a line of its own, on which the count's columns are empty.
void add_csv_row(std::string& out, const StatRow& row, const StatPage& page,
                 const StatOptions& options) {
  const CsvFields count = csv_count(row, page, options);
  for (std::size_t at = 0; at == 0 || at < row.figures.size(); ++at) {
    CsvFields fields = csv_place(row, page, options);
    for (const std::string& field : count) {
      fields.push_back(at == 0 && !row.event.empty() ? field : "");
    }
    const StatFigure* figure = at < row.figures.size() ? &row.figures[at] : nullptr;
    fields.push_back(figure != nullptr ? stat_figure_text(figure->value, figure->decimals) : "");
    fields.push_back(figure != nullptr ? csv_inert(figure->unit) : "");
    add_csv_line(out, std::move(fields), options.separator);
  }
}

// perf ends these lines with a separator.
std::string csv_metric_table(const StatPage& page, const StatOptions& options) {
  std::string out;
  if (page.first) {
    CsvFields names;
    if (page.time) names.emplace_back("time");
    if (options.breakdown != StatBreakdown::kNone) {
      names.emplace_back(breakdown_noun(options.breakdown));
    }
    if (breakdown_has_cpus(options.breakdown)) names.emplace_back("cpus");
    for (const StatFigure& figure : page.rows.front().figures) {
      names.push_back(csv_inert(figure.unit));
    }
    names.emplace_back();
    add_csv_line(out, std::move(names), options.separator);
  }
  for (const StatRow& row : page.rows) {
    CsvFields fields = csv_place(row, page, options);
    for (const StatFigure& figure : row.figures) {
      fields.push_back(stat_figure_text(figure.value, figure.decimals));
    }
    fields.emplace_back();
    add_csv_line(out, std::move(fields), options.separator);
  }
  return out;
}

}  // namespace

std::string stat_page_as_csv(const StatPage& page, const StatOptions& options) {
  if (options.metric_only) return csv_metric_table(page, options);
  std::string out;
  for (const StatRow& row : page.rows) add_csv_row(out, row, page, options);
  return out;
}

}  // namespace perfrig::harness
