#include "harness/snapshots/platform_facts.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <set>

#include "harness/results/context.h"
#include "harness/snapshots/snapshot.h"
#include "harness/system/csv.h"
#include "harness/system/unicode.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

constexpr std::array kProcessorFacts{"cpuid", "model_name", "microcode"};
constexpr std::string_view kSysctlFolder = "sys/kernel/";

std::string fact_path(std::string_view name) { return (kFactsFolder + "/").append(name); }

class TreeWithFacts final : public Sysfs {
 public:
  TreeWithFacts(std::unique_ptr<Sysfs> tree, MemorySysfs facts)
      : tree_(std::move(tree)), facts_(std::move(facts)) {}

  std::optional<std::string> read(std::string_view path) const override {
    std::optional<std::string> text = tree_->read(path);
    return text || !path.starts_with(kFactsFolder) ? text : facts_.read(path);
  }
  std::vector<std::string> list(std::string_view path) const override { return tree_->list(path); }

 private:
  std::unique_ptr<Sysfs> tree_;
  MemorySysfs facts_;
};

void set_fact(MemorySysfs& facts, std::string_view name, std::string_view text) {
  if (!trim(text).empty()) facts.set(fact_path(name), text);
}

// Empty if the tree lacks it. A simulated machine repeats some for each CPU, hence the limit.
std::string read_fact(const Sysfs& tree, std::string_view name) {
  constexpr std::size_t kLongestFact = 1024;
  const std::string path = fact_path(name);
  const std::string text = tree.read(path).value_or("");
  if (text.size() > kLongestFact || text.find_first_of({"\n\r\0", 3}) != std::string::npos) {
    throw InputError(fmt::format("{} holds {}, which is not one line of up to {} bytes in UTF-8",
                                 path, quote_input(text), kLongestFact));
  }
  return with_plain_spaces(without_byte_order_mark(text));
}

// As one of `spellings` has it, if it differs from that in letter case alone.
std::string spelt_as_one_of(std::string_view text, std::initializer_list<const char*> spellings) {
  const auto* found = std::ranges::find(spellings, to_lower(text), to_lower);
  return found == spellings.end() ? std::string(text) : *found;
}

// As the kernel spells Arm's, and perf x86's.
std::string plain_cpuid(const std::string& typed) {
  // Other architectures' numbers have other widths, which perf's tables match as text.
  if (typed.size() == std::size("0x00000000410fd490") - 1 && parse_decimal_or_hex(typed))
    return to_lower(typed);
  const std::vector<std::string_view> parts = split(typed, '-');
  if (parts.size() < 3) return typed;
  std::string id = spelt_as_one_of(parts[0], {"GenuineIntel", "AuthenticAMD", "HygonGenuine"});
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto part = parse_number<unsigned>(parts[i], i == 1 ? 10 : 16);
    if (!part) return typed;
    id += i == 1 ? fmt::format("-{}", *part) : fmt::format("-{:X}", *part);
  }
  return id;
}

std::optional<long> read_setting(const Sysfs& tree, const char* name) {
  const std::string text = read_fact(tree, name);
  const std::optional<long> value = parse_number<long>(text);
  if (value || text.empty()) return value;
  throw InputError(
      fmt::format("{} holds {}, which is not a whole number", fact_path(name), quote_input(text)));
}

// Each once and in one spelling: old kernels print them in decimal.
class Microcodes {
 public:
  void add(std::string_view list) {
    for (const std::string_view item : split(list, ',')) {
      const std::string_view text = trim(item);
      const std::optional<std::uint64_t> revision = parse_decimal_or_hex(text);
      if (!text.empty())
        all_.insert(revision ? fmt::format("{:#x}", *revision) : std::string(text));
    }
  }
  std::string text() const { return join({all_.begin(), all_.end()}, ", "); }

 private:
  std::set<std::string> all_;
};

