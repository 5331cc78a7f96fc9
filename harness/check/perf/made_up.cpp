#include "harness/check/perf/made_up.h"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <filesystem>

#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::conformance {

CpuMap real_online_cpus() { return online_cpus(FolderSysfs("/sys")); }

MadeUpSysfs::MadeUpSysfs(Lab& lab, Layout layout) : lab_(lab) {
  int count = 0;
  do {
    root_ = fmt::format("sysfs-{}", ++count);
  } while (std::filesystem::exists(lab.folder() + "/" + root_));
  set(kPmuFolder + "/software/type", "1");
  if (layout == Layout::kReal) {
    std::filesystem::create_directory_symlink("/sys/devices",
                                              lab.folder() + "/" + root_ + "/devices");
  } else {
    add_topology(layout);
  }
  lab.set_variable("SYSFS_PATH", lab.folder() + "/" + root_);
}

void MadeUpSysfs::set(const std::string& path, const std::string& text) const {
  lab_.write(root_ + "/" + path, text + "\n");
}

void MadeUpSysfs::add_topology(Layout layout) const {
  const CpuMap online = real_online_cpus();
  const bool one = layout == Layout::kOnePackage;
  for (const char* name : {"/online", "/present", "/possible"}) {
    set(kCpuFolder + name, online.to_string());
  }
  set(kCpuFolder + "/smt/active", one && online.size() > 1 ? "1" : "0");
  for (const char* name : {"/online", "/possible"}) set(kNodeFolder + name, one ? "0" : "0-1");

  const CpuMap first = online.lowest(one ? online.size() : 1);
  for (std::size_t i = 0; i < online.size(); ++i) {
    const Cpu cpu = online[CpuIndex{i}];
    const int package = first.contains(cpu) ? 0 : 1;
    const std::string peers = (package == 0 ? first : subtract(online, first)).to_string();
    const std::size_t sibling = one && (i ^ 1) < online.size() ? i ^ 1 : i;
    const std::string folder = cpu_folder(cpu) + "/topology/";
    set(folder + "physical_package_id", std::to_string(package));
    set(folder + "die_id", "0");
    set(folder + "core_id", std::to_string(one ? i / 2 : i - static_cast<std::size_t>(package)));
    for (const char* name : {"core_cpus_list", "thread_siblings_list"}) {
      set(folder + name, CpuMap({cpu, online[CpuIndex{sibling}]}).to_string());
    }
    for (const char* name : {"die_cpus_list", "package_cpus_list", "core_siblings_list"}) {
      set(folder + name, peers);
    }
    // perf finds a node's CPUs by these links alone.
    const std::string node = fmt::format("{}/node{}", kNodeFolder, package);
    set(node + "/cpulist", peers);
    std::filesystem::create_directory_symlink(
        fmt::format("../../cpu/cpu{}", number(cpu)),
        fmt::format("{}/{}/{}/cpu{}", lab_.folder(), root_, node, number(cpu)));
  }
}

void MadeUpSysfs::add_clock_pmu() const {
  const std::string pmu = kPmuFolder + "/rig/";
  set(pmu + "type", "1");
  set(pmu + "format/event", "config:0-63");
  for (const char* event : {"plain", "pkg", "snap", "scaled"}) {
    set(pmu + "events/" + event, "event=0");
  }
  set(pmu + "events/pkg.per-pkg", "1");
  set(pmu + "events/snap.snapshot", "1");
  set(pmu + "events/scaled.scale", fmt::format("{}", kScale));
  set(pmu + "events/scaled.unit", "Widgets");
}

void MadeUpSysfs::add_masked_pmu(const CpuMap& cpumask) const {
  const std::string pmu = kPmuFolder + "/rig/";
  set(pmu + "type", FolderSysfs("/sys").read(kPmuFolder + "/msr/type").value_or(""));
  set(pmu + "format/event", "config:0-63");
  set(pmu + "events/tsc", "event=0");
  set(pmu + "cpumask", cpumask.to_string());
}

void use_comma_locale(Lab& lab) {
  // glibc's compiled LC_NUMERIC, so that no locale need be installed: a magic number, the count
  // and the offsets of six items, and then the two wide characters and the four strings.
  constexpr std::array<std::uint32_t, 10> kHeader{0x20031114, 6, 40, 42, 44, 32, 36, 46, ',', '.'};
  constexpr std::string_view kStrings(",\0.\0\3\0UTF-8\0", 12);
  lab.write(
      "locales/de_DE/LC_NUMERIC",
      std::string(reinterpret_cast<const char*>(kHeader.data()), sizeof kHeader).append(kStrings));
  // Relative, since a colon in the lab's path would part it in two.
  lab.set_variable("LOCPATH", "locales");
  lab.set_variable("LC_NUMERIC", "de_DE");
}

}  // namespace perfrig::harness::conformance
