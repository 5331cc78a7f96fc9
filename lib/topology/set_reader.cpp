#include "perfrig/topology/set_reader.h"

#include <utility>

#include "perfrig/support/error.h"

namespace perfrig {

std::optional<NamedSet> SetReader::read(const std::string& folder, const SetFile& file) {
  std::string path = folder + "/";
  path += file.name;
  std::optional<std::string> text = sysfs_.read(path);
  if (!text) return std::nullopt;
  auto& parsed = by_text_[static_cast<std::size_t>(file.notation)];
  auto found = parsed.find(*text);
  if (found == parsed.end()) {
    const CpuMap cpus = parse_cpu_file(path, *text, file.notation);
    charge(cpus.size(), path);
    const CpuMap& kept = *sets_.insert(intersect(cpus, online_)).first;
    found = parsed.emplace(*std::move(text), NamedSet{&kept, "", kept.size() < cpus.size()}).first;
  }
  return NamedSet{found->second.cpus, std::move(path), found->second.names_offline};
}

std::optional<NamedSet> SetReader::read_first(const std::string& folder,
                                              std::span<const SetFile> files) {
  for (const SetFile& file : files) {
    std::optional<NamedSet> set = read(folder, file);
    if (set && !set->cpus->empty()) return set;
  }
  return std::nullopt;
}

CpuMap SetReader::copy(const NamedSet& set) {
  charge(set.cpus->size(), set.path);
  return *set.cpus;
}

void SetReader::charge(std::size_t cpus, const std::string& path) {
  named_ += cpus;
  if (named_ <= kMostNamed) return;
  throw InputError("sys/" + path + ": the sets up to here name more than the limit of " +
                   std::to_string(kMostNamed) + " CPUs in all");
}

}  // namespace perfrig
