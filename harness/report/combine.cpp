#include <algorithm>
#include <array>

#include "harness/report/describe.h"
#include "harness/results/exit_status.h"

namespace perfrig::harness {
namespace {

// Runs of different commands have different columns, so cells go by their column's title.
void append_rows(Table& all, const Table& part, const std::string& run_label) {
  std::vector<std::size_t> places;
  for (const Column& column : part.columns) {
    const auto found = std::ranges::find(all.columns, column.title, &Column::title);
    places.push_back(static_cast<std::size_t>(found - all.columns.begin()));
    if (found == all.columns.end()) all.columns.push_back(column);
  }
  for (const std::vector<Cell>& row : part.rows) {
    std::vector<Cell>& cells = all.rows.emplace_back(all.columns.size());
    cells[0].text = run_label;
    for (std::size_t i = 0; i < places.size(); ++i) cells[places[i]] = row.at(i);
  }
}

}  // namespace

Document combine(const std::vector<Document>& parts) {
  Document all{.title = "perfrig report", .data = {.columns = {{"run"}}}};
  const auto gravest =
      std::ranges::max_element(parts, {}, [](const Document& it) { return severity(it.status); });
  std::vector<Paragraph> headline;
  for (const Document& part : parts) {
    const std::string& label = part.subtitle;
    all.subtitle += (all.subtitle.empty() ? "" : " · ") + label;
    for (Paragraph finding : part.findings) {
      finding.text = label + ": " + finding.text;
      (&part == &*gravest && headline.empty() ? headline : all.findings)
          .push_back(std::move(finding));
    }
    for (Section section : part.sections) {
      section.title = label + ": " + section.title;
      all.sections.push_back(std::move(section));
    }
    for (TestCase test : part.cases) {
      test.suite = label + ": " + test.suite;
      all.cases.push_back(std::move(test));
    }
    append_rows(all.data, part.data, label);
  }
  for (std::vector<Cell>& row : all.data.rows) row.resize(all.data.columns.size());
  sort_by_tone(all.findings);
  all.findings.insert(all.findings.begin(), headline.begin(), headline.end());
  all.summary = gravest->summary;
  return all;
}

}  // namespace perfrig::harness
