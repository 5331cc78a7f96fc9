// RFC 4180, with line feeds.
#include <cmath>

#include "harness/report/formats.h"
#include "harness/report/text_format.h"
#include "harness/system/csv.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string csv_field(std::string_view raw, bool numeric) {
  std::string text = printable(raw);
  if (numeric && std::isfinite(parse_number<double>(text).value_or(NAN))) return text;
  return csv_cell(text);
}

std::string render_csv(const Document& document) {
  const Table& table = document.data;
  if (table.columns.empty()) return "";
  std::vector<std::string> fields;
  fields.reserve(table.columns.size());
  for (const Column& column : table.columns) fields.push_back(csv_field(column.title, false));
  std::string csv = join(fields, ",") + '\n';
  for (const std::vector<Cell>& row : table.rows) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      fields[i] = csv_field(row.at(i).text, table.columns[i].numeric);
    }
    csv += join(fields, ",") + '\n';
  }
  return csv;
}

}  // namespace

const ReportFormat kCsvFormat{"csv", "Write the figures as CSV", "report.csv", render_csv, true};

}  // namespace perfrig::harness
