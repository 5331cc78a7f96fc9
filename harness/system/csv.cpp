#include "harness/system/csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kMostCsvColumns = 1000;
constexpr std::size_t kLongestCsvHeader = 64'000;
// For any cell, before it is copied. Callers have tighter limits for the text that they keep.
constexpr std::size_t kLongestCsvCell = 1'000'000;
constexpr std::size_t kMostLinesAboveHeader = 100;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\u00a0";

// Also behind apostrophes of its own, which the reader must not take for ours.
bool reads_as_formula(std::string_view text) {
  text = trim(text);
  while (text.starts_with('\'')) text.remove_prefix(1);
  return trim(text).find_first_of("=+-@") == 0;
}

// Without its end, which is taken off `text` too.
std::string_view take_csv_line(std::string_view& text) {
  const std::string_view line =
      text.substr(0, text.substr(0, kLongestCsvHeader).find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line.substr(0, kLongestCsvHeader);
}

std::string column_title(std::string_view cell) {
  if (cell.starts_with(kByteOrderMark)) cell.remove_prefix(kByteOrderMark.size());
  std::string title = to_lower(cell);
  std::erase(title, '"');
  return std::string(trim(title));
}

}  // namespace

std::string csv_inert(std::string_view text) {
  return std::string(reads_as_formula(text) ? "'" : "").append(text);
}

std::string csv_quoted(std::string_view text) {
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string csv_cell(std::string_view text) {
  const bool plain = text.find_first_of(",;|\"\n\r\t") == std::string_view::npos;
  return plain ? csv_inert(text) : csv_quoted(csv_inert(text));
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const bool space = text.starts_with(kNoBreakSpace);
    plain += space ? ' ' : text.front();
    text.remove_prefix(space ? kNoBreakSpace.size() : 1);
  }
  return std::string(trim(plain));
}

std::string quote_input(std::string_view text) {
  constexpr std::size_t kLongestShown = 80;
  std::string shown(text.substr(0, kLongestShown));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' '; }, '?');
  return "'" + shown + (text.size() > kLongestShown ? "...'" : "'");
}

CsvReader::CsvReader(std::string_view text, std::string origin, std::vector<std::string> columns,
                     std::size_t required)
    : rest_(text), origin_(std::move(origin)), columns_(std::move(columns)) {
  if (!find_header(required)) {
    columns_.resize(required);
    throw InputError(fmt::format(
        "{}: found no header with the columns {}; it must be CSV in UTF-8, and starts {}", origin_,
        join(columns_, ", "), quote_input(take_csv_line(text))));
  }
  for (const std::string& column : columns_) {
    if (std::ranges::count(header_, column) > 1) refuse("the column '" + column + "' stands twice");
    places_.push_back(
        static_cast<std::size_t>(std::ranges::find(header_, column) - header_.begin()));
  }
}

bool CsvReader::find_header(std::size_t required) {
  while (!rest_.empty() && next_line_ <= kMostLinesAboveHeader) {
    line_ = next_line_++;
    const std::string_view line = take_csv_line(rest_);
    for (const char separator : {',', ';', '\t', '|'}) {
      header_.clear();
      for (const std::string_view cell : split(line, separator))
        header_.push_back(column_title(cell));
      const auto present = [&](const std::string& it) {
        return std::ranges::count(header_, it) > 0;
      };
      separator_ = separator;
      if (std::all_of(columns_.data(), columns_.data() + required, present)) return true;
    }
  }
  return false;
}

bool CsvReader::next() {
  while (!rest_.empty()) {
    read_row();
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    if (cells_.empty() || (cells_.size() == 1 && cells_[0].starts_with('#')) || is_header())
      continue;
    if (cells_.size() > header_.size() || header_[cells_.size() - 1].empty()) {
      refuse(
          fmt::format("cell {} has no column in the header; put quotes around text that holds '{}'",
                      cells_.size(), separator_));
    }
    return true;
  }
  return false;
}

// As in files that were joined end to end.
bool CsvReader::is_header() const {
  const std::string_view first = (*this)[0];
  if (first.empty() || (first.back() >= '0' && first.back() <= '9')) return false;
  return cells_.size() > 1 && cells_.size() <= header_.size() &&
         std::equal(cells_.begin(), cells_.end(), header_.begin(),
                    [](std::string_view cell, const std::string& title) {
                      return column_title(cell) == title;
                    });
}

void CsvReader::read_row() {
  line_ = next_line_++;
  cells_.clear();
  rewritten_.clear();
  while (true) {
    std::string_view cell = read_cell();
    if (cell.size() > kLongestCsvCell) {
      refuse(fmt::format("a cell is longer than the limit of {} bytes", kLongestCsvCell));
    }
    const bool plain = cell.find(kNoBreakSpace) == std::string_view::npos;
    cell = plain ? trim(cell) : rewritten_.emplace_back(with_plain_spaces(cell));
    if (cell.starts_with('\'') && reads_as_formula(cell.substr(1))) cell.remove_prefix(1);
    cells_.push_back(cell);
    if (cells_.size() > kMostCsvColumns) {
      refuse(fmt::format("more than the limit of {} columns", kMostCsvColumns));
    }
    if (!rest_.starts_with(separator_)) break;
    rest_.remove_prefix(1);
  }
  take_csv_line(rest_);
}

std::string_view CsvReader::read_cell() {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  if (rest_.starts_with('"')) return read_quoted_cell();
  const char* end = rest_.data();
  for (const char* last = end + std::min(rest_.size(), kLongestCsvCell + 1); end != last; ++end) {
    if (*end == separator_ || *end == '\n' || *end == '\r') break;
  }
  const std::string_view cell(rest_.data(), static_cast<std::size_t>(end - rest_.data()));
  rest_.remove_prefix(cell.size());
  return cell;
}

std::string_view CsvReader::read_quoted_cell() {
  std::string& cell = rewritten_.emplace_back();
  while (rest_.starts_with('"')) {
    const std::size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) refuse("a quote is never closed");
    cell += rest_.substr(1, std::min(close - 1, kLongestCsvCell + 1));
    // Which read_row() refuses.
    if (cell.size() > kLongestCsvCell) return cell;
    rest_.remove_prefix(close + 1);
    if (rest_.starts_with('"')) cell += '"';
  }
  next_line_ += static_cast<std::size_t>(std::ranges::count(cell, '\n'));
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  if (!rest_.empty() && rest_[0] != separator_ && rest_[0] != '\n' && rest_[0] != '\r') {
    refuse("text follows the closing quote of " + quote_input(cell) +
           "; double a quote that is text");
  }
  return cell;
}

std::string_view CsvReader::operator[](std::size_t column) const {
  return places_[column] < cells_.size() ? cells_[places_[column]] : std::string_view();
}

std::string CsvReader::line_of(const std::vector<std::string>& values) const {
  std::vector<std::string> cells(header_.size());
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (has(column)) {
      cells[places_[column]] = csv_cell(values[column]);
    } else if (!values[column].empty()) {
      refuse("the header lacks the column '" + columns_[column] + "'; add it");
    }
  }
  return join(cells, std::string(1, separator_));
}

std::vector<std::string> CsvReader::unknown_columns() const {
  std::vector<std::string> unknown;
  for (const std::string& title : header_) {
    if (!title.empty() && std::ranges::count(columns_, title) == 0) unknown.push_back(title);
  }
  return unknown;
}

void CsvReader::refuse(const std::string& cause) const {
  throw InputError(fmt::format("{}, line {}: {}", origin_, line_, cause));
}

}  // namespace perfrig::harness
