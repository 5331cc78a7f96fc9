// What was opened: the encoding, the modifiers, the CPUs and threads, and the groups.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "harness/check/perf/generated/judges.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

using CounterList = std::vector<const TracedCounter*>;

// The shell that starts the tasks is thread 1.
const std::set<int> kTaskThreads{2, 3};

std::string code_text(const EventCode& code) {
  std::string text = fmt::format("type {}, config {:#x}", code.type, code.config);
  if (code.config1 != 0) text += fmt::format(", config1 {:#x}", code.config1);
  if (code.config2 != 0) text += fmt::format(", config2 {:#x}", code.config2);
  return text;
}

using enum Feature;

class OpenJudge {
 public:
  OpenJudge(const Case& made, const TracedCounters& counters, Findings& findings)
      : made_(made), counters_(counters), findings_(findings) {}

  void judge() {
    for (std::size_t run = 0; run < (made_.has(kRepeat) ? kRounds : 1); ++run) {
      for (const WantedEvent& event : made_.events) {
        for (const Part& part : event.parts) judge_part(event, part, counters_.of(part, run));
      }
      judge_groups(run);
    }
    // A metric's threshold may need more events.
    if (made_.features.has_metrics() || missed_) return;
    const CounterList& strays = counters_.strays();
    findings_.hold(strays.empty(), Question::kEncoding,
                   "an event that was not asked for is counted", "",
                   [&] { return "one more counter of " + code_text(strays[0]->call().code()); });
  }

 private:
  template <typename Detail>
  bool hold(bool right, const WantedEvent& event, Question question, std::string_view symptom,
            const Detail& detail) {
    const bool has_own = event.trait == Trait::kTopdown ||
                         (event.trait == Trait::kCpuTerm && question == Question::kPlacement);
    return findings_.hold(right, has_own ? question_about(event, question) : question, symptom,
                          event.keys.front(), [&] { return event.text + ": " + detail(); });
  }

  void judge_part(const WantedEvent& event, const Part& part, const CounterList& counted) {
    if (part.pmu == nullptr || event.trait == Trait::kVictim) return;
    if (counted.empty() && made_.cpus_of(part).empty()) return;
    if (!judge_presence(event, part, counted)) return;
    if (made_.features.counts_tasks()) {
      judge_threads(event, counted);
    } else {
      judge_cpus(event, part, counted);
    }
    for (const TracedCounter* counter : counted) {
      if (!event.implied) judge_modifiers(event, part, *counter);
      judge_enabling(event, *counter);
    }
  }

  bool judge_presence(const WantedEvent& event, const Part& part, const CounterList& counted) {
    if (!counted.empty()) return hold(true, event, Question::kEncoding, "", [] { return ""; });
    missed_ = true;
    const CounterList tried = counters_.tried_for(part);
    const auto refused = std::ranges::find_if(tried, &TracedCounter::refusal);
    if (refused != tried.end()) {
      return hold(
          false, event, Question::kEncoding, "an event is opened so that it is refused", [&] {
            return fmt::format("the kernel answered '{}'", std::strerror((*refused)->refusal));
          });
    }
    if (!tried.empty()) {
      return hold(false, event, Question::kReads, "an event is never read",
                  [] { return "it was opened, and never read"; });
    }
    return hold(false, event, Question::kEncoding, "an event is not opened as it is encoded", [&] {
      const CounterList& strays = counters_.strays();
      return fmt::format("expected {}, got {}", code_text(part.codes.front()),
                         strays.empty() ? "no such event" : code_text(strays[0]->call().code()));
    });
  }

  void judge_cpus(const WantedEvent& event, const Part& part, const CounterList& counted) {
    std::vector<Cpu> list;
    for (const TracedCounter* counter : counted) {
      const Site& site = counter->call().site;
      if (site.cpu && !site.thread) list.push_back(*site.cpu);
    }
    const CpuMap seen(list);
    hold(seen == made_.cpus_of(part) && seen.size() == counted.size(), event, Question::kPlacement,
         "an event is on the wrong CPUs", [&] {
           return fmt::format("expected CPUs '{}', got '{}' and {} other counters",
                              made_.cpus_of(part).to_string(), seen.to_string(),
                              counted.size() - seen.size());
         });
  }

  void judge_threads(const WantedEvent& event, const CounterList& counted) {
    std::set<int> threads;
    for (const TracedCounter* counter : counted) {
      const Site& site = counter->call().site;
      if (site.thread && !site.cpu) threads.insert(*site.thread);
    }
    const bool attaches = made_.features.has_any({kProcesses, kThreads});
    const bool right =
        attaches ? threads == kTaskThreads : threads.size() == 1 && *threads.begin() > 1;
    hold(right && threads.size() == counted.size(), event, Question::kPlacement,
         "an event is on the wrong threads", [&] {
           return fmt::format("expected one counter for {}, got {}, of which {} follow a thread",
                              attaches ? "each of the two tasks" : "the command", counted.size(),
                              threads.size());
         });
  }

