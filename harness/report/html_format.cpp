// One page that needs no other file, no network and no script.
#include <array>
// Fedora has it in no folder.
#if __has_include(<kainjow/mustache.hpp>)
#include <kainjow/mustache.hpp>
#else
#include <mustache.hpp>
#endif

#include "embedded/page_style.h"
#include "embedded/page_template.h"
#include "harness/report/formats.h"
#include "harness/report/text_format.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using PageData = kainjow::mustache::data;
using PageObject = kainjow::mustache::object;

// Only sentences wrap: a name broken over lines is hard to find.
constexpr std::size_t kLongestName = 40;

template <typename Item, typename Convert>
PageData page_list(const std::vector<Item>& items, Convert convert) {
  PageData list(PageData::type::list);
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

PageObject page_text(const std::string& text, const char* style) {
  return {{"text", printable(text)}, {"class", style}};
}

PageData page_paragraph(const Paragraph& paragraph) {
  return page_text(paragraph.text, css_class(paragraph.tone));
}

PageData page_row(const std::vector<Cell>& row, const std::vector<Column>& columns) {
  PageData cells(PageData::type::list);
  for (std::size_t i = 0; i < row.size(); ++i) {
    std::string style = css_class(row[i].tone);
    if (columns.at(i).numeric) style += " number";
    if (row[i].text.size() > kLongestName) style += " prose";
    PageObject cell = page_text(row[i].text, style.c_str());
    cell["column"] = printable(columns[i].title);
    cells.push_back(cell);
  }
  return {"cells", cells};
}

// On a phone, a wide table is shown as a card for each row. In a crowded one, even names wrap.
const char* width_class(const Table& table) {
  constexpr std::size_t kPhone = 60;
  constexpr std::size_t kPage = 130;
  constexpr std::size_t kNarrowestProse = 30;
  // In characters, with padding: if cells wrap at spaces, and if only sentences do.
  std::size_t wrapped = 0;
  std::size_t unwrapped = 0;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    std::size_t word = 0;
    const auto widen = [&](const std::string& text) {
      for (const std::string_view it : words(text)) word = std::max(word, display_width(it));
    };
    widen(table.columns[i].title);
    std::size_t cell = word;
    for (const auto& row : table.rows) {
      widen(row.at(i).text);
      cell = std::max(cell, row[i].text.size());
    }
    wrapped += 1 + std::max(word, cell > kLongestName ? kNarrowestProse : 0);
    unwrapped += 2 + std::min(cell, kLongestName);
  }
  return unwrapped > kPage ? "wide crowded" : wrapped > kPhone ? "wide" : "";
}

struct PageBlock {
  PageData operator()(const Heading& heading) const {
    return {"heading", page_text(heading.text, "")};
  }
  PageData operator()(const Paragraph& paragraph) const {
    return {"paragraph", page_paragraph(paragraph)};
  }
  PageData operator()(const Preformatted& block) const {
    return {"preformatted", page_text(block.text, "")};
  }
  PageData operator()(const Figure& figure) const {
    return {"figure", PageObject{{"text", printable(figure.caption)}, {"markup", figure.markup}}};
  }
  PageData operator()(const Table& table) const {
    const auto column = [](const Column& it) {
      return page_text(it.title, it.numeric ? "number" : "");
    };
    const auto row = [&](const std::vector<Cell>& it) { return page_row(it, table.columns); };
    return {"table", PageObject{{"class", width_class(table)},
                                {"columns", page_list(table.columns, column)},
                                {"rows", page_list(table.rows, row)}}};
  }
};

PageData page_section(const Section& section) {
  const auto block = [](const Block& it) { return std::visit(PageBlock(), it); };
  return PageObject{{"title", printable(section.title)},
                    {"detail", PageData(section.detail)},
                    {"blocks", page_list(section.blocks, block)}};
}

std::string render_html(const Document& document) {
  kainjow::mustache::mustache page{std::string(embedded::page_template())};
  const auto rest = document.findings.begin() + (document.findings.empty() ? 0 : 1);
  return page.render(PageObject{
      {"headline", page_list(std::vector(document.findings.begin(), rest), page_paragraph)},
      {"title", printable_line(document.title)},
      {"subtitle", printable_line(document.subtitle)},
      {"style", std::string(embedded::page_style())},
      {"findings", page_list(std::vector(rest, document.findings.end()), page_paragraph)},
      {"sections", page_list(document.sections, page_section)}});
}

}  // namespace

const ReportFormat kHtmlFormat{"html", "Write one self-contained page", "report.html", render_html};

}  // namespace perfrig::harness
