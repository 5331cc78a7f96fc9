// What a terminal shows of a document: the verdict, one screen, or everything.
#include <fmt/format.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstdlib>

#include "harness/report/terminal_text.h"
#include "harness/report/text_format.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Of the smallest usual terminal, less the prompt and one line on standard error.
constexpr std::size_t kScreenLines = 22;

// Puts an empty line between the two.
void add_part(Lines& lines, const Lines& part) {
  if (!lines.empty() && !part.empty()) lines.emplace_back();
  append(lines, part);
}

// As many of the `items` as fit into `room` lines, and how many those are.
std::pair<Lines, std::size_t> fitting(const std::vector<Lines>& items, std::size_t room) {
  Lines lines;
  std::size_t count = 0;
  for (; count < items.size() && lines.size() + items[count].size() <= room; ++count) {
    lines.insert(lines.end(), items[count].begin(), items[count].end());
  }
  return {lines, count};
}

Lines headline_of(const Document& document, const TerminalText& text) {
  return document.findings.empty() ? Lines() : text.paragraph(document.findings[0], "", true);
}

std::vector<Lines> other_findings(const Document& document, const TerminalText& text) {
  std::vector<Lines> findings;
  for (std::size_t i = 1; i < document.findings.size(); ++i) {
    findings.push_back(text.paragraph(document.findings[i], "- "));
  }
  return findings;
}

Lines whole_report(const Document& document, const TerminalText& text, bool with_detail) {
  Lines lines = headline_of(document, text);
  add_part(lines, fitting(other_findings(document, text), SIZE_MAX).first);
  for (const Section& section : document.sections) {
    if (section.detail && !with_detail) continue;
    Lines body;
    for (const Block& block : section.blocks) add_part(body, text.block(block));
    if (body.empty()) continue;
    add_part(lines, text.block(Heading{section.title}));
    append(lines, body);
  }
  return lines;
}

Lines one_screen(const Document& document, const TerminalText& text, const std::string& page) {
  constexpr std::size_t kLongestHeadline = 8;
  // The empty lines between the parts, and the two lines that say where the rest is.
  constexpr std::size_t kFrame = 5;
  Lines lines = headline_of(document, text);
  if (lines.size() > kLongestHeadline) {
    lines.resize(kLongestHeadline);
    lines.back() = "…";
  }
  const std::size_t room = kScreenLines - kFrame - lines.size();
  const std::vector<Lines> findings = other_findings(document, text);
  const std::vector<Lines> rows =
      document.summary.rows.empty() ? std::vector<Lines>() : text.table(document.summary);
  // A warning may take half of the room from the table, which has the first claim on the rest.
  const std::size_t claimed = fitting(findings, room / 2).first.size();
  auto [table, rows_shown] = fitting(rows, room - claimed);
  if (rows_shown == 1) table.clear();
  const auto [others, findings_shown] = fitting(findings, room - table.size());
  add_part(lines, table);
  add_part(lines, others);

  std::vector<std::string> left_out;
  if (const std::size_t more =
          document.summary.rows.size() - (table.empty() ? 0 : rows_shown - 1)) {
    left_out.push_back(count_of(more, "more row"));
  }
  if (const std::size_t more = findings.size() - findings_shown) {
    left_out.push_back(count_of(more, "more finding"));
  }
  if (left_out.empty() && std::ranges::all_of(document.sections, &Section::detail)) return lines;
  add_part(lines, text.paragraph({fmt::format("--verbose shows {}{}the details; so does {}.",
                                              join(left_out, ", "), left_out.empty() ? "" : " and ",
                                              page.empty() ? "--html PATH" : page),
                                  Tone::kMuted}));
  return lines;
}

}  // namespace

TerminalStyle terminal_style(int fd) {
  constexpr std::size_t kNarrowestTerminal = 40;
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  TerminalStyle style;
  if (winsize size{}; ::ioctl(fd, TIOCGWINSZ, &size) == 0) {
    style.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    if (size.ws_col > 0) style.width = size.ws_col;
  }
  style.width = std::max<std::size_t>(
      kNarrowestTerminal, parse_number<std::uint16_t>(variable("COLUMNS")).value_or(style.width));
  return style;
}

std::string render_terminal(const Document& document, const TerminalStyle& style) {
  const TerminalText text(style);
  Lines lines;
  if (style.verbosity == Verbosity::kVerbose) {
    lines = whole_report(document, text, true);
  } else if (style.verbosity == Verbosity::kQuiet) {
    lines = headline_of(document, text);
  } else {
    lines = document.is_listing ? whole_report(document, text, false)
                                : one_screen(document, text, style.page);
  }
  return lines.empty() ? "" : join(lines, "\n") + "\n";
}

}  // namespace perfrig::harness
