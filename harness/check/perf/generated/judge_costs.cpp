// The rules of cost: reads, descriptors, and moves between CPUs.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/check/perf/generated/judges.h"

namespace perfrig::harness::generated {
namespace {

std::string counter_text(const AskedEvent& event) {
  const std::optional<Cpu> cpu = event.call.site.cpu;
  return fmt::format("the event of type {} and config {:#x}{}", event.call.attr.type,
                     event.call.attr.config, cpu ? fmt::format(" on CPU {}", number(*cpu)) : "");
}

bool is_faulted(const Case& made, const AskedEvent& event) {
  return made.has(Feature::kOffline) && event.call.site.cpu == made.faulty_cpu;
}

void judge_reads(const Case& made, const TracedCounters& counters, Findings& findings) {
  // perf reads once more after its last interval, and prints nothing of that.
  const std::size_t most = made.features.has_intervals() ? kRounds + 1 : 1;
  for (const TracedCounter& counter : counters.all()) {
    if (counter.answers.empty() || is_faulted(made, *counter.asked)) continue;
    // The kernel may refuse the group read of a running task that forks, and the reference avoids
    // it.
    const bool leads =
        !counter.call().leader ||
        (made.build.self && made.features.has_any({Feature::kProcesses, Feature::kThreads}));
    findings.hold(
        counter.reads <= (leads ? most : 0), Question::kReads,
        leads ? "an event is read too often" : "a group's member is read by itself", "", [&] {
          return fmt::format("{} was read {} times", counter_text(*counter.asked), counter.reads);
        });
  }
}

void judge_descriptors(const TracedCounters& counters, Findings& findings) {
  for (const TracedCounter& counter : counters.all()) {
    if (counter.refusal != 0) continue;
    findings.hold(counter.was_closed, Question::kDescriptors,
                  counter.answers.empty() ? "an event that was given up is never closed"
                                          : "an event is never closed",
                  "", [&] { return counter_text(*counter.asked) + " was open until the end"; });
  }
}

// The subject's own thread, as against a worker or taskset: it asked for its mask, and used events.
std::set<int> movers_of(const std::vector<ServedCall>& trace) {
  std::set<int> askers;
  std::set<int> movers;
  for (const ServedCall& call : trace) {
    if (call.role == CallRole::kAskAffinity) askers.insert(call.thread);
    if (call.event && call.counted && askers.contains(call.thread)) movers.insert(call.thread);
  }
  return movers;
}

void judge_moves(const Case& made, const std::vector<ServedCall>& trace, Findings& findings) {
  const std::set<int> movers = movers_of(trace);
  const CpuMap gone = made.has(Feature::kOffline) ? CpuMap({*made.faulty_cpu}) : CpuMap();
  std::map<int, CpuMap> masks;
  std::map<Cpu, std::size_t> visits;
  std::size_t sets = 0;
  for (const ServedCall& call : trace) {
    const bool is_move = call.role == CallRole::kPin || call.role == CallRole::kUnpin;
    if (!is_move || call.error != 0 || !movers.contains(call.thread)) continue;
    masks[call.thread] = call.mask;
    ++sets;
    if (call.role == CallRole::kPin && call.mask != made.affinity) ++visits[call.mask.front()];
  }
  for (const auto& entry : masks) {
    const CpuMap& mask = entry.second;

    findings.hold(subtract(mask, gone) == subtract(made.affinity, gone), Question::kAffinity,
                  "the mask is not restored", "", [&] {
                    return fmt::format("it began on CPUs {} and ended on {}",
                                       made.affinity.to_string(), mask.to_string());
                  });
  }
  if (made.features.counts_tasks() || made.has(Feature::kNoAffinity)) {
    findings.hold(sets <= (made.has(Feature::kConfinedCaller) ? 1 : 0), Question::kAffinity,
                  "it moves where it must not", "",
                  [&] { return fmt::format("it set its mask {} times", sets); });
  }
  // Open, enable, disable, read and close; and a second look at the first four, or two more passes
  // for a weak group.
  const std::size_t passes = (made.has(Feature::kRepeat) ? kRounds : 1) * 9 +
                             (made.features.has_intervals() ? kRounds : 0);
  for (const auto& entry : visits) {
    // Each move that fails may be followed by a return.
    findings.hold(entry.second <= passes || !gone.empty(), Question::kAffinity,
                  "it moves too often", "", [&] {
                    return fmt::format("it moved to CPU {} {} times in at most {} passes",
                                       number(entry.first), entry.second, passes);
                  });
  }
}

// Every release of perf moves when some CPU has two groups or single events.
bool must_move(const Case& made, const TracedCounters& counters) {
  if (made.has(Feature::kNoAffinity)) return false;
  std::set<Cpu> used;
  return std::ranges::any_of(counters.all(), [&](const TracedCounter& counter) {
    const OpenCall& call = counter.call();
    return counter.run == 0 && !counter.answers.empty() && !call.leader && call.site.cpu &&
           !used.insert(*call.site.cpu).second;
  });
}

void judge_distance(const Case& made, const TracedCounters& counters,
                    const std::vector<ServedCall>& trace, Findings& findings) {
  if (!must_move(made, counters)) return;
  const std::map<CallRole, std::string_view> verbs{{CallRole::kOpen, "opened"},
                                                   {CallRole::kEnable, "enabled"},
                                                   {CallRole::kRead, "read"},
                                                   {CallRole::kDisable, "disabled"},
                                                   {CallRole::kClose, "closed"}};
  std::set<const AskedEvent*> used;
  for (const TracedCounter& counter : counters.all()) {
    if (!counter.answers.empty()) used.insert(counter.asked);
  }
  bool was_refused = false;
  for (const ServedCall& call : trace) {
    if (call.role == CallRole::kOpen && call.event && call.event->call.leader) {
      was_refused = was_refused || call.error != 0;
    }
    if (!used.contains(call.event.get()) || !call.counted || !verbs.contains(call.role)) continue;
    const std::optional<Cpu> cpu = call.event->call.site.cpu;
    if (!cpu || is_faulted(made, *call.event)) continue;
    const bool again = was_refused && call.role == CallRole::kOpen;
    const std::string symptom =
        fmt::format("an event is {} from another CPU{}", verbs.at(call.role),
                    again ? " after a group was refused" : "");
    findings.hold(call.from == *cpu, Question::kAffinity, symptom, "", [&] {
      return fmt::format("{} was {} from CPU {}", counter_text(*call.event), verbs.at(call.role),
                         number(call.from));
    });
  }
}

}  // namespace

void judge_costs(const Case& made, const TracedCounters& counters,
                 const std::vector<ServedCall>& trace, Findings& findings) {
  judge_reads(made, counters, findings);
  judge_descriptors(counters, findings);
  if (made.has_workers) return;
  judge_moves(made, trace, findings);
  judge_distance(made, counters, trace, findings);
}

}  // namespace perfrig::harness::generated
