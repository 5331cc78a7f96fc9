#include "harness/report/terminal_text.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "harness/report/text_format.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kColumnGap = 2;

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

// Breaks at spaces, and within a word only if it is wider than a line.
Lines wrapped(std::string_view raw, std::size_t width) {
  const std::string text = printable_line(raw);
  if (display_width(text) <= width) return {text};
  Lines lines(1);
  std::size_t column = 0;
  const auto new_line = [&] {
    lines.emplace_back();
    column = 0;
  };
  for (const std::string_view word : words(text)) {
    if (column > 0 && column + 1 + display_width(word) > width) new_line();
    const std::string spaced = (column > 0 ? " " : "") + std::string(word);
    for (auto next = spaced.begin(); next != spaced.end();) {
      const auto start = next;
      next = std::find_if(start + 1, spaced.end(), starts_character);
      const std::size_t columns = display_width({start, next});
      if (column > 0 && column + columns > width) new_line();
      column += columns;
      lines.back().append(start, next);
    }
  }
  return lines;
}

// Takes from the column that has most to give. None if the table fits only with its words broken.
std::vector<std::size_t> column_widths(const Table& table, std::size_t room) {
  std::vector<std::size_t> widths(table.columns.size());
  std::vector<std::size_t> unbroken(widths.size());
  const auto widen = [&](std::size_t column, std::string_view raw, bool may_wrap) {
    const std::string text = printable_line(raw);
    widths.at(column) = std::max(widths.at(column), std::min(display_width(text), room));
    for (const std::string_view word :
         may_wrap ? words(text) : std::vector<std::string_view>{text}) {
      unbroken[column] = std::max(unbroken[column], std::min(display_width(word), room / 2));
    }
  };
  for (std::size_t i = 0; i < widths.size(); ++i) {
    widen(i, table.columns[i].title, true);
    for (const auto& row : table.rows) widen(i, row.at(i).text, !table.columns[i].numeric);
  }
  while (std::reduce(widths.begin(), widths.end(), kColumnGap * widths.size()) > room) {
    std::size_t* widest = nullptr;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] > unbroken[i] && (widest == nullptr || widths[i] > *widest))
        widest = &widths[i];
    }
    if (widest == nullptr) return {};
    --*widest;
  }
  return widths;
}

}  // namespace

std::string TerminalText::paint(const std::string& text, Tone tone, bool bold) const {
  constexpr std::array kCodes = {"", "32", "31", "33", "2"};
  std::string code = kCodes.at(static_cast<std::size_t>(tone));
  if (bold) code.insert(0, code.empty() ? "1" : "1;");
  if (!style_.colour || code.empty() || text.empty()) return text;
  return "\x1b[" + code + "m" + text + "\x1b[0m";
}

Lines TerminalText::paragraph(const Paragraph& paragraph, const std::string& bullet,
                              bool bold) const {
  Lines lines = wrapped(paragraph.text, style_.width - bullet.size());
  for (std::string& line : lines) {
    line = (&line == lines.data() ? bullet : std::string(bullet.size(), ' ')) +
           paint(line, paragraph.tone, bold);
  }
  return lines;
}

Lines TerminalText::row(const std::vector<Cell>& cells, const std::vector<Column>& columns,
                        const std::vector<std::size_t>& widths) const {
  std::vector<Lines> texts;
  texts.reserve(cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) texts.push_back(wrapped(cells[i].text, widths[i]));
  Lines lines(texts.empty() ? 0 : std::ranges::max(texts, {}, &Lines::size).size());
  for (std::size_t at = 0; at < lines.size(); ++at) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string text = at < texts[i].size() ? texts[i][at] : "";
      const std::string padding(widths[i] - std::min(widths[i], display_width(text)), ' ');
      const std::string painted = paint(text, cells[i].tone);
      lines[at].append(kColumnGap, ' ');
      lines[at] += columns[i].numeric ? padding + painted : painted + padding;
    }
    lines[at].erase(lines[at].find_last_not_of(' ') + 1);
  }
  return lines;
}

std::vector<Lines> TerminalText::table(const Table& table) const {
  const std::vector<std::size_t> widths = column_widths(table, style_.width);
  if (widths.empty()) {
    std::vector<Lines> sentences(1);
    for (const auto& cells : table.rows) {
      std::vector<std::string> parts;
      parts.reserve(cells.size());
      for (std::size_t i = 0; i < cells.size(); ++i)
        parts.push_back(table.columns[i].title + ": " + cells[i].text);
      sentences.push_back(paragraph({join(parts, "; ")}, "  "));
    }
    return sentences;
  }
  std::vector<Cell> header;
  header.reserve(table.columns.size());
  for (const Column& column : table.columns) header.push_back({column.title, Tone::kMuted});
  std::vector<Lines> rows{row(header, table.columns, widths)};
  for (const auto& cells : table.rows) rows.push_back(row(cells, table.columns, widths));
  return rows;
}

Lines TerminalText::block(const Block& block) const {
  if (const auto* heading = std::get_if<Heading>(&block))
    return paragraph({heading->text}, "", true);
  if (const auto* text = std::get_if<Paragraph>(&block)) return paragraph(*text);
  Lines lines;
  if (const auto* rows = std::get_if<Table>(&block)) {
    for (const Lines& row : table(*rows)) append(lines, row);
  } else if (const auto* verbatim = std::get_if<Preformatted>(&block)) {
    // Left as it is, so that it can be pasted into a shell.
    lines.push_back(printable(verbatim->text));
    if (lines[0].ends_with('\n')) lines[0].pop_back();
  }
  return lines;
}

}  // namespace perfrig::harness
