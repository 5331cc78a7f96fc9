#include "harness/report/document.h"

#include <algorithm>
#include <tuple>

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

void sort_by_tone(std::vector<Paragraph>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Paragraph& finding) {
    return std::tuple(finding.tone != Tone::kBad, finding.tone != Tone::kWarning,
                      finding.tone == Tone::kMuted);
  });
}

}  // namespace perfrig::harness
