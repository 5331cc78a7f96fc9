// What a report says, apart from its format. Sections fill a Document from a Run; each format
// draws it. All strings are plain text, which the formats escape, except a Figure's markup.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "harness/results/check.h"

namespace perfrig::harness {

enum class Tone { kPlain, kGood, kBad, kWarning, kMuted };

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
};

struct Column {
  std::string title;
  // Set flush right, and written to CSV as a number.
  bool numeric = false;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
};

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
  Tone tone = Tone::kPlain;
};

struct Preformatted {
  std::string text;
};

// Shown in HTML only. `markup` is SVG or HTML that an XML writer made, and so is already escaped.
struct Figure {
  std::string caption;
  std::string markup;
};

using Block = std::variant<Heading, Paragraph, Table, Preformatted, Figure>;

struct Section {
  std::string title;
  std::vector<Block> blocks;
  // Too long for a first look: folded in HTML, and left out of the terminal and Markdown.
  bool detail = false;
};

struct TestCase {
  std::string suite;
  std::string name;
  Result result = Result::kPass;
  std::string message;
};

struct Document {
  std::string title;
  // When, where and on what the run was made.
  std::string subtitle;
  // A few plain sentences, the most important first. They open a page and close a terminal report.
  std::vector<Paragraph> findings;
  std::vector<Section> sections;
  // For JUnit.
  std::vector<TestCase> cases;
  // For CSV: the measurements, or else what the first section with data puts here.
  Table data;
};

void drop_empty_columns(Table& table);

// Moves the first finding of that tone to the front. False if there is none.
bool lead_with(Tone tone, std::vector<Paragraph>& findings);

}  // namespace perfrig::harness
