#include "harness/check/machine/judges.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/check/machine/rules.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::machine_checks {
namespace {

using namespace std::chrono_literals;

double in_ms(std::chrono::nanoseconds time) { return static_cast<double>(time.count()) / 1e6; }

}  // namespace

double relative_error(std::uint64_t seen, std::uint64_t expected) {
  const auto divisor = static_cast<double>(std::max<std::uint64_t>(expected, 1));
  return std::abs(static_cast<double>(seen) - static_cast<double>(expected)) / divisor;
}

Judgement pass_if(bool right, const std::string& detail, std::string_view effect,
                  std::string_view known_cause) {
  if (right) return {Result::kPass, detail};
  Judgement failure = with_effect(Result::kFail, detail, effect);
  if (!known_cause.empty()) failure.detail += fmt::format("\nKnown cause: {}.", known_cause);
  return failure;
}

Judgement judge_access(const Access& access) {
  const std::string level = access.paranoid
                                ? fmt::format("perf_event_paranoid is {}", *access.paranoid)
                                : "perf_event_paranoid cannot be read";
  constexpr const char* kEverything = "own tasks, the kernel and whole CPUs";
  constexpr const char* kTasks = "own tasks with their kernel code, but not whole CPUs (-a)";
  constexpr const char* kUserCode = "only the user code of own tasks (:u)";
  std::string rule = level;
  if (const std::optional<int> n = access.paranoid) {
    rule += fmt::format(", which lets ordinary users count {}",
                        *n <= 0   ? kEverything
                        : *n == 1 ? kTasks
                        : *n == 2 ? kUserCode
                                  : "nothing on Debian's kernels, and elsewhere as at 2");
  }
  if (access.cpu_wide)
    return {Result::kPass, fmt::format("{}; this user can count {}", rule, kEverything)};
  const char* allowed = access.own_kernel_code ? kTasks
                        : access.own_user_code ? kUserCode
                                               : "nothing";
  return {Result::kWarn,
          fmt::format("{}; this user can count {}. For the rest, run as root or with CAP_PERFMON, "
                      "under no security policy that forbids perf_event_open",
                      rule, allowed)};
}

Judgement judge_page_faults(std::uint64_t pages, std::uint64_t faults) {
  return pass_if(relative_error(faults, pages) <= 0.01,
                 fmt::format("touching {} pages gave {} faults", pages, faults),
                 "software events miscount");
}

Judgement judge_cpu_clocks(const std::vector<ClockSample>& clocks, std::chrono::nanoseconds least,
                           std::chrono::nanoseconds most) {
  std::vector<Cpu> wrong;
  std::chrono::nanoseconds lowest = std::chrono::nanoseconds::max();
  std::chrono::nanoseconds highest = std::chrono::nanoseconds::min();
  for (const auto& [cpu, counted] : clocks) {
    if (counted < least - least / 50 || counted > most + most / 50) wrong.push_back(cpu);
    lowest = std::min(lowest, counted);
    highest = std::max(highest, counted);
  }
  const std::string detail = fmt::format(
      "in {:.1f} to {:.1f} ms of wall time, cpu-clock counted {:.1f} to {:.1f} ms on {} CPUs",
      in_ms(least), in_ms(most), in_ms(lowest), in_ms(highest), clocks.size());
  if (!wrong.empty()) {
    return pass_if(false, detail + "; it is wrong on " + name_cpus(CpuMap(wrong)),
                   "rates, utilisation and multiplexed counts are off by as much",
                   "a TSC that is unstable or wrongly calibrated; see dmesg | grep -i tsc");
  }
  if (most - least > least / 10)
    return {Result::kSkip, "the reads were too slow to tell: " + detail};
  return {Result::kPass, detail};
}

Judgement judge_group_read(const std::vector<NestedCounts>& members) {
  std::vector<std::string> parts;
  bool right = true;
  bool counted = false;
  for (const auto& [event, inner, grouped, outer] : members) {
    right = right && grouped >= inner - inner / 100 && grouped <= outer + outer / 100;
    counted = counted || inner > 0;
    parts.push_back(fmt::format("{} {} (singly {} to {})", event, grouped, inner, outer));
  }
  if (right && !counted) return {Result::kSkip, "no event counted anything"};
  return pass_if(right, "one read gave " + join(parts, ", "),
                 "events in braces, and metrics over them, are wrong");
}

Judgement judge_ipis(const IpiCounts& counts) {
  const std::string detail = fmt::format(
      "{} reads of a CPU's counter cost {} IPIs from afar and {} after moving ({} idle)",
      counts.reads, counts.from_afar, counts.after_moving, counts.idle);
  const std::uint64_t few = counts.reads / 10;
  const std::uint64_t many = counts.reads / 2;
  if (counts.idle > few) return {Result::kSkip, "other work sends too many IPIs: " + detail};
  if (counts.from_afar < many) {
    return {Result::kSkip, "/proc/interrupts does not show the IPIs to be saved: " + detail};
  }
  if (counts.after_moving > few + counts.idle && counts.after_moving < many) {
    return {Result::kSkip, "other work may have sent the IPIs: " + detail};
  }
  return pass_if(counts.after_moving < many, detail,
                 "perf's moves from CPU to CPU cost time here and save nothing");
}

Judgement judge_namespace_sleep(const NamespaceSleep& sleep) {
  const std::string detail =
      fmt::format("with the clock {:+.0f} ms, a sleep of {:.0f} ms took {:.1f} ms",
                  in_ms(sleep.offset), in_ms(sleep.asked), in_ms(sleep.slept));
  const std::chrono::nanoseconds offset = std::chrono::abs(sleep.offset);
  if (std::chrono::abs(sleep.jump) < offset / 2) {
    return {Result::kSkip, "the namespace's clock did not move, so " + detail + " shows nothing"};
  }
  // A kernel that ignores the offset is early or late by all of it. Load only makes a sleep late.
  const std::chrono::nanoseconds late = sleep.slept - sleep.asked;
  const bool wrong = late < 0ns || (sleep.offset > 0ns && late > offset - offset / 10);
  if (!wrong && late > offset / 4) return {Result::kSkip, "the machine is too busy: " + detail};
  return pass_if(!wrong, detail, "perf stat -I keeps no time in such a container");
}

}  // namespace perfrig::harness::machine_checks
