#include "harness/report/document.h"

#include <algorithm>

namespace perfrig::harness {

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    const auto filled = [&](const std::vector<Cell>& row) { return !row[column].text.empty(); };
    if (std::ranges::any_of(table.rows, filled)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (std::vector<Cell>& row : table.rows) row.erase(row.begin() + offset);
  }
}

bool lead_with(Tone tone, std::vector<Paragraph>& findings) {
  const auto found = std::ranges::find(findings, tone, &Paragraph::tone);
  if (found == findings.end()) return false;
  std::rotate(findings.begin(), found, found + 1);
  return true;
}

}  // namespace perfrig::harness
