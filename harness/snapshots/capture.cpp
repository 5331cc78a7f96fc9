#include "harness/snapshots/capture.h"

#include <filesystem>
#include <initializer_list>
#include <span>

#include "harness/snapshots/archive.h"
#include "harness/snapshots/platform_facts.h"
#include "harness/snapshots/pmu_summary.h"
#include "harness/snapshots/snapshot.h"
#include "harness/snapshots/text_snapshot.h"
#include "harness/snapshots/walk.h"
#include "harness/system/files.h"
#include "harness/system/interrupt.h"
#include "harness/system/memory.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"
#include "perfrig/topology/sibling_files.h"

namespace perfrig::harness {
namespace {

class MachineCopier {
 public:
  explicit MachineCopier(const Sysfs& from) : from_(from) {}

  MemorySysfs copy() && {
    files(kCpuFolder, {"online", "present", "possible", "smt/active", "smt/control"});
    // The processor's vendor, family and model. Its features vary with microcode and boot options.
    if (const std::optional<std::string> alias = from_.read(kCpuFolder + "/modalias")) {
      to_.set(kCpuFolder + "/modalias", alias->substr(0, alias->find(":feature:")));
    }
    for (const int n : numbered_entries(from_, kCpuFolder, "cpu")) cpu(cpu_folder(Cpu{n}));
    for (const std::string& type : paths_in(kCpuFolder + "/types")) files(type, {"cpulist"});
    files(kNodeFolder, {"online", "possible"});
    for (const std::string& node : numbered_folders(kNodeFolder, "node")) sets(node, kNodeFiles);
    for (const std::string& folder : paths_in(kPmuFolder)) pmu(folder);
    // Where hwloc's dumps have the core PMUs.
    for (const std::string& folder : paths_in("devices")) files(folder, {"cpus"});
    // Metrics ask for these. Of the table of persistent memory, which has serial numbers, they need
    // only the name.
    files("devices/hv_24x7/interface", {"sockets", "chipspersocket", "coresperchip"});
    for (const std::string& table : paths_in("firmware/acpi/tables")) {
      if (table.ends_with("/NFIT")) to_.set(table, "");
    }
    copy_facts(from_, to_);
    return std::move(to_);
  }

 private:
  std::vector<std::string> paths_in(const std::string& folder) const {
    std::vector<std::string> paths = from_.list(folder);
    for (std::string& path : paths) path.insert(0, folder + "/");
    return paths;
  }

  // Copies the folders themselves too: that one is there says something, even if it is empty.
  std::vector<std::string> numbered_folders(const std::string& parent, const std::string& prefix) {
    std::vector<std::string> paths;
    const std::string stem = parent + "/" + prefix;
    for (const int n : numbered_entries(from_, parent, prefix)) {
      to_.add_folder(paths.emplace_back(stem + std::to_string(n)));
    }
    return paths;
  }

  void file(const std::string& path) {
    if (const std::optional<std::string> text = from_.read(path)) to_.set(path, *text);
  }

  void files(const std::string& folder, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) file((folder + "/").append(name));
  }

  void sets(const std::string& folder, std::span<const SetFile> forms) {
    for (const SetFile& form : forms) files(folder, {form.name});
  }

  void cpu(const std::string& folder) {
    throw_if_interrupted();
    to_.add_folder(folder);
    files(folder,
          {"online", "cpu_capacity", "cpufreq/base_frequency", "regs/identification/midr_el1"});
    numbered_folders(folder, "node");
    files(folder + "/topology", {"book_id", "drawer_id"});
    for (const SiblingLevel& level : {kCoreLevel, kClusterLevel, kDieLevel, kPackageLevel}) {
      files(folder + "/topology", {level.id});
      sets(folder + "/topology", level.sets);
    }
    for (const std::string& cache : numbered_folders(folder + "/cache", "index")) {
      files(cache, {"level", "type", "size", "id", "coherency_line_size", "number_of_sets",
                    "ways_of_associativity"});
      sets(cache, kCacheFiles);
    }
  }

  void pmu(const std::string& folder) {
    files(folder, {"type", "cpumask", "cpus", "alias"});
    for (const char* name : kPmuSettings) files(folder, {name});
    for (const char* part : {"/format", "/events", "/caps"}) {
      for (const std::string& path : paths_in(folder + part)) file(path);
    }
  }

  const Sysfs& from_;
  MemorySysfs to_;
};

void write_snapshot_folder(const Sysfs& tree, const std::filesystem::path& root) {
  namespace fs = std::filesystem;
  if (fs::exists(fs::symlink_status(root))) {
    throw InputError(root.string() + " exists already; remove it, or give another folder");
  }
  // Part of a machine would pass for a smaller one, so sys/ appears whole or not at all.
  const ScratchFolder scratch(root.parent_path(), ".perfrig-unfinished");
  const fs::path draft = scratch / "tree";
  write_file_in_place(draft / kUnfinishedMark, "");
  walk_tree(tree, [&](const std::string& path, const std::optional<std::string>& text) {
    throw_if_interrupted();
    if (text) return write_file_in_place(draft / path, *text + "\n");
    fs::create_directories(draft / path);
  });
  fs::remove(draft / kUnfinishedMark);
  fs::rename(draft, root);
}

}  // namespace

MemorySysfs capture_machine(const Sysfs& sysfs) { return MachineCopier(sysfs).copy(); }

void save_snapshot(const MemorySysfs& tree, const std::string& path) {
  const Activity writing("writing the snapshot " + path);
  std::error_code ignored;
  if (path.ends_with('/') || (path != "-" && std::filesystem::is_directory(path, ignored))) {
    write_snapshot_folder(tree, std::filesystem::path(path) / "sys");
  } else {
    write_file(path, is_archive_name(path) ? snapshot_archive(tree, path) : snapshot_text(tree));
  }
}

}  // namespace perfrig::harness
