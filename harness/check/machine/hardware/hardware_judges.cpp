#include "harness/check/machine/hardware/hardware_judges.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/check/machine/rules.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::machine_checks {
namespace {

using namespace std::chrono_literals;

constexpr const char* kDependsOnCounter =
    "some counters miscount, so a result depends on which one an event gets";
constexpr const char* kCounterHeldBelow =
    "a host or firmware that keeps a counter for itself; turn off the host's NMI watchdog, or the "
    "firmware's monitoring of power and utilisation";
constexpr const char* kPmuOnlyAnnounced =
    "a hypervisor that announces a PMU and drops or filters its events";

}  // namespace

Judgement judge_loop_counts(const LoopCounts& counts) {
  const auto added = [](const LoopCounts::Counter& it) {
    return it.twice - std::min(it.once, it.twice);
  };
  const auto error = [&](const LoopCounts::Counter& it) {
    return relative_error(added(it), counts.executed);
  };
  const auto is_wrong = [&](const LoopCounts::Counter& it) {
    // Starting and stopping take far less than a quarter of the loop.
    return error(it) > (counts.user_only ? 0.001 : 0.05) ||
           relative_error(it.once, counts.executed) > 0.25;
  };
  const std::size_t all = counts.counters.size();
  const auto wrong = static_cast<std::size_t>(std::ranges::count_if(counts.counters, is_wrong));
  if (wrong == 0) {
    return {Result::kPass,
            fmt::format("{} {} counted as {} on the worst of {} counters", counts.executed,
                        counts.event, added(std::ranges::max(counts.counters, {}, error)), all)};
  }
  const LoopCounts::Counter& first = *std::ranges::find_if(counts.counters, is_wrong);
  const std::string detail = fmt::format(
      "loops of {} and {} {} counted {} and {}; {} of {} counters are wrong", counts.executed,
      2 * counts.executed, counts.event, first.once, first.twice, wrong, all);
  if (wrong < all) return pass_if(false, detail, kDependsOnCounter, kCounterHeldBelow);
  if (first.twice < counts.executed / 100) {
    return pass_if(false, detail, "the event opens but does not count, so perf prints about 0",
                   kPmuOnlyAnnounced);
  }
  return pass_if(false, detail, "this event, and every ratio made from it, is off by as much");
}

double gigahertz(const Reading& cycles) {
  return static_cast<double>(cycles.value) /
         static_cast<double>(std::max<std::uint64_t>(cycles.running, 1));
}

Judgement judge_cycles(std::uint64_t turns, const Reading& cycles) {
  const double speed = gigahertz(cycles);
  // No core takes four branches in a cycle.
  return pass_if(speed >= 0.1 && speed <= 8 && cycles.value >= turns / 4,
                 fmt::format("{} turns of a loop counted {} cycles, at {:.2f} GHz", turns,
                             cycles.value, speed),
                 "perf's GHz, instructions per cycle and every share of cycles are wrong",
                 cycles.value == 0 ? kPmuOnlyAnnounced : "");
}

Judgement judge_modes(const ModeCounts& counts) {
  const auto& [event, user, kernel, whole] = counts;
  const bool unfiltered = whole > 0 && relative_error(user + kernel, 2 * whole) < 0.05;
  return pass_if(user > 0 && kernel > 0 && relative_error(user + kernel, whole) <= 0.02,
                 fmt::format("{} {} in user code and {} in the kernel, of {} in all", user, event,
                             kernel, whole),
                 "events with :u or :k are wrong, and so is all that an ordinary user counts",
                 unfiltered ? "a hypervisor or emulator that ignores the privilege filter" : "");
}

Judgement judge_repeats(const std::string& event, std::vector<std::uint64_t> counts) {
  std::ranges::sort(counts);
  if (counts.back() == 0) return {Result::kSkip, event + " counts nothing"};
  // A run may meet a burst of interrupts, and the first binds symbols and faults pages in.
  const std::size_t kept = counts.size() - counts.size() / 4;
  return pass_if(relative_error(counts[kept - 1], counts.front()) <= 0.001,
                 fmt::format("the lowest {} of {} runs counted {} to {} {}", kept, counts.size(),
                             counts.front(), counts[kept - 1], event),
                 "counts differ from run to run, so a small change in them means nothing",
                 "a hypervisor that counts its own work or another guest's");
}

