#include "harness/sim/serve/machine_tree.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>

#include "harness/sim/machine_files.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/sibling_files.h"

namespace perfrig::harness {
namespace {

const std::string kSysRoot = "/sys/";

constexpr std::array<std::string_view, 4> kMachinesFolders{"/sys/bus", "/sys/class", "/sys/devices",
                                                           "/sys/firmware"};

// The files that name the same CPUs as this one, itself among them.
std::span<const SetFile> twins_of(std::string_view name) {
  for (const std::span<const SetFile> twins : std::initializer_list<std::span<const SetFile>>{
           kCoreFiles, kClusterFiles, kDieFiles, kPackageFiles, kCacheFiles, kNodeFiles}) {
    if (std::ranges::count(twins, name, &SetFile::name) != 0) return twins;
  }
  return {};
}

std::pair<std::string, std::string> folder_and_name(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return {path.substr(0, slash), path.substr(slash + 1)};
}

std::string below_sys(const std::string& path) { return path.substr(kSysRoot.size()); }

bool has_twins(const std::string& folder) { return folder.starts_with("/sys/devices/system/"); }

}  // namespace

bool is_machines_sysfs(std::string_view path) {
  return std::ranges::count(kMachinesFolders, path.substr(0, path.find('/', kSysRoot.size()))) != 0;
}

std::string mask_text(const CpuMap& cpus, const CpuMap& possible) {
  const int last = std::max(number(possible.back()), cpus.empty() ? 0 : number(cpus.back()));
  std::vector<unsigned> digits(static_cast<std::size_t>(last / 4) + 1);
  for (const Cpu cpu : cpus) {
    digits[static_cast<std::size_t>(number(cpu) / 4)] |= 1U << (number(cpu) % 4);
  }
  std::string text;
  for (std::size_t digit = digits.size(); digit-- > 0;) {
    text += "0123456789abcdef"[digits[digit]];
    if (digit > 0 && digit % 8 == 0) text += ',';
  }
  return text;
}

MachineTree::MachineTree(const Sysfs& sysfs, const SimMachine& machine)
    : sysfs_(sysfs), machine_(machine), online_(machine.online) {
  for (const std::string_view folder : kMachinesFolders) names_[std::string(folder)];
  add_links();
  add_files();
}

void MachineTree::add_name(std::string path) {
  while (is_machines_sysfs(path)) {
    auto [folder, name] = folder_and_name(path);
    if (!names_[folder].insert(std::move(name)).second) return;
    path = std::move(folder);
  }
}

void MachineTree::add_links() {
  const auto link = [&](const std::string& from, const std::string& to) {
    links_[kSysRoot + from] = kSysRoot + to;
    add_name(kSysRoot + from);
  };
  for (const std::string& pmu : pmu_folders(sysfs_)) {
    if (pmu != "system") link("devices/" + pmu, (kPmuFolder + "/").append(pmu));
  }
  // perf finds a CPU's node by these alone, and only if they are links.
  for (const int node : numbered_entries(sysfs_, kNodeFolder, "node")) {
    const std::string name = "/node" + std::to_string(node);
    const std::string folder = kNodeFolder + name;
    for (const Cpu cpu : CpuMap::parse(from_twin(kSysRoot + folder, "cpulist").value_or(""))) {
      link(folder + "/cpu" + std::to_string(number(cpu)), cpu_folder(cpu));
      link(cpu_folder(cpu) + name, folder);
      nodes_[cpu] = node;
    }
  }
}

void MachineTree::add_files() {
  for (auto& [path, text] : machine_files(sysfs_, machine_)) {
    files_[path] = std::move(text);
    add_name(path);
  }
}

TreeNode MachineTree::find(std::string_view path, bool follow) {
  const std::vector<std::string_view> steps = split(path, '/');
  std::string at;
  for (const std::string_view& step : steps) {
    if (step == "..") {
      at.resize(std::min(at.rfind('/'), at.size()));
    } else if (!step.empty() && step != ".") {
      at.append("/").append(step);
      const auto link = links_.find(at);
      if (link != links_.end() && (follow || &step != &steps.back())) at = link->second;
    }
  }
  if (!is_machines_sysfs(at) && !files_.contains(at)) return {.path = std::move(at)};

  if (machine_.online != online_) {
    add_files();
    for (const Cpu cpu : subtract(online_, machine_.online)) {
      files_[kSysRoot + cpu_folder(cpu) + "/online"] = "0\n";
    }
    online_ = machine_.online;
  }
  return node_at(std::move(at));
}

TreeNode MachineTree::node_at(std::string path) const {
  using Kind = TreeNode::Kind;
  const auto [folder, name] = folder_and_name(path);
  if (const auto file = files_.find(path); file != files_.end()) {
    return {Kind::kFile, path, file->second};
  }
  if (const auto link = links_.find(path); link != links_.end()) {
    return {Kind::kLink, path, std::filesystem::path(link->second).lexically_relative(folder)};
  }
  if (names_.contains(path)) return {Kind::kFolder, path};
  std::optional<std::string> text = sysfs_.read(below_sys(path));
  if (!text && has_twins(folder)) text = from_twin(folder, name);
  if (text) return {Kind::kFile, path, *text + "\n"};
  const bool is_folder = !sysfs_.list(below_sys(path)).empty() ||
                         std::ranges::binary_search(sysfs_.list(below_sys(folder)), name);
  return {is_folder ? Kind::kFolder : Kind::kAbsent, std::move(path)};
}

std::optional<std::string> MachineTree::from_twin(const std::string& folder,
                                                  std::string_view name) const {
  const std::span<const SetFile> twins = twins_of(name);
  for (const SetFile& twin : twins) {
    const std::optional<CpuMap> cpus =
        read_cpu_file(sysfs_, (below_sys(folder) + "/").append(twin.name), twin.notation);
    if (!cpus) continue;
    return std::ranges::find(twins, name, &SetFile::name)->notation == CpuNotation::kList
               ? cpus->to_string()
               : mask_text(*cpus, machine_.possible);
  }
  return std::nullopt;
}

std::vector<std::string> MachineTree::list(const std::string& folder) const {
  std::set<std::string> names;
  if (const auto added = names_.find(folder); added != names_.end()) names = added->second;
  for (const std::string& name : sysfs_.list(below_sys(folder))) {
    names.insert(name);
    if (!has_twins(folder)) continue;
    for (const SetFile& twin : twins_of(name)) names.emplace(twin.name);
  }
  return {names.begin(), names.end()};
}

int MachineTree::node_of(Cpu cpu) const {
  const auto found = nodes_.find(cpu);
  return found == nodes_.end() ? 0 : found->second;
}

}  // namespace perfrig::harness
