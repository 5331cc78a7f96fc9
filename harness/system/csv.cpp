#include "harness/system/csv.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "harness/system/memory.h"
#include "harness/system/unicode.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kMostCsvColumns = 1000;
constexpr std::size_t kLongestCsvHeader = 64'000;
constexpr std::size_t kMostLinesAboveHeader = 100;
constexpr std::string_view kNoBreakSpace = "\u00a0";

// Also behind apostrophes of its own, which the reader must not take for ours.
bool reads_as_formula(std::string_view text) {
  for (text = trim(text); text.starts_with('\'');) text = trim(text.substr(1));
  return text.find_first_of("=+-@") == 0;
}

std::string_view without_guard(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && reads_as_formula(cell) ? 1 : 0);
}

// With its end, but no longer than a header may be. It is taken off `text`.
std::string_view take_csv_line(std::string_view& text) {
  std::string_view line = text.substr(0, kLongestCsvHeader);
  const auto* end = std::ranges::find_if(line, [](char c) { return c == '\n' || c == '\r'; });
  const auto length = static_cast<std::size_t>(end - line.begin());
  line = text.substr(0, length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

std::string column_title(std::string_view cell) {
  std::string title = to_lower(without_byte_order_mark(cell));
  std::erase(title, '"');
  return std::string(trim(title));
}

}  // namespace

std::string csv_inert(std::string_view text) {
  return std::string(reads_as_formula(text) ? "'" : "").append(text);
}

std::string csv_quoted(std::string_view text) {
  std::string cell(2 * text.size() + 2, '"');
  if (!text.empty()) cell.resize(::csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

std::string csv_cell(std::string_view text) {
  const bool plain = text.find_first_of(",;|\"\n\r\t") == std::string_view::npos;
  return plain ? csv_inert(text) : csv_quoted(csv_inert(text));
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find(kNoBreakSpace)) != std::string_view::npos;) {
    plain.append(text.substr(0, at)) += ' ';
    text.remove_prefix(at + kNoBreakSpace.size());
  }
  return std::string(trim(plain.append(text)));
}

bool has_csv_header(std::string_view text, const std::vector<std::string>& columns) {
  CsvReader reader;
  reader.rest_ = text;
  reader.columns_ = columns;
  return reader.find_header(columns.size());
}

CsvReader::CsvReader(std::string_view text, std::string origin, std::vector<std::string> columns,
                     std::size_t required, CsvTolerance tolerance)
    : rest_(text), origin_(std::move(origin)), columns_(std::move(columns)), tolerance_(tolerance) {
  if (!find_header(required)) {
    columns_.resize(required);
    throw InputError(fmt::format(
        "{}: found no header with the columns {}; it must be CSV in UTF-8, and starts {}", origin_,
        join(columns_, ", "), quote_input(trim(take_csv_line(text)))));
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
    header_text_ = take_csv_line(rest_);
    for (const char separator : {',', ';', '\t', '|'}) {
      header_.clear();
      for (const std::string_view cell : split(header_text_, separator))
        header_.push_back(column_title(cell));
      const auto present = [&](const std::string& it) {
        return std::ranges::count(header_, it) > 0;
      };
      separator_ = separator;
      if (std::all_of(columns_.data() + tolerance_.first_required, columns_.data() + required,
                      present))
        return true;
    }
  }
  return false;
}

bool CsvReader::next() {
  while (!rest_.empty()) {
    // Its quotes need not pair up.
    if (tolerance_.long_comments && rest_.starts_with("# ")) {
      take_csv_line(rest_);
      ++next_line_;
      continue;
    }
    read_row();
    cells_.clear();
    for (const std::string& cell : raw_cells_) {
      cells_.emplace_back(without_guard(with_plain_spaces(cell)));
    }
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    if (cells_.empty() || (cells_.size() == 1 && cells_[0].starts_with('#')) || is_header())
      continue;
    if (cells_.size() > header_.size() || header_[cells_.size() - 1].empty()) {
      if (tolerance_.long_comments && cells_[0].starts_with("# ")) continue;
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
  const std::string_view first = (*this)[has(0) ? 0 : tolerance_.first_required];
  if (first.empty() || (first.back() >= '0' && first.back() <= '9')) return false;
  return cells_.size() > 1 && cells_.size() <= header_.size() &&
         std::equal(cells_.begin(), cells_.end(), header_.begin(),
                    [](std::string_view cell, const std::string& title) {
                      return column_title(cell) == title;
                    });
}

// libcsv is fed a line at a time, so that it stops at the row's end and a refusal has its line.
void CsvReader::read_row() {
  constexpr int kStrict = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL;
  csv_parser parser{};
  ::csv_init(&parser, kStrict);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, ::csv_free);
  ::csv_set_delim(&parser, static_cast<unsigned char>(separator_));
  ::csv_set_space_func(&parser, [](unsigned char c) { return c == ' ' ? 1 : 0; });
  const auto add_cell = [](void* bytes, std::size_t size, void* self) {
    static_cast<CsvReader*>(self)->raw_cells_.emplace_back(static_cast<const char*>(bytes), size);
  };
  const auto end_row = [](int, void* self) { static_cast<CsvReader*>(self)->row_ended_ = true; };
  // Returns the text from a misplaced quote on.
  const auto feed = [&](std::string_view text, unsigned char options) {
    ::csv_set_opts(&parser, options);
    ::csv_set_blk_size(&parser, parser.entry_pos + text.size() + 1);
    text.remove_prefix(::csv_parse(&parser, text.data(), text.size(), add_cell, end_row, this));
    if (::csv_error(&parser) > CSV_EPARSE) Activity::throw_out_of_memory();
    return text;
  };
  line_ = next_line_;
  raw_cells_.clear();
  row_text_ = rest_;
  for (row_ended_ = false; !row_ended_ && !rest_.empty();) {
    const std::string_view line = take_csv_line(rest_);
    for (auto left = feed(line, kStrict); !left.empty(); left = feed(left.substr(1), kStrict)) {
      if (parser.quoted != 0) refuse("text follows the closing quote; double a quote that is text");
      // A quote in a cell that does not start with one is text, as in: 5" disk.
      feed(left.substr(0, 1), 0);
    }
    if (line.ends_with('\n') || line.ends_with('\r')) ++next_line_;
    if (raw_cells_.size() > kMostCsvColumns) {
      refuse(fmt::format("more than the limit of {} columns", kMostCsvColumns));
    }
  }
  row_text_.remove_suffix(rest_.size());
  if (::csv_fini(&parser, add_cell, nullptr, this) != 0) refuse("a quote is never closed");
}

std::string_view CsvReader::verbatim(std::size_t column) const {
  const std::size_t place = places_[column];
  return has(column) && place < raw_cells_.size() ? without_guard(raw_cells_[place]) : "";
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

std::string CsvReader::row_with(std::size_t column, std::string_view value) const {
  std::vector<std::string> cells(std::max(raw_cells_.size(), places_[column] + 1));
  std::ranges::transform(raw_cells_, cells.begin(),
                         [](const std::string& cell) { return csv_cell(without_guard(cell)); });
  cells[places_[column]] = csv_cell(value);
  return join(cells, std::string(1, separator_));
}

std::vector<std::string> CsvReader::titles() const {
  CsvReader header = *this;
  header.rest_ = without_byte_order_mark(header_text_);
  header.read_row();
  std::vector<std::string>& titles = header.raw_cells_;
  while (!titles.empty() && titles.back().empty()) titles.pop_back();
  return titles;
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