Judgement judge_group_capacity(const GroupCapacity& capacity) {
  const auto& [event, opened, counts, nmi_watchdog] = capacity;
  if (counts.empty()) {
    return {Result::kWarn,
            event + " opens but never keeps a counter; is another program counting?"};
  }
  const auto [least, most] = std::ranges::minmax(counts);
  if (least == 0 || relative_error(least, most) > 0.05) {
    return pass_if(false,
                   fmt::format("the {} members of a group of {} counted from {} to {}",
                               counts.size(), event, least, most),
                   kDependsOnCounter, most == 0 ? kPmuOnlyAnnounced : kCounterHeldBelow);
  }
  const std::string detail = fmt::format("{} counters of {} fit in a group", counts.size(), event);
  if (opened == counts.size()) return {Result::kPass, detail};
  if (nmi_watchdog && opened == counts.size() + 1) {
    return {Result::kPass, fmt::format("{}; the NMI watchdog holds another, so a group of {} opens "
                                       "and is <not counted>",
                                       detail, opened)};
  }
  return with_effect(Result::kWarn,
                     fmt::format("{}, but a group of {} opens, as when another program holds "
                                 "counters",
                                 detail, opened),
                     "perf shows such a group as <not counted>, even if it is weak");
}

Judgement judge_multiplexing(std::uint64_t expected, const std::vector<Reading>& readings) {
  if (expected == 0) return {Result::kSkip, "the event counts nothing even alone"};
  if (std::ranges::all_of(readings, [](const Reading& r) { return r.running >= r.enabled; })) {
    const std::string detail = fmt::format("{} events did not have to take turns", readings.size());
    const std::uint64_t most = std::ranges::max(readings, {}, &Reading::value).value;
    const std::uint64_t least = std::ranges::min(readings, {}, &Reading::value).value;
    if (least >= expected - expected / 4) return {Result::kSkip, detail};
    return pass_if(false,
                   fmt::format("{}, and yet counted {} to {} where one alone counts {}", detail,
                               least, most, expected),
                   "perf prints too little for many events, and marks none with a percentage",
                   "a hypervisor that shares out fewer counters than it announces");
  }
  // The kernel rotates by one event each tick, and ticks may be 10 ms apart.
  const std::chrono::nanoseconds one_round = 10ms * std::ssize(readings);
  std::vector<double> errors;
  for (const Reading& reading : readings) {
    if (const std::optional<std::uint64_t> estimate = scaled(reading)) {
      errors.push_back(relative_error(*estimate, expected));
    } else if (std::cmp_less(reading.enabled, one_round.count())) {
      return {Result::kSkip, "the machine is too busy for every event to get its turn"};
    } else {
      return with_effect(Result::kFail,
                         fmt::format("one of {} events never got its turn", readings.size()),
                         "perf shows events past the number of counters as <not counted>");
    }
  }
  std::ranges::sort(errors);
  const double median = errors[errors.size() / 2];
  const std::string detail =
      fmt::format("{} events taking turns scaled to within {:.1f}% of one alone (median {:.1f}%)",
                  readings.size(), 100 * errors.back(), 100 * median);
  // Scaling assumes a steady rate, which a host's other guests can spoil for a few turns.
  if (median <= 0.25 && (median > 0.1 || errors.back() > 0.25)) {
    return {Result::kSkip, "the loop's speed was too unsteady to tell: " + detail};
  }
  return pass_if(median <= 0.1, detail, "every count that perf marks with a percentage is wrong");
}

