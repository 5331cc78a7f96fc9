// A document's blocks as lines of a terminal, none wider than the style allows.
#pragma once

#include <string>
#include <vector>

#include "harness/report/formats.h"

namespace perfrig::harness {

using Lines = std::vector<std::string>;

class TerminalText {
 public:
  explicit TerminalText(const TerminalStyle& style) : style_(style) {}

  // `bullet` starts the first line, and the others are indented as far.
  Lines paragraph(const Paragraph& paragraph, const std::string& bullet = "",
                  bool bold = false) const;
  // The header's lines, then each row's.
  std::vector<Lines> table(const Table& table) const;
  Lines block(const Block& block) const;

 private:
  std::string paint(const std::string& text, Tone tone, bool bold = false) const;
  Lines row(const std::vector<Cell>& cells, const std::vector<Column>& columns,
            const std::vector<std::size_t>& widths) const;

  TerminalStyle style_;
};

}  // namespace perfrig::harness
