#include "harness/compare/probes/ipi_probe.h"

#include <fcntl.h>

#include <algorithm>

#include "perfrig/cpumap/cpu_map.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Removes the first word from `line` and gives it.
std::string_view take_interrupts_column(std::string_view& line) {
  line = trim(line);
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(word.size());
  return word;
}

}  // namespace

IpiProbe::IpiProbe(const std::string& path)
    : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), buffer_(std::size_t{1} << 16, '\0') {
  count();
}

std::string_view IpiProbe::read_table() {
  std::size_t size = 0;
  for (;;) {
    if (size == buffer_.size()) buffer_.resize(2 * size);
    const ssize_t got =
        ::pread(file_.get(), &buffer_[size], buffer_.size() - size, static_cast<off_t>(size));
    if (got < 0) return {};
    if (got == 0) return {buffer_.data(), size};
    size += static_cast<std::size_t>(got);
  }
}

std::optional<std::uint64_t> IpiProbe::count() {
  const std::string_view table = read_table();
  // The row's label is CAL on x86 and IPI1 on arm64; its description is the same on both.
  const std::size_t end = table.find("Function call interrupts");
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view header = table.substr(0, table.find('\n'));
  std::string_view row = table.substr(0, end);
  row.remove_prefix(row.rfind(':') + 1);
  // If a CPU came or went between the header and the row, the columns cannot be told apart.
  std::string_view names = header;
  std::string_view values = row;
  while (!trim(names).empty() || !trim(values).empty()) {
    if (!take_interrupts_column(names).starts_with("CPU")) return std::nullopt;
    if (take_interrupts_column(values).empty()) return std::nullopt;
  }
  while (!trim(header).empty()) {
    const auto cpu = parse_number<std::size_t>(take_interrupts_column(header).substr(3));
    const auto value = parse_number<std::uint64_t>(take_interrupts_column(row));
    if (!cpu || !value || *cpu > CpuMap::kHighestNumber) return std::nullopt;
    last_.resize(std::max(last_.size(), *cpu + 1));
    const auto now = static_cast<std::uint32_t>(*value);
    total_ += static_cast<std::uint32_t>(now - last_[*cpu].value_or(now));
    last_[*cpu] = now;
  }
  return total_;
}

}  // namespace perfrig::harness