std::string microcode_of(const Sysfs& tree) {
  Microcodes microcodes;
  microcodes.add(read_fact(tree, "microcode"));
  for (const int n : numbered_entries(tree, kCpuFolder, "cpu")) {
    microcodes.add(tree.read(cpu_folder(Cpu{n}) + "/microcode/version").value_or(""));
  }
  return microcodes.text();
}

void add_cpuinfo_facts(MemorySysfs& facts, std::string_view cpuinfo) {
  Microcodes microcodes;
  for (const std::string_view line : split(cpuinfo, '\n')) {
    if (line.starts_with("microcode")) microcodes.add(cpuinfo_field(line, "microcode"));
  }
  set_fact(facts, "microcode", microcodes.text());

  const std::string_view vendor = cpuinfo_field(cpuinfo, "vendor_id");
  const auto field = [&](const char* name) {
    return parse_number<unsigned>(cpuinfo_field(cpuinfo, name));
  };
  const auto family = field("cpu family");
  const auto model = field("model");
  const auto stepping = field("stepping");
  const bool x86 = !vendor.empty() && family && model;
  if (x86 && stepping) {
    set_fact(facts, "cpuid", fmt::format("{}-{}-{:X}-{:X}", vendor, *family, *model, *stepping));
  }
  // On x86 it keeps its nominal speed, from which a replayed perf may take the TSC's.
  set_fact(facts, "model_name",
           x86 ? std::string(cpuinfo_field(cpuinfo, "model name")) : cpu_model_in(cpuinfo));
  const std::vector<std::string_view> flags = words(cpuinfo_field(cpuinfo, "flags"));
  if (x86 && !flags.empty()) {
    set_fact(facts, "hypervisor",
             std::ranges::count(flags, "hypervisor") != 0 ? kUnnamedHypervisor : kNoHypervisor);
  }
}

// Only x86 has an instruction that names it. Elsewhere, the firmware's tables may.
std::string hypervisor_of_host() {
  if (std::string name = running_hypervisor(); !name.empty()) return name;
#if !defined(__x86_64__) && !defined(__i386__)
  std::string firmware;
  for (const char* file : {"class/dmi/id/product_name", "class/dmi/id/sys_vendor",
                           "firmware/devicetree/base/compatible"}) {
    firmware += try_read_file(std::string("/sys/") + file).value_or("");
  }
  for (const auto& [sign, name] : {std::pair{"KVM", "KVM"},
                                   {"QEMU", "QEMU"},
                                   {"linux,dummy-virt", "QEMU"},
                                   {"VMware", "VMware"},
                                   {"Virtual Machine\nMicrosoft", "Microsoft Hv"}}) {
    if (contains(firmware, sign)) return name;
  }
#endif
  return kNoHypervisor;
}

MemorySysfs facts_of_host() {
  MemorySysfs facts = facts_from_proc(
      [](const std::string& path) { return try_read_file("/proc/" + path, 64 * kMebibyte); });
  if (utsname system{}; ::uname(&system) == 0) set_fact(facts, "kernel", system.release);
  set_fact(facts, "hypervisor", hypervisor_of_host());
  return facts;
}

// From x86's "cpu:type:x86,ven0000fam0006mod008F", which has no stepping.
std::optional<std::string> cpuid_of_alias(std::string_view alias) {
  constexpr std::string_view kStart = "cpu:type:x86,ven";
  if (!alias.starts_with(kStart) || alias.size() < kStart.size() + 18) return std::nullopt;
  const auto field = [&](std::size_t index) {
    return parse_number<int>(alias.substr(kStart.size() + 7 * index, 4), 16).value_or(-1);
  };
  if (field(0) != 0 && field(0) != 2) return std::nullopt;
  return fmt::format("{}-{}-{:X}", field(0) == 0 ? "GenuineIntel" : "AuthenticAMD", field(1),
                     field(2));
}

}  // namespace

