#include "harness/sim/rates.h"

#include <fmt/format.h>

#include <cmath>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Whole numbers for each millisecond, so that a multiplexed count scales back exactly.
constexpr Rate each_millisecond(std::uint64_t base, std::uint64_t stride) {
  return {base * 1000, stride * 1000};
}

std::uint64_t topdown_share(Role role, std::uint64_t slots, std::uint64_t place) {
  const auto part = [&](Role other) { return topdown_share(other, slots, place); };
  switch (role) {
    case Role::kRetiring:
      return thousandths_of(slots, 250 + place % 50);
    case Role::kBadSpeculation:
      return thousandths_of(slots, 60);
    case Role::kFrontendBound:
      return thousandths_of(slots, 150 + place % 50);
    case Role::kBackendBound:
      return slots - part(Role::kRetiring) - part(Role::kBadSpeculation) -
             part(Role::kFrontendBound);
    case Role::kHeavyOperations:
      return thousandths_of(slots, 40);
    case Role::kBranchMispredicts:
      return thousandths_of(slots, 50);
    case Role::kFetchLatency:
      return thousandths_of(slots, 110);
    case Role::kMemoryBound:
      return thousandths_of(slots, 310);
    default:
      return slots;
  }
}

Rate software_rate(std::uint64_t config) {
  switch (config) {
    case PERF_COUNT_SW_CPU_CLOCK:
      return each_millisecond(1'000'000, 10);
    case PERF_COUNT_SW_TASK_CLOCK:
      return each_millisecond(900'001, 10);
    case PERF_COUNT_SW_PAGE_FAULTS:
      return {9'000, 12};
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
      return {8'990, 11};
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
      return {10, 1};
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
      return {1'000, 5};
    case PERF_COUNT_SW_CPU_MIGRATIONS:
      return {200, 4};
    case PERF_COUNT_SW_DUMMY:
    case PERF_COUNT_SW_BPF_OUTPUT:
      return {};
    default:
      return {10 * config, 3};
  }
}

// The modulus is a prime above 2¹⁶, so no two events and masks of one PMU share a rate.
Rate unnamed_rate(const EventCode& code) {
  constexpr std::uint64_t kPrime = 99'991;
  std::uint64_t key = code.type;
  for (const std::uint64_t word :
       {code.config4, code.config3, code.config2, code.config1, code.config}) {
    key = (key + word % kPrime) * 251 % kPrime;
  }
  const bool is_access = code.type == PERF_TYPE_HW_CACHE && code.config >> 16 == 0;
  const std::uint64_t times = is_access ? 20 : 1;
  return each_millisecond((10'000 + key) * times, (20 + key % 97) * times);
}

// The clocks run in every mode, and the scheduler only in the kernel.
Modes modes_that_matter(const EventCode& code, Modes modes) {
  if (code.type != PERF_TYPE_SOFTWARE) return modes;
  if (code.config <= PERF_COUNT_SW_TASK_CLOCK) return Modes::kBoth;
  if (code.config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
      code.config != PERF_COUNT_SW_CPU_MIGRATIONS) {
    return modes;
  }
  return modes == Modes::kKernel || modes == Modes::kBoth ? Modes::kBoth : Modes::kNeither;
}

class RateFinder {
 public:
  RateFinder(const std::vector<SimPmu>& pmus, const std::vector<SimRate>& own)
      : pmus_(pmus), own_(own) {}

  Rate find(const KnownEvent& event) const {
    const auto given_last = std::find_if(own_.rbegin(), own_.rend(), [&](const SimRate& rate) {
      return is_among(event, rate.events, pmus_);
    });
    if (given_last != own_.rend()) return {given_last->per_second};
    const SimPmu& pmu = *event.pmu;
    if (pmu.type == PERF_TYPE_SOFTWARE) return software_rate(event.code.config);
    if (is_topdown(event.role)) {
      Rate rate = slots(pmu);
      rate.share = event.role;
      return rate;
    }
    switch (event.role) {
      case Role::kCycles:
        return kCycles;
      case Role::kInstructions:
        return each_millisecond(2'400'000, 8'000);
      case Role::kReferenceCycles:
        return each_millisecond(1'900'000, 1'000);
      case Role::kTimeStamp:
        return each_millisecond(2'100'001, 1'000);
      case Role::kBranches:
        return each_millisecond(480'000, 1'500);
      case Role::kBranchMisses:
        return each_millisecond(9'600, 50);
      case Role::kCacheReferences:
        return each_millisecond(120'000, 400);
      case Role::kCacheMisses:
        return each_millisecond(6'000, 40);
      case Role::kSlots:
        return by_cycles(pmu, pmu.width * 1000);
      default:
        break;
    }
    const auto given = pmu.per_thousand_cycles.find(event.code.config);
    if (given == pmu.per_thousand_cycles.end() || event.code != EventCode{pmu.type, given->first}) {
      return unnamed_rate(event.code);
    }
    return by_cycles(pmu, given->second);
  }

 private:
  static constexpr Rate kCycles = each_millisecond(2'000'000, 2'000);

  Rate by_cycles(const SimPmu& pmu, std::uint64_t thousandths) const {
    Rate cycles = kCycles;
    if (pmu.kind == SimPmu::Kind::kCore) {
      const auto cpu = pmu.cpus.empty() ? std::nullopt : std::optional(pmu.cpus.front());
      const KnownEvent event = identify(pmus_, {PERF_TYPE_HARDWARE}, cpu).event;
      if (event.role == Role::kCycles) cycles = find(event);
    }
    return {thousandths_of(cycles.base, thousandths), thousandths_of(cycles.stride, thousandths)};
  }

  Rate slots(const SimPmu& pmu) const {
    for (const auto& [config, role] : pmu.roles) {
      if (role == Role::kSlots) return find({&pmu, {pmu.type, config}, role});
    }
    return by_cycles(pmu, pmu.width * 1000);
  }

  const std::vector<SimPmu>& pmus_;
  const std::vector<SimRate>& own_;
};

}  // namespace

SimRate parse_rate(std::string_view text, const Sysfs& sysfs) {
  constexpr double kHighest = 1e18;
  const std::size_t equals = text.rfind('=');
  const std::string_view figure = equals == text.npos ? "" : trim(text.substr(equals + 1));
  const double value = parse_number<double>(figure).value_or(-1);
  if (value < 0 || value > kHighest || value != std::floor(value)) {
    throw InputError(fmt::format(
        "the rate '{}' is not EVENT=PER_SECOND with a whole number up to 1e18, as in cycles=3e9",
        text));
  }
  // A double would round a long run of digits.
  return {event_codes(trim(text.substr(0, equals)), sysfs),
          parse_number<std::uint64_t>(figure).value_or(static_cast<std::uint64_t>(value))};
}

std::uint64_t Rate::at(std::uint64_t place) const {
  const std::uint64_t whole = base + stride * place;
  const std::uint64_t kernel = whole / 4;
  switch (modes) {
    case Modes::kNeither:
      return 0;
    case Modes::kUser:
      return topdown_share(share, whole - kernel, place);
    case Modes::kKernel:
      return topdown_share(share, kernel, place);
    case Modes::kBoth:
      break;
  }
  return topdown_share(share, whole, place);
}

Rate rate_of(const KnownEvent& event, Modes modes, const std::vector<SimPmu>& pmus,
             const std::vector<SimRate>& own) {
  Rate rate = RateFinder(pmus, own).find(event);
  rate.modes = modes_that_matter(event.code, modes);
  return rate;
}

}  // namespace perfrig::harness
