#include "harness/measure/strace_table.h"

#include <fmt/core.h>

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

// The cell under `title`. Cells go by their order, since a wide number shifts those after it.
// Blank ones are errors where there are none and, in old versions, the total's usecs/call.
std::string_view strace_cell(StraceCells titles, const StraceCells& cells, std::string_view title,
                             bool has_errors) {
  if (!has_errors) std::erase(titles, "errors");
  if (cells.size() < titles.size() && std::ranges::count(cells, "total") == 1) {
    std::erase(titles, "usecs/call");
  }
  const auto column = std::ranges::find(titles, title);
  if (column == titles.end() || cells.size() != titles.size()) return {};
  return cells[static_cast<std::size_t>(column - titles.begin())];
}

}  // namespace

StraceTable parse_strace_table(std::string_view text) {
  StraceTable table;
  std::optional<StraceCells> titles;
  StraceRow sum;
  bool found = false;
  for (const std::string_view line : split(text, '\n')) {
    const StraceCells cells = words(line);
    if (auto header = strace_titles(cells)) {
      titles = std::move(header);
      sum = {};
      continue;
    }
    if (!titles || cells.empty() || cells[0].starts_with('-')) continue;
    const bool total = std::ranges::count(cells, "total") == 1;
    const bool has_errors = cells.size() == titles->size() || (total && sum.errors > 0);
    const auto cell = [&](std::string_view title) {
      return strace_cell(*titles, cells, title, has_errors);
    };
    const auto calls = parse_number<std::uint64_t>(cell("calls"));
    if (!calls) throw InputError(fmt::format("strace's table has a bad row: '{}'", trim(line)));
    if (total) {
      if (*calls != sum.calls) {
        throw InputError(fmt::format("the rows of strace's table have {} calls, but its total {}",
                                     sum.calls, *calls));
      }
      titles.reset();
      found = true;
      continue;
    }
    const std::uint64_t errors = parse_number<std::uint64_t>(cell("errors")).value_or(0);
    for (StraceRow* row : {&table[std::string(cell("syscall"))], &sum}) {
      row->calls += *calls;
      row->errors += errors;
    }
  }
  if (!found || titles) throw InputError("strace's output has no whole table of calls");
  return table;
}

SyscallCounts count_calls(const StraceTable& table) {
  SyscallCounts counts;
  for (const auto& [name, row] : table) counts[name] = row.calls;
  return counts;
}

}  // namespace perfrig::harness
