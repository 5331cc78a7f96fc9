#include "harness/check/fleet/roster.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// `name_of` is given the path without dots and without a slash at its end.
std::vector<FleetMember> name_members(const std::vector<std::string>& paths, const auto& name_of) {
  std::vector<FleetMember> members;
  std::set<std::filesystem::path> seen;
  for (const std::string& given : paths) {
    std::filesystem::path path = std::filesystem::path(given).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    if (!seen.insert(path).second) continue;
    const std::string name = name_of(path);
    members.push_back({.name = name.empty() ? given : name, .file = given});
  }
  return members;
}

void make_names_unique(std::vector<FleetMember>& members) {
  // A path that stands in may itself be another's name.
  for (bool clash = true; clash;) {
    std::map<std::string, int> uses;
    for (const FleetMember& member : members) ++uses[member.name];
    clash = false;
    for (FleetMember& member : members) {
      if (uses[member.name] == 1 || member.name == member.file) continue;
      member.name = member.file;
      clash = true;
    }
  }
}

}  // namespace

std::vector<FleetMember> members_of_snapshots(const std::vector<std::string>& paths) {
  std::vector<FleetMember> members = name_members(
      paths, [](const std::filesystem::path& path) { return path.filename().string(); });
  make_names_unique(members);
  return members;
}

Roster roster_of_run_files(const std::vector<std::string>& paths,
                           const std::vector<std::string>& expected) {
  const std::set<std::string> wanted(expected.begin(), expected.end());
  Roster roster{
      .given = name_members(paths, [&](const std::filesystem::path& path) {
        const std::string folder = path.parent_path().filename();
        const std::string stem = path.extension() == ".json" ? path.stem() : path.filename();
        for (std::size_t end = stem.size(); end != stem.npos && end > 0;
             end = stem.rfind('.', end - 1)) {
          if (wanted.contains(stem.substr(0, end))) return stem.substr(0, end);
        }
        return wanted.contains(folder) || (stem == "run" && !folder.empty()) ? folder : stem;
      })};
  std::erase_if(roster.given, [&](const FleetMember& member) {
    std::error_code error;
    return wanted.contains(member.name) && !std::filesystem::exists(member.file, error) && !error;
  });
  std::set<std::string> answered;
  for (const FleetMember& member : roster.given) answered.insert(member.name);
  for (const std::string& name : expected) {
    if (!answered.contains(name)) roster.missing.push_back({.name = name});
  }
  make_names_unique(roster.given);
  return roster;
}

std::vector<std::string> expected_names(const std::vector<std::string>& lists) {
  std::string all = join(lists, ",");
  if (contains(all, '[')) {
    throw InputError(
        "--expect takes names, not ranges; for Slurm's, give \"$(scontrol show hostnames LIST)\"");
  }
  std::ranges::replace(all, ',', ' ');
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const std::string_view name : words(all)) {
    if (seen.insert(name).second) names.emplace_back(name);
  }
  if (names.empty() && !lists.empty()) throw InputError("--expect names no machine");
  return names;
}

}  // namespace perfrig::harness