std::string processor_id(const Sysfs& tree) {
  if (const std::string given = read_fact(tree, "cpuid"); !given.empty()) return plain_cpuid(given);
  if (auto x86 = cpuid_of_alias(tree.read(kCpuFolder + "/modalias").value_or(""))) return *x86;
  // Only an online CPU has the file.
  for (const int n : numbered_entries(tree, kCpuFolder, "cpu")) {
    if (auto midr = tree.read(cpu_folder(Cpu{n}) + "/regs/identification/midr_el1")) return *midr;
  }
  return "";
}

Platform read_platform(const Sysfs& tree) {
  Platform platform{.model = without_clock_speed(read_fact(tree, "model_name")),
                    .cpuid = processor_id(tree),
                    .microcode = microcode_of(tree),
                    .kernel = read_fact(tree, "kernel"),
                    .hypervisor = spelt_as_one_of(read_fact(tree, "hypervisor"),
                                                  {kNoHypervisor, kUnnamedHypervisor, "KVM", "TCG",
                                                   "QEMU", "VMware", "VBox", "Microsoft Hv"})};
  for (const char* name : kPerfSettings) {
    if (const auto value = read_setting(tree, name))
      platform.settings[name] = std::to_string(*value);
  }
  return platform;
}

std::unique_ptr<Sysfs> open_live_tree() {
  auto tree = std::make_unique<FolderSysfs>(live_sysfs_path());
  MemorySysfs facts = facts_of_host();
  if (live_sysfs_path() != "/sys") {
    const std::string id = processor_id(*tree);
    if (id.empty() || id != processor_id(FolderSysfs("/sys"))) {
      for (const char* name : kProcessorFacts) facts.remove(fact_path(name));
    }
  }
  return with_facts(std::move(tree), std::move(facts));
}

bool is_proc_fact(std::string_view path) {
  if (!path.starts_with(kSysctlFolder)) return path == "cpuinfo" || path == "version";
  path.remove_prefix(kSysctlFolder.size());
  return path == "osrelease" || std::ranges::count(kPerfSettings, path) != 0;
}

MemorySysfs facts_from_proc(const ProcFiles& proc) {
  const auto sysctl = [&](const char* name) {
    return proc(std::string(kSysctlFolder) + name).value_or("");
  };
  MemorySysfs facts;
  add_cpuinfo_facts(facts, proc("cpuinfo").value_or(""));
  // The rest of that line names who built the kernel, and where.
  const std::string banner = proc("version").value_or("");
  const std::vector<std::string_view> parts = words(banner);
  if (parts.size() > 2 && parts[1] == "version") set_fact(facts, "kernel", parts[2]);
  set_fact(facts, "kernel", sysctl("osrelease"));
  for (const char* name : kPerfSettings) {
    const std::string text = sysctl(name);
    if (parse_number<long>(trim(text))) set_fact(facts, name, text);
  }
  return facts;
}

std::unique_ptr<Sysfs> with_facts(std::unique_ptr<Sysfs> tree, MemorySysfs facts) {
  if (facts.size() == 0) return tree;
  return std::make_unique<TreeWithFacts>(std::move(tree), std::move(facts));
}

void copy_facts(const Sysfs& from, MemorySysfs& to) {
  const auto copy = [&](const std::string& name) {
    set_fact(to, name, from.read(fact_path(name)).value_or(""));
  };
  for (const char* name : {"cpuid", "model_name", "kernel", "hypervisor"}) copy(name);
  for (const char* name : kPerfSettings) copy(name);
  set_fact(to, "microcode", microcode_of(from));
  for (const std::string& pmu : from.list(fact_path("pmus"))) {
    const std::string folder = "pmus/" + pmu + "/";
    for (const char* name : {"counters", "slots_per_cycle"}) copy(folder + name);
    const std::string rates = folder + "per_cycle/";
    for (const std::string& config : from.list(fact_path(rates))) copy(rates + config);
  }
}

}  // namespace perfrig::harness
