// CSV as programs and spreadsheets write it: RFC 4180 with any line end, and a comma, semicolon,
// tab or bar between cells. libcsv parses and quotes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness {

// With an apostrophe before text that a spreadsheet would run as a formula. CsvReader takes it off.
std::string csv_inert(std::string_view text);
std::string csv_quoted(std::string_view text);
// `text` as one cell: inert, and quoted if need be.
std::string csv_cell(std::string_view text);

// `text` as CsvReader gives it back: trimmed, and with a space for each no-break space, which must
// not make a pasted name another name.
std::string with_plain_spaces(std::string_view text);

struct CsvTolerance {
  // A row that starts with "# " is a comment however many cells it has. Only for a file in which no
  // row of data can start so.
  bool long_comments = false;
  // The required columns before this one may be absent after all.
  std::size_t first_required = 0;
};

// Whether a CsvReader would find a header with all of these columns.
bool has_csv_header(std::string_view text, const std::vector<std::string>& columns);

// Reads rows by their columns' names. Lines above the header, empty rows, repeats of the header and
// lines of one cell that start with # are passed over. Failures are InputErrors that name the line.
class CsvReader {
 public:
  // `text` must outlive the reader. The header is the first line that has the first `required` of
  // the `columns`, in any order and letter case.
  CsvReader(std::string_view text, std::string origin, std::vector<std::string> columns,
            std::size_t required, CsvTolerance tolerance = {});

  // Moves to the next row, if there is one.
  bool next();

  // The current row's cell for that place in `columns`, trimmed; empty if the file has no such
  // column. It is valid until next().
  std::string_view operator[](std::size_t column) const;
  // The same cell, not trimmed if it is in quotes.
  std::string_view verbatim(std::size_t column) const;

  // `values`, one for each of the `columns`, as a line that can be appended to this file.
  std::string line_of(const std::vector<std::string>& values) const;

  // The current row as a line with `value` in that column, and the text that it would replace.
  // Neither has a line end.
  std::string row_with(std::size_t column, std::string_view value) const;
  std::string_view row_text() const {
    return row_text_.substr(0, row_text_.find_last_not_of("\r\n") + 1);
  }

  // The header's titles as the file spells them, and the row's cells up to the last that has text.
  std::vector<std::string> titles() const;
  const std::vector<std::string>& cells() const { return cells_; }
  // How many cells the row has, with the empty ones.
  std::size_t width() const { return raw_cells_.size(); }
  // False for a last row without a line end, which may have been cut.
  bool ends_line() const { return row_text_.ends_with('\n') || row_text_.ends_with('\r'); }

  bool has(std::size_t column) const { return places_[column] < header_.size(); }
  std::size_t place(std::size_t column) const { return places_[column]; }
  char separator() const { return separator_; }
  // The header's other titles.
  std::vector<std::string> unknown_columns() const;

  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  friend bool has_csv_header(std::string_view text, const std::vector<std::string>& columns);
  CsvReader() = default;

  bool find_header(std::size_t required);
  bool is_header() const;
  void read_row();

  std::string_view rest_;
  std::string origin_;
  std::vector<std::string> columns_;
  CsvTolerance tolerance_;
  char separator_ = ',';
  std::string_view header_text_;
  std::string_view row_text_;
  std::vector<std::string> header_;
  std::vector<std::size_t> places_;
  // Where the current row starts, and the next.
  std::size_t line_ = 1;
  std::size_t next_line_ = 1;
  // The row's cells as the file has them, and as operator[] gives them.
  std::vector<std::string> raw_cells_;
  std::vector<std::string> cells_;
  bool row_ended_ = false;
};

}  // namespace perfrig::harness