Judgement judge_samples(const SampleCounts& counts) {
  const auto [samples, throttles] = counts.records;
  const std::uint64_t due = counts.counted / counts.period;
  const std::string detail =
      fmt::format("{} periods of {} gave {} samples", due, counts.event, samples);
  // An interrupt may skid past the end, or into the kernel, where its sample is dropped.
  const std::uint64_t slack = 1 + due / 20;
  const bool too_few = samples + slack < due;
  if (samples > due + slack) {
    return pass_if(false, detail, "perf record weighs code by interrupts that no overflow caused");
  }
  constexpr std::uint64_t kFewestPeriods = 10;
  if (throttles > 0 && (too_few || due < kFewestPeriods)) {
    return {Result::kSkip,
            "the kernel throttled the event, since kernel.perf_event_max_sample_rate "
            "is low: " +
                detail};
  }
  if (due < kFewestPeriods) return {Result::kSkip, "it counted too little to tell: " + detail};
  if (too_few && samples > 0 && counts.follows_time) {
    return {Result::kSkip, "the machine may be too busy to take each interrupt: " + detail};
  }
  if (samples > 0)
    return pass_if(!too_few, detail, "perf record loses samples and does not say so");
  return pass_if(false, detail, "perf record and perf top show nothing of this event",
                 counts.follows_time ? ""
                                     : "a hypervisor that does not deliver the PMU's interrupt, or "
                                       "firmware that describes it wrongly");
}

Judgement judge_direct_read(const std::string& event, const Reading& before,
                            const DirectRead& direct, const Reading& after) {
  constexpr const char* kCause = "a hypervisor that emulates the PMU's registers but not rdpmc";
  if (!ran_throughout(after)) {
    return {Result::kSkip, "the counter did not run throughout; is another program counting?"};
  }
  if (direct.ending == DirectRead::Ending::kNotOffered) {
    return {Result::kSkip,
            "the kernel does not let programs read counters; the PMU's rdpmc file in sysfs allows "
            "it on x86, and kernel.perf_user_access on arm64",
            Check::Cause::kMissingFeature};
  }
  if (direct.ending == DirectRead::Ending::kTrapped) {
    return pass_if(false, "the kernel offers rdpmc for " + event + ", and the instruction traps",
                   "programs that read their own counters, as with PAPI or libperf, crash", kCause);
  }
  if (after.value == 0) return {Result::kSkip, event + " counts nothing"};
  return pass_if(direct.value >= before.value && direct.value <= after.value,
                 fmt::format("rdpmc gave {} {} between reads of {} and {}", direct.value, event,
                             before.value, after.value),
                 "programs that read their own counters, as with PAPI or libperf, get wrong counts",
                 kCause);
}

Judgement judge_uncore(const std::vector<UncoreCounts>& tried,
                       const std::vector<std::string>& untried) {
  using enum UncoreCounts::Moves;
  std::vector<std::string> moving;
  std::vector<std::string> idle;
  std::vector<std::string> stuck;
  for (const auto& [family, expected, moved] : tried) {
    std::vector<Cpu> still;
    for (const auto& [cpu, did] : moved) {
      if (!did) still.push_back(cpu);
    }
    const bool anywhere = still.size() < moved.size();
    if (anywhere) moving.push_back(family);
    if (still.empty()) continue;
    const bool wrong = expected == kEverywhere || (expected == kSomewhere && !anywhere);
    (wrong ? stuck : idle).push_back(family + " on " + name_cpus(CpuMap(still)));
  }
  std::vector<std::string> parts;
  const auto add = [&](const char* lead, const std::vector<std::string>& names) {
    if (!names.empty()) parts.push_back(lead + first_few(names));
  };
  add("standing still: ", stuck);
  add("moving: ", moving);
  add("still, as an unused unit is: ", idle);
  add("not tried, for want of a clock event that runs: ", untried);
  if (stuck.empty() && moving.empty()) return {Result::kSkip, join(parts, "; ")};
  return pass_if(stuck.empty(), join(parts, "; "),
                 "perf prints 0 for their events, such as memory bandwidth or energy",
                 "a hypervisor that shows the registers and does not back them, or firmware that "
                 "locks them");
}

}  // namespace perfrig::harness::machine_checks
