#include "harness/compare/probes/strace_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using StraceCells = std::vector<std::string_view>;

// The columns' titles, if `cells` is a table's header.
std::optional<StraceCells> strace_titles(StraceCells cells) {
  if (std::ranges::count(cells, "calls") != 1 || std::ranges::count(cells, "syscall") != 1) {
    return std::nullopt;
  }
  std::erase(cells, "%");
  return cells;
}

// Cells go by their order, since a wide number shifts those after it. Only errors may be blank.
std::string_view strace_cell(StraceCells titles, const StraceCells& cells, std::string_view title) {
  if (cells.size() < titles.size()) std::erase(titles, "errors");
  const auto column = std::ranges::find(titles, title);
  if (column == titles.end() || cells.size() != titles.size()) return {};
  return cells[static_cast<std::size_t>(column - titles.begin())];
}

}  // namespace

SyscallCounts parse_strace_table(std::string_view text) {
  SyscallCounts table;
  std::optional<StraceCells> titles;
  std::uint64_t sum = 0;
  bool found = false;
  for (const std::string_view line : split(text, '\n')) {
    const StraceCells cells = words(line);
    if (auto header = strace_titles(cells)) {
      titles = std::move(header);
      sum = 0;
      continue;
    }
    if (!titles || cells.empty() || cells[0].starts_with('-')) continue;
    if (std::ranges::count(cells, "total") == 1) {
      // Which of this row's cells are blank depends on strace's version.
      if (std::ranges::count(cells, std::to_string(sum)) == 0) {
        throw InputError(
            fmt::format("the rows of strace's table have {} calls, unlike '{}'", sum, trim(line)));
      }
      titles.reset();
      found = true;
      continue;
    }
    const auto cell = [&](std::string_view title) { return strace_cell(*titles, cells, title); };
    const auto calls = parse_number<std::uint64_t>(cell("calls"));
    if (!calls) throw InputError(fmt::format("strace's table has a bad row: '{}'", trim(line)));
    table[std::string(cell("syscall"))] += *calls;
    sum += *calls;
  }
  if (!found || titles) throw InputError("strace's output has no whole table of calls");
  return table;
}

}  // namespace perfrig::harness