  void judge_modifiers(const WantedEvent& event, const Part& part, const TracedCounter& counter) {
    const std::string letters = event.modifiers + (event.in_braces ? made_.group_modifiers : "");
    const auto says = [&](std::string_view any) {
      return letters.find_first_of(any) != letters.npos;
    };
    const perf_event_attr& attr = counter.call().attr;
    const auto expect = [&](const char* field, std::uint64_t seen, std::uint64_t right) {
      hold(seen == right, event, Question::kModifiers, fmt::format("{} is wrong", field),
           [&] { return fmt::format("expected {}={}, got {}", field, right, seen); });
    };
    const bool falls_back = made_.has(kUnprivileged) && !says("ukh") && !made_.has(kAllUser);
    const auto leaves_out = [&](const char* mode) { return says("ukh") && !says(mode); };
    expect("exclude_user", attr.exclude_user, leaves_out("u") || made_.has(kAllKernel));
    expect("exclude_kernel", attr.exclude_kernel,
           leaves_out("k") || made_.has(kAllUser) || falls_back);
    expect("exclude_hv", attr.exclude_hv, leaves_out("h") || falls_back);
    expect("exclude_idle", attr.exclude_idle, says("I"));
    expect("exclude_host", attr.exclude_host, says("G"));
    // Up to 6.12, perf left guests out unless it was told otherwise.
    const bool pmu_needs_it =
        made_.has(kNeedsExcludeGuest) && part.pmu->kind == SimPmu::Kind::kCore;
    if (says("GH") || pmu_needs_it || made_.build.is_newest()) {
      expect("exclude_guest", attr.exclude_guest, says("H") || pmu_needs_it);
    }
    const bool leads = !counter.call().leader;
    const bool is_copy = event.in_braces && event.parts.size() > 1 && leads;
    if (is_copy && says("De")) {
      hold((says("D") ? attr.pinned : attr.exclusive) != 0, event, Question::kModifiers,
           "a group of several PMUs is pinned or exclusive on only some",
           [&] { return fmt::format("its leader on {} lacks :{}", part.pmu->name, letters); });
    } else {
      expect("pinned", attr.pinned, says("D") && leads);
      expect("exclusive", attr.exclusive, says("e") && leads);
    }
    expect("precise_ip", attr.precise_ip, 0);
  }

  void judge_enabling(const WantedEvent& event, const TracedCounter& counter) {
    const perf_event_attr& attr = counter.call().attr;
    const auto expect = [&](bool right, const char* symptom, const char* detail) {
      hold(right, event, Question::kEnabling, symptom, [&] { return std::string(detail); });
    };
    const bool follows_command = made_.features.has_any({kCommand, kNoInherit});
    if (!counter.call().leader) {
      expect(attr.disabled != 0, "a counter starts early", "its leader is opened enabled");
      expect(!follows_command || (attr.enable_on_exec != 0 && !counter.was_enabled),
             "a command is counted before its exec", "it does not wait for enable_on_exec");
    }
    if (made_.features.counts_tasks()) {
      expect((attr.inherit != 0) != made_.has(kNoInherit), "inherit is wrong",
             "inherit must be set, unless --no-inherit is given");
    }
    if (made_.has(kOffline) && made_.faulty_cpu == counter.call().site.cpu) return;
    std::uint64_t before = 0;
    for (std::size_t at = 0; at < std::min(counter.answers.size(), kRounds); ++at) {
      if (!counter.answers[at]) continue;
      expect(counter.answers[at]->enabled > before, "a counter is not enabled",
             "a read found that it had not been enabled since the last");
      before = counter.answers[at]->enabled;
    }
  }

  void judge_groups(std::size_t run) {
    struct Member {
      const WantedEvent* event;
      const Part* part;
      const TracedCounter* counter;
    };
    std::vector<Member> members;
    for (const WantedEvent& event : made_.events) {
      if (event.implied && event.trait != Trait::kTopdown) continue;
      for (const Part& part : event.parts) {
        for (const auto* counter : counters_.of(part, run))
          members.push_back({&event, &part, counter});
      }
    }
    // The reference puts software events into hidden groups.
    const auto is_free = [&](const Member& member) {
      return made_.has_workers && member.part->pmu->kind == SimPmu::Kind::kSoftware &&
             !member.part->group;
    };
    for (const Member& one : members) {
      for (const Member& other : std::span(members.data(), &one)) {
        if (one.counter->call().site != other.counter->call().site) continue;
        const bool belong = one.part->group && one.part->group == other.part->group;
        const bool share = one.counter->leader() == other.counter->leader();
        if (is_free(one) && is_free(other)) continue;
        hold(belong == share, *one.event, Question::kGroups,
             belong ? "a group is split" : "separate events are grouped", [&] {
               return fmt::format("it must {}be in one group with {}", belong ? "" : "not ",
                                  other.event->text);
             });
      }
    }
  }

  const Case& made_;
  const TracedCounters& counters_;
  Findings& findings_;
  bool missed_ = false;
};

}  // namespace

void judge_opens(const Case& made, const TracedCounters& counters, Findings& findings) {
  OpenJudge(made, counters, findings).judge();
}

}  // namespace perfrig::harness::generated
