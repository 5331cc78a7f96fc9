// GitHub's Markdown, for a CI job's summary.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "harness/report/formats.h"
#include "harness/report/text_format.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string markdown_text(std::string_view raw) {
  const std::string text = printable_line(trim(raw));
  const auto alphanumeric = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    // Within a word, as in time_ns, an underscore means nothing.
    const bool special =
        c == '_' ? !(alphanumeric(at - 1) && alphanumeric(at + 1)) : contains("\\`*[]|~#$", c);
    if (special) escaped += '\\';
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return escaped;
}

std::string markdown_toned(std::string_view raw, Tone tone) {
  const std::string text = markdown_text(raw);
  return tone == Tone::kBad && !text.empty() ? "**" + text + "**" : text;
}

// At the start of a line, "- " and "1. " would begin a list, and "---" would draw a rule.
std::string markdown_line(const Paragraph& paragraph) {
  std::string text = markdown_toned(paragraph.text, paragraph.tone);
  const std::size_t at = text.find_first_not_of("0123456789");
  if (at == std::string::npos) return text;
  const std::string marker = (text + " ").substr(at, 2);
  if (at == 0 ? text[0] == '-' || text[0] == '+' : marker == ". " || marker == ") ") {
    text.insert(at, "\\");
  }
  return text;
}

struct MarkdownBlock {
  std::string operator()(const Heading& heading) const {
    return "\n### " + markdown_text(heading.text) + "\n";
  }
  std::string operator()(const Paragraph& paragraph) const {
    return "\n" + markdown_line(paragraph) + "\n";
  }
  std::string operator()(const Table& table) const {
    std::string text = "\n|";
    std::string rule = "|";
    for (const Column& column : table.columns) {
      text += " " + markdown_text(column.title) + " |";
      rule += column.numeric ? " ---: |" : " --- |";
    }
    text += "\n" + rule + "\n";
    for (const std::vector<Cell>& row : table.rows) {
      text += "|";
      for (const Cell& cell : row) text += " " + markdown_toned(cell.text, cell.tone) + " |";
      text += "\n";
    }
    return text;
  }
  std::string operator()(const Preformatted& block) const {
    const std::string text = printable(block.text);
    std::size_t longest = 2;
    std::size_t ticks = 0;
    for (const char c : text) {
      ticks = c == '`' ? ticks + 1 : 0;
      longest = std::max(longest, ticks);
    }
    return fmt::format("\n{0}\n{1}{2}{0}\n", std::string(longest + 1, '`'), text,
                       text.ends_with('\n') ? "" : "\n");
  }
  std::string operator()(const Figure& /*unused*/) const { return ""; }
};

std::string render_markdown(const Document& document) {
  std::string text = "# " + markdown_text(document.title) + "\n";
  if (!document.subtitle.empty()) text += MarkdownBlock()(Paragraph{document.subtitle});
  if (!document.findings.empty()) text += "\n";
  for (const Paragraph& finding : document.findings) text += "- " + markdown_line(finding) + "\n";
  for (const Section& section : document.sections) {
    if (section.detail) continue;
    std::string body;
    for (const Block& block : section.blocks) body += std::visit(MarkdownBlock(), block);
    if (!body.empty()) text += "\n## " + markdown_text(section.title) + "\n" + body;
  }
  return text;
}

}  // namespace

const ReportFormat kMarkdownFormat{"markdown", "Write a summary for a CI job", "report.md",
                                   render_markdown};

}  // namespace perfrig::harness
