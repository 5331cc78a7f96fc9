// Reads sets of CPUs, and parses each distinct text once: every CPU of a package repeats the
// package's list, so anything else would be quadratic.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include "perfrig/topology/sibling_files.h"

namespace perfrig {

struct NamedSet {
  // Without offline CPUs. Equal sets from one reader have the same address.
  const CpuMap* cpus = nullptr;
  std::string path;
  // The file names offline CPUs too.
  bool names_offline = false;
};

class SetReader {
 public:
  // The most CPUs that all sets may name together. A real machine needs about twenty for
  // each of its CPUs.
  static constexpr std::size_t kMostNamed = std::size_t{1} << 23;

  // Both must outlive the reader.
  SetReader(const Sysfs& sysfs, const CpuMap& online) : sysfs_(sysfs), online_(online) {}

  // Nothing if the file is absent. Throws InputError if it is damaged, or past kMostNamed.
  std::optional<NamedSet> read(const std::string& folder, const SetFile& file);

  // From the first of `files` that names an online CPU.
  std::optional<NamedSet> read_first(const std::string& folder, std::span<const SetFile> files);

  // A set for a unit to keep. Copies count towards kMostNamed too.
  CpuMap copy(const NamedSet& set);

 private:
  void charge(std::size_t cpus, const std::string& path);

  const Sysfs& sysfs_;
  const CpuMap& online_;
  std::set<CpuMap> sets_;
  // One for each notation.
  std::array<std::unordered_map<std::string, NamedSet>, 2> by_text_;
  std::size_t named_ = 0;
};

}  // namespace perfrig
