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
  // Why a cell may be empty, such as "not timed". People see this in its place.
  std::string if_empty;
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
  // The exit status that the run earned.
  int status = 0;
  // Plain sentences, the most important first. The first is the headline: what changed, by how much
  // and where.
  std::vector<Paragraph> findings;
  // The table that supports the headline on a terminal's one screen, the most important rows first.
  // The first section that sets it has it. The other formats show the sections instead.
  Table summary;
  // The user asked for the tables themselves, so a terminal shows them all.
  bool is_listing = false;
  std::vector<Section> sections;
  // For JUnit and KTAP.
  std::vector<TestCase> cases;
  // For CSV: the measurements, or else what the first section with data puts here.
  Table data;
};

void drop_empty_columns(Table& table);

// Failures, warnings, what is plain or good, and then notes; otherwise in their order.
void sort_by_tone(std::vector<Paragraph>& findings);

}  // namespace perfrig::harness
