#include "perfrig/cpumap/cpu_map.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

// Here and below, `part` is a view into `list`.
[[noreturn]] void refuse_list(std::string_view list, std::string_view part,
                              std::string_view cause) {
  throw ParseError("CPU list", list, static_cast<std::size_t>(part.data() - list.data()), cause);
}

int parse_cpu_number(std::string_view list, std::string_view part) {
  part = trim(part);
  const std::size_t stray = part.find_first_not_of("0123456789");
  if (part.empty() || stray == 0) refuse_list(list, part, "expected a CPU number");
  if (stray != std::string_view::npos) {
    refuse_list(list, part.substr(stray), "expected a comma or the end of the list");
  }
  const std::optional<int> value = parse_number<int>(part);
  if (!value || *value > CpuMap::kHighestNumber) {
    refuse_list(list, part, "CPU numbers go up to " + std::to_string(CpuMap::kHighestNumber));
  }
  return *value;
}

std::pair<int, int> parse_cpu_range(std::string_view list, std::string_view part) {
  const std::size_t dash = part.find('-');
  const int low = parse_cpu_number(list, part.substr(0, dash));
  if (dash == std::string_view::npos) return {low, low};
  const int high = parse_cpu_number(list, part.substr(dash + 1));
  if (high < low) refuse_list(list, part.substr(dash + 1), "the range ends before it starts");
  return {low, high};
}

}  // namespace

CpuMap::CpuMap(std::vector<Cpu> cpus) : cpus_(std::move(cpus)) {
  if (!std::is_sorted(cpus_.begin(), cpus_.end())) std::sort(cpus_.begin(), cpus_.end());
  cpus_.erase(std::unique(cpus_.begin(), cpus_.end()), cpus_.end());
  if (!cpus_.empty() && number(cpus_.front()) < 0) {
    throw InputError("CPU " + std::to_string(number(cpus_.front())) + " is not a CPU number");
  }
}

CpuMap CpuMap::of(std::initializer_list<int> numbers) {
  std::vector<Cpu> cpus;
  for (const int n : numbers) cpus.push_back(Cpu{n});
  return CpuMap(std::move(cpus));
}

CpuMap CpuMap::first(std::size_t count) {
  std::vector<Cpu> cpus(count);
  for (std::size_t n = 0; n < count; ++n) cpus[n] = Cpu{static_cast<int>(n)};
  return CpuMap(std::move(cpus));
}

CpuMap CpuMap::parse(std::string_view list) {
  if (trim(list).empty()) return {};
  std::vector<std::pair<int, int>> ranges;
  for (const std::string_view part : split(trim(list), ',')) {
    ranges.push_back(parse_cpu_range(list, part));
  }
  // Sorted first, so that a wide range costs the same however often it is repeated.
  std::sort(ranges.begin(), ranges.end());
  std::vector<Cpu> cpus;
  int next = 0;
  for (const auto& [low, high] : ranges) {
    for (next = std::max(next, low); next <= high; ++next) cpus.push_back(Cpu{next});
  }
  return CpuMap(std::move(cpus));
}

std::optional<CpuIndex> CpuMap::index_of(Cpu cpu) const {
  // Most maps are 0 to n-1, and need no search.
  const auto guess = static_cast<std::size_t>(number(cpu));
  if (guess < size() && cpus_[guess] == cpu) return CpuIndex{guess};
  const auto found = std::lower_bound(begin(), end(), cpu);
  if (found == end() || *found != cpu) return std::nullopt;
  return CpuIndex{static_cast<std::size_t>(found - begin())};
}

bool CpuMap::is_subset_of(const CpuMap& other) const {
  return std::all_of(begin(), end(), [&](Cpu cpu) { return other.contains(cpu); });
}

CpuMap CpuMap::lowest(std::size_t count) const {
  return CpuMap({begin(), begin() + static_cast<std::ptrdiff_t>(std::min(count, size()))});
}

std::string CpuMap::to_string() const {
  std::string list;
  for (std::size_t low = 0, high = 0; low < size(); low = ++high) {
    while (high + 1 < size() && number(cpus_[high + 1]) == number(cpus_[high]) + 1) ++high;
    if (low > 0) list += ',';
    list += std::to_string(number(cpus_[low]));
    if (high > low) list += "-" + std::to_string(number(cpus_[high]));
  }
  return list;
}

CpuMap merge(const CpuMap& a, const CpuMap& b) {
  std::vector<Cpu> cpus;
  cpus.reserve(a.size() + b.size());
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(cpus));
  return CpuMap(std::move(cpus));
}

CpuMap intersect(const CpuMap& a, const CpuMap& b) {
  // Walks the smaller map, so that one core against a whole machine costs little.
  const auto [small, large] = a.size() < b.size() ? std::pair(&a, &b) : std::pair(&b, &a);
  std::vector<Cpu> cpus;
  for (const Cpu cpu : *small) {
    if (large->contains(cpu)) cpus.push_back(cpu);
  }
  return CpuMap(std::move(cpus));
}

CpuMap subtract(const CpuMap& a, const CpuMap& b) {
  std::vector<Cpu> cpus;
  std::copy_if(a.begin(), a.end(), std::back_inserter(cpus),
               [&](Cpu cpu) { return !b.contains(cpu); });
  return CpuMap(std::move(cpus));
}

}  // namespace perfrig
