// Aligned text. The findings come last, where they stay on the screen.
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "harness/report/formats.h"
#include "harness/report/text_format.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

class TerminalPainter {
 public:
  explicit TerminalPainter(const TerminalStyle& style) : style_(style) {}

  std::string bold(std::string_view text) const { return paint(printable_line(text), "1"); }

  std::string operator()(const Heading& heading) const { return "\n" + bold(heading.text) + "\n"; }
  std::string operator()(const Paragraph& paragraph) const {
    return "\n" + sentence(paragraph, 0) + "\n";
  }
  std::string operator()(const Preformatted& block) const {
    const std::string text = printable(block.text);
    return "\n" + text + (text.ends_with('\n') ? "" : "\n");
  }
  std::string operator()(const Figure& /*unused*/) const { return ""; }

  std::string operator()(const Table& table) const {
    std::vector<Cell> header;
    header.reserve(table.columns.size());
    for (const Column& column : table.columns) header.push_back({column.title, Tone::kMuted});
    std::vector<std::size_t> widths(header.size());
    const auto widen = [&](const std::vector<Cell>& row) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        widths.at(i) = std::max(widths.at(i), display_width(printable_line(row[i].text)));
      }
    };
    widen(header);
    std::ranges::for_each(table.rows, widen);
    std::string text = "\n" + table_row(header, table.columns, widths);
    for (const std::vector<Cell>& row : table.rows) text += table_row(row, table.columns, widths);
    return text;
  }

  // Text that starts at column `indent`, as its further lines do.
  std::string sentence(const Paragraph& paragraph, std::size_t indent) const {
    constexpr std::size_t kLeastRoom = 24;
    const std::string text = printable_line(paragraph.text);
    if (style_.width < indent + kLeastRoom) return paint(text, paragraph.tone);
    std::string wrapped;
    std::size_t column = indent;
    for (const std::string_view word : words(text)) {
      if (column > indent) {
        const bool fits = column + 1 + display_width(word) <= style_.width;
        wrapped += fits ? " " : "\n" + std::string(indent, ' ');
        column = fits ? column + 1 : indent;
      }
      wrapped += word;
      column += display_width(word);
    }
    return paint(wrapped, paragraph.tone);
  }

 private:
  std::string table_row(const std::vector<Cell>& row, const std::vector<Column>& columns,
                        const std::vector<std::size_t>& widths) const {
    std::string line;
    std::size_t indent = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string text = printable_line(row[i].text);
      const std::string padding(widths[i] - display_width(text), ' ');
      line += "  ";
      indent += 2;
      if (columns[i].numeric) {
        line += padding + paint(text, row[i].tone);
      } else if (i + 1 < row.size()) {
        line += paint(text, row[i].tone) + padding;
      } else {
        line += sentence({text, row[i].tone}, indent);
      }
      indent += widths[i];
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }

  std::string paint(const std::string& text, Tone tone) const {
    constexpr std::array kCodes = {"", "32", "31", "33", "2"};
    return paint(text, kCodes.at(static_cast<std::size_t>(tone)));
  }
  std::string paint(const std::string& text, const std::string& code) const {
    if (!style_.colour || code.empty() || text.empty()) return text;
    return "\x1b[" + code + "m" + text + "\x1b[0m";
  }

  TerminalStyle style_;
};

}  // namespace

TerminalStyle terminal_style(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0) return {};
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return {.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb",
          .width = size.ws_col};
}

std::string render_terminal(const Document& document, const TerminalStyle& style) {
  const TerminalPainter painter(style);
  std::string text = painter.bold(document.title) + "\n";
  if (!document.subtitle.empty()) {
    text += painter.sentence({document.subtitle, Tone::kMuted}, 0) + "\n";
  }
  for (const Section& section : document.sections) {
    if (section.detail) continue;
    std::string body;
    for (const Block& block : section.blocks) {
      if (body.empty() && std::holds_alternative<Heading>(block)) body = "\n";
      body += std::visit(painter, block);
    }
    if (!body.empty()) text += "\n" + painter.bold(section.title) + body;
  }
  if (!document.findings.empty()) text += "\n";
  for (const Paragraph& finding : document.findings) {
    text += "- " + painter.sentence(finding, 2) + "\n";
  }
  return text;
}

}  // namespace perfrig::harness
