#include "harness/sim/sim_pmu.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <array>
#include <cmath>
#include <set>

#include "harness/sim/admission.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness {
namespace {

// An event by the names that x86's and Arm's drivers give it.
struct WellKnownEvent {
  std::string_view x86;
  std::string_view arm;
  Role role;
  std::optional<std::uint64_t> generic;
};

constexpr auto kWellKnownEvents = std::to_array<WellKnownEvent>({
    {"cpu-cycles", "cpu_cycles", Role::kCycles, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", "inst_retired", Role::kInstructions, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", "l1d_cache", Role::kCacheReferences, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", "l1d_cache_refill", Role::kCacheMisses, PERF_COUNT_HW_CACHE_MISSES},
    {"branch-instructions", "br_retired", Role::kBranches, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", "br_mis_pred", Role::kBranchMisses, PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", "bus_cycles", Role::kOther, PERF_COUNT_HW_BUS_CYCLES},
    {"stalled-cycles-frontend", "stall_frontend", Role::kOther,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", "stall_backend", Role::kOther, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"ref-cycles", "", Role::kReferenceCycles, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"slots", "", Role::kSlots},
    {"topdown-retiring", "", Role::kRetiring},
    {"topdown-bad-spec", "", Role::kBadSpeculation},
    {"topdown-fe-bound", "", Role::kFrontendBound},
    {"topdown-be-bound", "", Role::kBackendBound},
    {"topdown-heavy-ops", "", Role::kHeavyOperations},
    {"topdown-br-mispredict", "", Role::kBranchMispredicts},
    {"topdown-fetch-lat", "", Role::kFetchLatency},
    {"topdown-mem-bound", "", Role::kMemoryBound},
});

class PmuReader {
 public:
  explicit PmuReader(const Sysfs& sysfs) : sysfs_(sysfs), catalogue_(sysfs) {}

  std::vector<SimPmu> read_all() {
    std::vector<SimPmu> pmus;
    for (const std::string& name : catalogue_.pmu_names()) {
      for (const Pmu* pmu : catalogue_.pmus(name)) {
        if (pmu->name == name) pmus.push_back(read(*pmu));
      }
    }
    for (const auto& [name, type] : {std::pair{"software", PERF_TYPE_SOFTWARE},
                                     {"tracepoint", PERF_TYPE_TRACEPOINT},
                                     {"breakpoint", PERF_TYPE_BREAKPOINT}}) {
      if (std::ranges::count(pmus, type, &SimPmu::type) == 0) pmus.push_back({name, type});
    }
    return pmus;
  }

 private:
  SimPmu read(const Pmu& from) {
    SimPmu pmu{.name = from.name, .type = from.type, .cpus = from.cpus.value_or(CpuMap())};
    const std::string& name = pmu.name;
    // These read a register that is always running.
    const bool is_meter = name == "msr" || name.starts_with("power") || name.starts_with("cstate_");
    pmu.counts_all_modes = is_meter || from.uncore;
    if (from.core || is_meter) read_events(from, pmu);
    pmu.only_named = is_meter && !pmu.roles.empty();
    if (from.uncore) {
      pmu.kind = SimPmu::Kind::kUncore;
      if (!is_meter && !contains(name, "free_running")) pmu.counters = 4;
      pmu.local_reads = is_meter || name.starts_with("uncore_");
      pmu.homes = homes(pmu.cpus);
    } else if (from.core) {
      pmu.kind = SimPmu::Kind::kCore;
      read_format(from, pmu);
      guess_counters(pmu);
      pmu.max_precise = read_integer(sysfs_, kPmuFolder + "/" + name + "/caps/max_precise");
    }
    read_facts(pmu);
    return pmu;
  }

  void read_format(const Pmu& from, SimPmu& pmu) {
    std::uint64_t mask = 0;
    for (const std::string& term : catalogue_.field_names(from)) {
      const auto text = sysfs_.read(fmt::format("{}/{}/format/{}", kPmuFolder, from.name, term));
      const auto field = FormatField::parse(text.value_or(""));
      if (field && field->word == &Event::config) mask |= field->mask;
    }
    if (mask != 0) pmu.config_mask = mask;
  }

  void read_events(const Pmu& from, SimPmu& pmu) {
    for (const std::string& name : catalogue_.alias_names(from)) {
      const auto known = std::ranges::find_if(kWellKnownEvents, [&](const WellKnownEvent& event) {
        return from.core && (name == event.x86 || name == event.arm);
      });
      if (from.core && known == kWellKnownEvents.end()) continue;
      const std::optional<std::uint64_t> config = config_of(from, name);
      if (!config) continue;
      if (!from.core) {
        pmu.roles[*config] = name == "tsc" ? Role::kTimeStamp : Role::kOther;
        continue;
      }
      if (known->role != Role::kOther) pmu.roles.emplace(*config, known->role);
      if (known->generic) pmu.generic[*known->generic] = *config;
    }
  }

  // None for an event whose terms the PMU's format does not explain.
  std::optional<std::uint64_t> config_of(const Pmu& from, const std::string& name) {
    try {
      const Event event = resolve_event(fmt::format("{}/{}/", from.name, name), catalogue_).front();
      if (event.type == from.type) return event.config;
    } catch (const InputError&) {
    }
    return std::nullopt;
  }

  // Sysfs does not say how many counters there are, but the encodings tell the family.
  static void guess_counters(SimPmu& pmu) {
    constexpr std::uint64_t kIntelCycles = 0x3c;
    constexpr std::uint64_t kIntelReferenceCycles = 0x300;
    constexpr std::uint64_t kIntelSlots = 0x400;
    const auto is = [&](std::uint64_t config, Role role) {
      return pmu.roles.contains(config) && pmu.roles.at(config) == role;
    };
    pmu.counters = 6;
    if (pmu.name.starts_with("arm")) pmu.fixed = {Role::kCycles};
    if (!is(kIntelCycles, Role::kCycles)) return;
    pmu.counters = 4;
    pmu.fixed = {Role::kCycles, Role::kInstructions};
    if (is(kIntelReferenceCycles, Role::kReferenceCycles)) {
      pmu.fixed.push_back(Role::kReferenceCycles);
    }
    if (!is(kIntelSlots, Role::kSlots)) return;
    pmu.counters = 8;
    pmu.fixed.push_back(Role::kSlots);
  }

  // In thousandths.
  std::optional<std::uint64_t> fact(const std::string& path, double least, bool whole) const {
    const std::optional<std::string> text = sysfs_.read(path);
    if (!text) return std::nullopt;
    const double value = parse_number<double>(*text).value_or(-1);
    if (std::isnan(value) || value < least || value > 1000 ||
        (whole && value != std::floor(value))) {
      throw InputError(fmt::format("{} holds '{:.80}', which is not a {}number from {} to 1000",
                                   path, *text, whole ? "whole " : "", least));
    }
    return static_cast<std::uint64_t>(std::llround(value * 1000));
  }

  void read_facts(SimPmu& pmu) const {
    const std::string folder = fmt::format("{}/pmus/{}/", kFactsFolder, pmu.name);
    if (const auto counters = fact(folder + "counters", 1, true)) pmu.counters = *counters / 1000;
    if (const auto width = fact(folder + "slots_per_cycle", 1, true)) pmu.width = *width / 1000;
    for (const std::string& name : sysfs_.list(folder + "per_cycle")) {
      const std::string path = fmt::format("{}per_cycle/{}", folder, name);
      const std::optional<std::uint64_t> config = parse_decimal_or_hex(name);
      if (!config) throw InputError(path + " is not named after a config, such as 0x1c0");
      pmu.per_thousand_cycles[*config] = fact(path, 0, false).value_or(0);
    }
  }

  // Each CPU's is the CPU of the mask with which it shares the smallest unit.
  std::shared_ptr<const std::map<Cpu, Cpu>> homes(const CpuMap& cpumask) {
    auto& shared = homes_[cpumask];
    if (shared) return shared;
    if (!topology_) topology_ = load_topology(sysfs_);
    const CpuMap mask = intersect(cpumask, topology_->online);
    if (mask.empty()) return nullptr;
    std::vector<const Units*> levels{&topology_->cores};
    for (const CacheLevel& level : topology_->cache_levels) levels.push_back(&level.caches);
    levels.insert(levels.end(), {&topology_->dies, &topology_->packages});
    std::map<Cpu, Cpu> found;
    for (const Cpu cpu : mask) found.emplace(cpu, cpu);
    for (const Units* units : levels) {
      std::set<const Unit*> done;
      for (const Cpu home : mask) {
        const Unit* unit = units->find(home);
        if (unit == nullptr || !done.insert(unit).second) continue;
        for (const Cpu cpu : unit->cpus) found.emplace(cpu, home);
      }
    }
    for (const Cpu cpu : topology_->online) found.emplace(cpu, mask.front());
    return shared = std::make_shared<const std::map<Cpu, Cpu>>(std::move(found));
  }

  const Sysfs& sysfs_;
  EventCatalogue catalogue_;
  std::optional<Topology> topology_;
  std::map<CpuMap, std::shared_ptr<const std::map<Cpu, Cpu>>> homes_;
};

}  // namespace

std::vector<SimPmu> read_pmus(const Sysfs& sysfs) { return PmuReader(sysfs).read_all(); }

std::vector<EventCode> event_codes(std::string_view event, const Sysfs& sysfs) {
  EventCatalogue catalogue(sysfs);
  EventInstances instances;
  try {
    instances = resolve_event(event, catalogue);
  } catch (const Unavailable&) {
    throw InputError(fmt::format("the machine does not list the tracepoint '{}'", event));
  }
  const std::vector<SimPmu> pmus = read_pmus(sysfs);
  std::vector<EventCode> codes;
  for (const Event& one : instances) {
    if (one.exclude_user || one.exclude_kernel || one.pinned || one.sides != GuestSides::kUnsaid) {
      throw InputError(fmt::format(
          "give '{}' without its modifiers: a rate or a fault holds for the whole event", event));
    }
    const EventCode code{one.type, one.config, one.config1, one.config2, one.config3, one.config4};
    if (one.tool || identify(pmus, code, std::nullopt).refusal != 0) continue;
    codes.push_back(code);
  }
  if (codes.empty()) throw InputError(fmt::format("no PMU of the machine counts '{}'", event));
  return codes;
}

}  // namespace perfrig::harness
