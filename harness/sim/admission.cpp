#include "harness/sim/admission.h"

#include <array>
#include <cerrno>

namespace perfrig::harness {
namespace {

// By PERF_COUNT_HW_*. Every core PMU has these, whether or not a snapshot names them.
constexpr std::array kBasicEvents{Role::kCycles,      Role::kInstructions, Role::kCacheReferences,
                                  Role::kCacheMisses, Role::kBranches,     Role::kBranchMisses};
// One more than PERF_COUNT_SW_CGROUP_SWITCHES.
constexpr std::uint64_t kSoftwareEvents = 12;

const SimPmu* pmu_of_type(const std::vector<SimPmu>& pmus, std::uint64_t type) {
  const auto found = std::ranges::find(pmus, type, &SimPmu::type);
  return found == pmus.end() ? nullptr : &*found;
}

// The kernel asks the PMU of the raw type first, and then each in turn.
const SimPmu* any_core_pmu(const std::vector<SimPmu>& pmus, std::optional<Cpu> cpu) {
  const SimPmu* chosen = nullptr;
  for (const SimPmu& pmu : pmus) {
    if (pmu.kind != SimPmu::Kind::kCore || (cpu && !pmu.covers(*cpu))) continue;
    if (chosen == nullptr || pmu.type == PERF_TYPE_RAW) chosen = &pmu;
  }
  return chosen;
}

Admission own_event(const SimPmu& pmu, EventCode code) {
  code.type = pmu.type;
  code.config &= pmu.config_mask;
  // A breakpoint's or a probe's address lies in the other words, and differs from run to run.
  if (pmu.kind == SimPmu::Kind::kSoftware) code = {code.type, code.config};
  if (pmu.type == PERF_TYPE_SOFTWARE && code.config >= kSoftwareEvents) return {ENOENT};
  const auto named = pmu.roles.find(code.config);
  if (named == pmu.roles.end()) return {pmu.only_named ? EINVAL : 0, {&pmu, code}};
  if (code == EventCode{code.type, code.config}) return {0, {&pmu, code, named->second}};
  return {pmu.needs_slots(named->second) ? EINVAL : 0, {&pmu, code}};
}

Admission hardware_event_on(const SimPmu& pmu, std::uint64_t id) {
  if (id >= PERF_COUNT_HW_MAX) return {EINVAL};
  if (pmu.generic.contains(id)) return own_event(pmu, {.config = pmu.generic.at(id)});
  if (id >= kBasicEvents.size()) return {ENOENT};
  return {0, {&pmu, {PERF_TYPE_HARDWARE, id}, kBasicEvents.at(id)}};
}

Admission cache_event_on(const SimPmu& pmu, std::uint64_t id) {
  const std::uint64_t operation = id >> 8 & 0xff;
  if ((id & 0xff) >= PERF_COUNT_HW_CACHE_MAX || operation >= PERF_COUNT_HW_CACHE_OP_MAX ||
      id >> 16 >= PERF_COUNT_HW_CACHE_RESULT_MAX) {
    return {EINVAL};
  }
  if (operation == PERF_COUNT_HW_CACHE_OP_PREFETCH) return {ENOENT};
  return {0, {&pmu, {PERF_TYPE_HW_CACHE, id}}};
}

Admission identify_generic(const std::vector<SimPmu>& pmus, const EventCode& code,
                           std::optional<Cpu> cpu) {
  const std::uint64_t extended = code.config >> 32;
  const SimPmu* pmu = extended != 0 ? pmu_of_type(pmus, extended) : nullptr;
  if (pmu == nullptr) {
    pmu = any_core_pmu(pmus, cpu);
  } else if (!pmu->extended_types && pmu->type != PERF_TYPE_RAW) {
    return {ENOENT};
  }
  if (pmu == nullptr || pmu->kind != SimPmu::Kind::kCore || (cpu && !pmu->covers(*cpu))) {
    return {ENOENT};
  }
  const std::uint64_t id = code.config & 0xffffffff;
  return code.type == PERF_TYPE_HARDWARE ? hardware_event_on(*pmu, id) : cache_event_on(*pmu, id);
}

}  // namespace

Admission identify(const std::vector<SimPmu>& pmus, const EventCode& code, std::optional<Cpu> cpu) {
  if (code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE) {
    return identify_generic(pmus, code, cpu);
  }
  const SimPmu* pmu = pmu_of_type(pmus, code.type);
  if (pmu == nullptr && code.type == PERF_TYPE_RAW) pmu = any_core_pmu(pmus, cpu);
  if (pmu == nullptr || (cpu && !pmu->covers(*cpu))) return {ENOENT};
  return own_event(*pmu, code);
}

bool is_among(const KnownEvent& event, const std::vector<EventCode>& codes,
              const std::vector<SimPmu>& pmus) {
  const CpuMap& cpus = event.pmu->cpus;
  const std::optional<Cpu> cpu = cpus.empty() ? std::nullopt : std::optional(cpus.front());
  return std::ranges::any_of(
      codes, [&](const EventCode& code) { return identify(pmus, code, cpu).event.is(event); });
}

int pmu_refusal(const SimPmu& pmu, const perf_event_attr& attr, bool follows_thread) {
  if (pmu.kind == SimPmu::Kind::kUncore && follows_thread) return EINVAL;
  if (pmu.counts_all_modes && (attr.exclude_user || attr.exclude_kernel || attr.exclude_hv ||
                               attr.exclude_idle || attr.exclude_host || attr.exclude_guest)) {
    return EINVAL;
  }
  if (pmu.max_precise && attr.precise_ip != 0 && attr.sample_period == 0) {
    return static_cast<int>(attr.precise_ip) > *pmu.max_precise ? EOPNOTSUPP : EINVAL;
  }
  return pmu.needs_exclude_guest && !attr.exclude_guest ? EOPNOTSUPP : 0;
}

}  // namespace perfrig::harness
