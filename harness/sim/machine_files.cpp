#include "harness/sim/machine_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/snapshots/platform_facts.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

// The lines of /proc/cpuinfo that say which processor a PERF_CPUID names.
std::string processor_lines(const std::string& cpuid) {
  std::vector<std::string_view> parts = split(cpuid, '-');
  parts.resize(4, "0");
  if (const std::optional<std::uint64_t> midr = parse_decimal_or_hex(parts[0])) {
    return fmt::format(
        "CPU implementer\t: {:#04x}\nCPU architecture: 8\nCPU variant\t: {:#x}\n"
        "CPU part\t: {:#05x}\nCPU revision\t: {}\n",
        *midr >> 24 & 0xff, *midr >> 20 & 0xf, *midr >> 4 & 0xfff, *midr & 0xf);
  }
  const auto hex = [](std::string_view part) { return parse_number<int>(part, 16).value_or(0); };
  return fmt::format("vendor_id\t: {}\ncpu family\t: {}\nmodel\t\t: {}\nstepping\t: {}\n", parts[0],
                     parts[1], hex(parts[2]), hex(parts[3]));
}

std::string cpuinfo(const Sysfs& sysfs, const CpuMap& online) {
  std::string model =
      fmt::format("{}model name\t: {}\ncpu MHz\t\t: 2000.000\n", processor_lines(perf_cpuid(sysfs)),
                  sysfs.read(kFactsFolder + "/model_name").value_or("Simulated processor"));
  if (const std::string microcode = read_platform(sysfs).microcode; !microcode.empty()) {
    model += fmt::format("microcode\t: {}\n", split(microcode, ',').front());
  }
  std::string text;
  for (const Cpu cpu : online) {
    const auto id = [&](const char* file) {
      return read_integer(sysfs, cpu_folder(cpu) + "/topology/" + file).value_or(0);
    };
    text += fmt::format("processor\t: {}\n{}physical id\t: {}\ncore id\t\t: {}\n\n", number(cpu),
                        model, id("physical_package_id"), id("core_id"));
  }
  return text;
}

}  // namespace

std::map<std::string, std::string> machine_files(const Sysfs& sysfs, const SimMachine& machine) {
  std::map<std::string, std::string> files{{"/proc/cpuinfo", cpuinfo(sysfs, machine.online)}};
  for (const auto& [name, value] : {std::pair{"nmi_watchdog", machine.nmi_watchdog ? 1 : 0},
                                    {"perf_event_paranoid", machine.paranoid.value_or(-1)}}) {
    files[std::string("/proc/sys/kernel/") + name] = fmt::format("{}\n", value);
  }
  for (const auto& [name, usual] : {std::pair{"perf_event_max_sample_rate", 100'000},
                                    {"perf_event_max_stack", 127},
                                    {"perf_event_max_contexts_per_stack", 8},
                                    {"perf_event_mlock_kb", 516}}) {
    const int value = read_integer(sysfs, kFactsFolder + "/" + name).value_or(usual);
    files[std::string("/proc/sys/kernel/") + name] = fmt::format("{}\n", value);
  }

  files["/sys/" + kCpuFolder + "/online"] = machine.online.to_string() + "\n";
  const auto add_if_missing = [&](const std::string& path, const std::string& text) {
    if (!sysfs.read(path)) files["/sys/" + path] = text + "\n";
  };
  const std::string possible = merge(machine.possible, machine.online).to_string();
  add_if_missing(kCpuFolder + "/possible", possible);
  add_if_missing(kCpuFolder + "/present", possible);
  std::vector<Cpu> nodes;
  for (const int node : numbered_entries(sysfs, kNodeFolder, "node")) nodes.push_back(Cpu{node});
  if (!nodes.empty()) {
    add_if_missing(kNodeFolder + "/online", CpuMap(nodes).to_string());
    add_if_missing(kNodeFolder + "/possible", CpuMap(nodes).to_string());
  }
  for (const SimPmu& pmu : machine.pmus) {
    add_if_missing(fmt::format("{}/{}/type", kPmuFolder, pmu.name), std::to_string(pmu.type));
    // Newer versions of libpfm4, and so of PAPI, take a folder without it for no PMU.
    add_if_missing(fmt::format("{}/{}/perf_event_mux_interval_ms", kPmuFolder, pmu.name), "1");
  }
  // perf takes a cache without its geometry for none.
  for (const Cpu cpu : machine.online) {
    const std::string caches = cpu_folder(cpu) + "/cache";
    for (const int index : numbered_entries(sysfs, caches, "index")) {
      const std::string cache = fmt::format("{}/index{}/", caches, index);
      const std::string size = sysfs.read(cache + "size").value_or("");
      const auto kibibytes = parse_number<std::uint32_t>(size.substr(0, size.find('K')));
      if (!kibibytes) continue;
      add_if_missing(cache + "coherency_line_size", "64");
      add_if_missing(cache + "ways_of_associativity", "8");
      add_if_missing(cache + "number_of_sets", std::to_string(*kibibytes * 1024UL / 64 / 8));
    }
  }
  return files;
}

std::string perf_cpuid(const Sysfs& sysfs) {
  std::string id = processor_id(sysfs);
  if (!id.empty() && sysfs.read(kFactsFolder + "/cpuid")) return id;
  if (id.empty()) id = "Simulated";
  // An x86 perf complains of an id that has fewer than four parts; an Arm one reads only the first.
  while (std::ranges::count(id, '-') < 3) id += "-0";
  return id;
}

}  // namespace perfrig::harness
