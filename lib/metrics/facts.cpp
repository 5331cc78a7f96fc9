#include "perfrig/metrics/facts.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "perfrig/support/file.h"
#include "perfrig/support/pattern.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"
#include "perfrig/topology/without_caches.h"

namespace perfrig {
namespace {

template <typename Value>
void set_literal(MetricFacts& facts, const char* name, const std::optional<Value>& value) {
  if (value) facts.literals[name] = static_cast<double>(*value);
}

std::string midr_of(const Sysfs& sysfs, Cpu cpu) {
  return sysfs.read(cpu_folder(cpu) + "/regs/identification/midr_el1").value_or("");
}

void add_topology_facts(MetricFacts& facts, const Sysfs& sysfs, bool system_wide,
                        const std::optional<CpuMap>& listed) {
  // A tree of PMUs alone leaves the topology unknown.
  const Topology topology =
      sysfs.list(kCpuFolder).empty() ? Topology{} : load_topology_without_caches(sysfs);
  set_literal(facts, "#core_wide", core_wide(topology, system_wide, listed));
  if (topology.online.empty()) return;
  set_literal(facts, "#smt_on", smt_on(topology));
  set_literal(facts, "#num_cores", topology.cores.count());
  set_literal(facts, "#num_dies", dies_or_packages(topology).count());
  set_literal(facts, "#num_packages", topology.packages.count());
  facts.literals["#num_cpus_online"] = static_cast<double>(topology.online.size());
  // For perf this is a bound on CPU numbers, which is more than their count where there are holes.
  const CpuMap present = merge(topology.online, topology.present.value_or(CpuMap()));
  facts.literals["#num_cpus"] = number(present.back()) + 1;
  facts.cpuid = midr_of(sysfs, topology.online.front());
}

std::optional<std::uint64_t> slots_per_cycle(const Sysfs& sysfs) {
  for (const std::string& pmu : sysfs.list(kPmuFolder)) {
    const auto text = sysfs.read(join({kPmuFolder, pmu, "caps/slots"}, "/"));
    if (!text) continue;
    const auto slots = parse_decimal_or_hex(*text);
    // The kernel writes 0 where the CPU does not say.
    if (slots.value_or(0) != 0) return slots;
  }
  return std::nullopt;
}

std::size_t parameter_values(const Sysfs& sysfs, const std::string& file) {
  constexpr int kMostValues = 4096;
  const int count = read_integer(sysfs, "devices/hv_24x7/interface/" + file).value_or(1);
  return static_cast<std::size_t>(std::clamp(count, 1, kMostValues));
}

#if defined(__x86_64__) || defined(__i386__)

// Hypervisors hide the CPUID leaves that state it, and AMD has none, so it is timed.
double measure_tsc_hertz() {
  using Clock = std::chrono::steady_clock;
  struct Mark {
    std::uint64_t ticks = 0;
    Clock::time_point time;
  };
  // Of several tries, the one that was least interrupted.
  const auto mark = [] {
    constexpr int kTries = 8;
    Mark best;
    auto narrowest = Clock::duration::max();
    for (int i = 0; i < kTries; ++i) {
      const auto before = Clock::now();
      const std::uint64_t ticks = __builtin_ia32_rdtsc();
      const auto width = Clock::now() - before;
      if (width < narrowest) best = {ticks, before + width / 2};
      narrowest = std::min(narrowest, width);
    }
    return best;
  };
  const Mark start = mark();
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const Mark stop = mark();
  const std::chrono::duration<double, std::micro> elapsed = stop.time - start.time;
  return std::round(static_cast<double>(stop.ticks - start.ticks) / elapsed.count()) * 1e6;
}

std::string x86_cpuid() {
  unsigned leaves = 0;
  std::array<unsigned, 3> vendor{};
  __get_cpuid(0, &leaves, vendor.data(), &vendor[2], &vendor[1]);
  unsigned version = 0;
  unsigned unused = 0;
  __get_cpuid(1, &version, &unused, &unused, &unused);
  unsigned family = version >> 8 & 0xf;
  if (family == 0xf) family += version >> 20 & 0xff;
  const unsigned model = (version >> 4 & 0xf) | (family >= 6 ? version >> 12 & 0xf0 : 0);
  std::array<char, 48> id{};
  std::snprintf(id.data(), id.size(), "%.12s-%u-%X-%X",
                reinterpret_cast<const char*>(vendor.data()), family, model, version & 0xf);
  return id.data();
}

// As in "Intel(R) Xeon(R) CPU E5-2690 0 @ 2.90GHz".
std::optional<double> hertz_in_model_name() {
  const std::string text = try_read_file("/proc/cpuinfo", 16 * kMebibyte).value_or("");
  const std::size_t mark = text.find("@ ");
  if (mark == std::string::npos) return std::nullopt;
  const auto gigahertz = parse_number<double>(
      std::string_view(text).substr(mark + 2, text.find("GHz", mark) - mark - 2));
  return gigahertz ? std::optional(std::round(*gigahertz * 1e3) * 1e6) : std::nullopt;
}

void add_processor_facts(MetricFacts& facts) {
  facts.cpuid = x86_cpuid();
  // A simulated machine has a /proc/cpuinfo of its own, but the host's clock.
  const char* given = std::getenv("PERF_CPUID");
  const auto named =
      given != nullptr && given != facts.cpuid ? hertz_in_model_name() : std::nullopt;
  facts.literals["#system_tsc_freq"] = named ? *named : measure_tsc_hertz();
}

#else

std::string x86_cpuid() { return ""; }

void add_processor_facts(MetricFacts&) {}

#endif

}  // namespace

MetricFacts read_metric_facts(const Sysfs& sysfs, bool system_wide,
                              const std::optional<CpuMap>& listed) {
  MetricFacts facts;
  add_topology_facts(facts, sysfs, system_wide, listed);
  facts.literals["#target_cpu"] = system_wide || listed ? 1 : 0;
  set_literal(facts, "#slots", slots_per_cycle(sysfs));
  const std::vector<std::string> tables = sysfs.list("firmware/acpi/tables");
  facts.literals["#has_pmem"] = std::binary_search(tables.begin(), tables.end(), "NFIT") ? 1 : 0;
  facts.chips = parameter_values(sysfs, "sockets");
  facts.cores_per_chip = parameter_values(sysfs, "coresperchip");
  return facts;
}

void add_host_facts(MetricFacts& facts) {
  facts.nmi_watchdog = trim(try_read_file("/proc/sys/kernel/nmi_watchdog").value_or("0")) != "0";
  add_processor_facts(facts);
  if (const char* cpuid = std::getenv("PERF_CPUID")) facts.cpuid = cpuid;
}

std::string host_cpuid(const Sysfs& sysfs) {
  if (const char* cpuid = std::getenv("PERF_CPUID")) return cpuid;
  std::string id = x86_cpuid();
  if (!id.empty() || sysfs.list(kCpuFolder).empty()) return id;
  return midr_of(sysfs, online_cpus(sysfs).front());
}

bool cpuid_matches(std::string_view wanted, std::string_view cpuid) {
  // A simulated machine pads its MIDR to the four parts that an x86 perf insists on.
  constexpr std::string_view kPadding = "-0-0-0";
  const auto least = parse_decimal_or_hex(wanted);
  const auto midr = parse_decimal_or_hex(
      cpuid.substr(0, cpuid.size() - (cpuid.ends_with(kPadding) ? kPadding.size() : 0)));
  if (least && midr) {
    // The variant and the revision; the variant is the higher, so they compare as one number.
    constexpr std::uint64_t kVersion = 0xf0000f;
    return (*least & ~kVersion) == (*midr & ~kVersion) && (*midr & kVersion) >= (*least & kVersion);
  }
  const bool has_stepping = std::count(cpuid.begin(), cpuid.end(), '-') == 3;
  return (has_stepping && matches_whole(wanted, cpuid.substr(0, cpuid.rfind('-')))) ||
         matches_whole(wanted, cpuid);
}

}  // namespace perfrig
