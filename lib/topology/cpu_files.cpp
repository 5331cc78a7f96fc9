#include "perfrig/topology/cpu_files.h"

#include <algorithm>
#include <utility>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {

std::string cpu_folder(Cpu cpu) { return kCpuFolder + "/cpu" + std::to_string(number(cpu)); }

CpuMap online_cpus(const Sysfs& sysfs) {
  std::optional<CpuMap> listed = read_cpu_file(sysfs, kCpuFolder + "/online");
  if (listed && !listed->empty()) return *std::move(listed);
  std::vector<Cpu> cpus;
  for (const int n : numbered_entries(sysfs, kCpuFolder, "cpu")) {
    // A CPU that cannot be unplugged has no such file.
    if (sysfs.read(cpu_folder(Cpu{n}) + "/online") != "0") cpus.push_back(Cpu{n});
  }
  if (cpus.empty()) throw InputError("sys/" + kCpuFolder + " names no online CPU");
  return CpuMap(std::move(cpus));
}

std::vector<int> numbered_entries(const Sysfs& sysfs, std::string_view folder,
                                  std::string_view prefix) {
  std::vector<int> numbers;
  for (const std::string& name : sysfs.list(folder)) {
    if (!name.starts_with(prefix)) continue;
    const std::optional<int> n = parse_number<int>(std::string_view(name).substr(prefix.size()));
    if (n && *n >= 0 && *n <= CpuMap::kHighestNumber) numbers.push_back(*n);
  }
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

std::vector<std::string> pmu_folders(const Sysfs& sysfs) {
  std::vector<std::string> names = sysfs.list(kPmuFolder);
  std::erase_if(names, [&](const std::string& name) {
    return !sysfs.read(kPmuFolder + "/" + name + "/type");
  });
  return names;
}

std::optional<int> read_integer(const Sysfs& sysfs, std::string_view path) {
  const std::optional<std::string> text = sysfs.read(path);
  return text ? parse_number<int>(*text) : std::nullopt;
}

CpuMap parse_cpu_mask(std::string_view mask) {
  constexpr int kWordBits = 32;
  std::vector<Cpu> cpus;
  int word = 0;
  int bit = 0;
  for (std::size_t at = mask.size(); at-- > 0;) {
    if (word > CpuMap::kHighestNumber - kWordBits + 1 || bit > CpuMap::kHighestNumber - word) {
      throw ParseError("CPU mask", mask, at, "the mask is too wide");
    }
    if (mask[at] == ',') {
      word += std::max(std::exchange(bit, 0), kWordBits);
      continue;
    }
    if (mask[at] != '0') {
      const std::optional<unsigned> digit = parse_number<unsigned>(mask.substr(at, 1), 16);
      if (!digit) throw ParseError("CPU mask", mask, at, "expected a hexadecimal digit");
      for (int n = 0; n < 4; ++n) {
        if ((*digit >> n & 1) != 0) cpus.push_back(Cpu{word + bit + n});
      }
    }
    bit += 4;
  }
  return CpuMap(std::move(cpus));
}

CpuMap parse_cpu_file(std::string_view path, std::string_view text, CpuNotation notation) {
  // The kernel's words for a mask that it never allocated.
  if (text == "(null)") return {};
  try {
    return notation == CpuNotation::kList ? CpuMap::parse(text) : parse_cpu_mask(text);
  } catch (const ParseError& error) {
    throw InputError("sys/" + std::string(path) + ": " + error.what());
  }
}

std::optional<CpuMap> read_cpu_file(const Sysfs& sysfs, std::string_view path,
                                    CpuNotation notation) {
  const std::optional<std::string> text = sysfs.read(path);
  if (!text) return std::nullopt;
  return parse_cpu_file(path, *text, notation);
}

}  // namespace perfrig
