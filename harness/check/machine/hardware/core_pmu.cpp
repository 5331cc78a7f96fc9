#include "harness/check/machine/hardware/core_pmu.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <exception>
#include <system_error>
#include <thread>

#include "harness/check/machine/rules.h"
#include "perfrig/events/parser.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::machine_checks {
namespace {

// Gives `pmu` the events that the kernel opens for it, and how it refused the
// last that it did not.
EventStatus find_events(CorePmu& pmu, EventCatalogue& catalogue) {
  EventStatus refusal;
  const std::string mode = pmu.user_only ? "u" : "";
  const auto try_event = [&](const std::string& text) -> std::optional<Event> {
    Event event = resolve_event(text, catalogue, pmu.name).front();
    const EventStatus status = status_of(pmu.machine, {event});
    if (status.state == EventStatus::State::kOpen) return event;
    refusal = status;
    return std::nullopt;
  };
  // Before Linux 6.6, Arm's driver cannot aim a generic event at one kind of core.
  const auto opened = [&](const std::string& generic, const std::string& arms_own) {
    const std::optional<Event> event = try_event(mode.empty() ? generic : generic + ":" + mode);
    const std::string named = pmu.name + "/" + arms_own + "/" + mode;
    return !event && has_event(named, catalogue) ? try_event(named) : event;
  };
  pmu.branches = opened("branches", "br_retired");
  pmu.instructions = opened("instructions", "inst_retired");
  pmu.cycles = opened("cycles", "cpu_cycles");
  return refusal;
}

Judgement on_one_pmu(CorePmu pmu, EventCatalogue& catalogue,
                     const std::function<Judgement(const CorePmu&)>& judge) {
  skip_unless(!pmu.cpus.empty(), "this process may run on none of its CPUs");
  Pinning pinning(pmu.machine.kernel);
  pinning.move_to(pmu.cpus);
  const auto counts = [&] { return pmu.instructions || pmu.cycles; };
  EventStatus refusal = find_events(pmu, catalogue);
  // The answers of a PMU that cannot tell user code from the kernel's.
  if (!counts() && (refusal.code == EINVAL || refusal.code == EOPNOTSUPP)) {
    pmu.user_only = false;
    refusal = find_events(pmu, catalogue);
  }
  if (counts()) return judge(pmu);
  skip_unless(refusal.code != EBUSY, refusal.reason + "; another program has the PMU to itself");
  machine_lacks(refusal.code == ENOENT
                    ? "no hardware PMU: the kernel has neither cycles nor instructions"
                    : "no hardware PMU: " + refusal.reason);
}

// Calls `work` with each number below `count`, in up to `threads` threads, of which this is one.
void share_out(std::size_t count, std::size_t threads,
               const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> errors(count);
  const auto take_turns = [&] {
    for (std::size_t n = next++; n < count; n = next++) {
      try {
        work(n);
      } catch (...) {
        errors[n] = std::current_exception();
      }
    }
  };
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < std::min(count, threads)) helpers.emplace_back(take_turns);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do it all
  }
  take_turns();
  helpers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace

void machine_lacks(const std::string& reason) {
  throw CheckEnded(Result::kSkip, reason, Check::Cause::kMissingFeature);
}

Judgement on_each_pmu(const LiveMachine& machine,
                      const std::function<Judgement(const CorePmu&)>& judge) {
  EventCatalogue catalogue(machine.sysfs);
  std::vector<const Pmu*> listed = catalogue.core_pmus();
  // Only the kernel's answer shows that there is none.
  const Pmu unlisted{.name = "cpu"};
  if (listed.empty()) listed = {&unlisted};
  const CpuMap allowed = allowed_cpus(machine.kernel);
  const CpuMap online = online_cpus(machine.sysfs);
  std::vector<Judgement> parts;
  for (const Pmu* described : listed) {
    const CpuMap cpus = intersect(described->cpus.value_or(online), online);
    // As when all the cores of one kind are switched off.
    if (cpus.empty()) continue;
    const CorePmu pmu{machine, described->name, intersect(cpus, allowed), subtract(cpus, allowed)};
    parts.push_back(judgement_of([&] { return on_one_pmu(pmu, catalogue, judge); }));
    if (listed.size() > 1) parts.back().detail.insert(0, pmu.name + ": ");
  }
  if (parts.empty()) machine_lacks("no hardware PMU covers an online CPU");
  return worst_of(parts);
}

Judgement on_each_cpu(const CorePmu& pmu, const std::function<Judgement()>& attempt) {
  Kernel& kernel = pmu.machine.kernel;
  // Now, since of threads that run out together only the first could raise it.
  const std::uint64_t descriptors = kernel.descriptor_limit().hard;
  kernel.set_descriptor_limit({descriptors, descriptors});
  constexpr std::uint64_t kDescriptorsOfAThread = 40;
  const std::size_t threads =
      std::min<std::size_t>(pmu.machine.most_threads, descriptors / kDescriptorsOfAThread);

  const std::vector<Cpu> cpus(pmu.cpus.begin(), pmu.cpus.end());
  std::vector<Judgement> judgements(cpus.size(), Result::kSkip);
  const Pinning pinning(kernel);
  share_out(cpus.size(), threads, [&](std::size_t n) {
    judgements[n] = judgement_of([&] {
      confine_thread(CpuMap({cpus[n]}), kernel);
      return measure(pmu.machine, attempt);
    });
  });

  const Result result = worst_of(judgements).result;
  std::vector<Cpu> alike;
  for (std::size_t n = 0; n < cpus.size(); ++n) {
    if (judgements[n].result == result) alike.push_back(cpus[n]);
  }
  Judgement worst = *std::ranges::find(judgements, result, &Judgement::result);
  if (result == Result::kSkip && alike.size() == cpus.size()) return worst;
  std::string where = "on " + name_cpus(CpuMap(alike));
  if (!pmu.out_of_reach.empty()) {
    where += " (this process may not run on " + name_cpus(pmu.out_of_reach) + ")";
  }
  if (alike.size() > 1) where += fmt::format(", such as {}", number(alike.front()));
  worst.detail.insert(0, where + ": ");
  return worst;
}

std::size_t largest_group(const LiveMachine& machine, const Event& event) {
  // More than any PMU has; a kernel that checks no group would go on for ever.
  constexpr std::size_t kMostCounters = 64;
  // As perf opens it: Arm's driver leaves a leader out of its sum unless it is due to start.
  const Target on_exec{.threads = {0}, .enable_on_exec = true};
  std::size_t size = 0;
  while (size < kMostCounters &&
         kernel_opens(machine, std::vector(size + 1, event), on_exec, Opening::kAsGroup)) {
    ++size;
  }
  return size;
}

std::optional<Counters> open_fullest_group(const LiveMachine& machine, const Event& event,
                                           std::size_t most) {
  constexpr std::uint64_t kTrialTurns = 1'000'000;
  for (std::size_t size = most; size > 0; --size) {
    Counters group = open_all(machine, std::vector(size, event), kThisThread, Opening::kAsGroup);
    if (ran_throughout(count_during(group, [&] { machine.loop(kTrialTurns); }).front())) {
      return group;
    }
  }
  return std::nullopt;
}

}  // namespace perfrig::harness::machine_checks
