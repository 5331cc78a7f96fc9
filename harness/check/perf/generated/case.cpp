#include "harness/check/perf/generated/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "harness/system/process.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

using EventList = std::vector<WantedEvent>;

// Puts a case together, a dimension at a time.
class CaseMaker {
 public:
  using enum Feature;

  CaseMaker(const Recipe& recipe, const Build& build)
      : recipe_(recipe), maker_(recipe.features, recipe.seed) {
    made_.features = recipe.features;
    made_.build = build;
    made_.hardware = &Hardware::of(recipe.features[Dimension::kMachine]);
    made_.arguments = {"stat", "--log-fd", "1"};
  }

  Case make() {
    choose_own();
    choose_cpus();
    add_modifiers();
    add_group();
    add_other_events();
    add_multiplexing();
    add_fault();
    add_implied();
    spell_options();
    spell_events();
    spell_ending();
    return made_;
  }

 private:
  bool has(Feature feature) const { return made_.has(feature); }
  std::string name_in(Dimension dimension) const {
    return std::string(name_of(made_.features[dimension]));
  }
  SeededRandom random(std::string_view purpose) const { return {recipe_.seed, purpose}; }
  void say(std::initializer_list<std::string> words) {
    made_.arguments.insert(made_.arguments.end(), words);
  }
  void add(const EventList& events, bool in_front) {
    made_.events.insert(in_front ? made_.events.begin() : made_.events.end(), events.begin(),
                        events.end());
  }

  void choose_own() {
    made_.events = maker_.own_events();
    made_.metrics = known_metrics(made_.features, made_.build, maker_, recipe_.seed);
    // Topdown events need their slots, and twins each other.
    if (made_.features.has_topdown() || has(kTwins) || has(kDefaultEvents)) return;
    made_.choices = made_.events.size() + made_.metrics.size();
    if (!recipe_.only || *recipe_.only >= made_.choices) return;
    if (made_.metrics.empty()) {
      made_.events = {made_.events[*recipe_.only]};
    } else {
      made_.metrics = {made_.metrics[*recipe_.only]};
    }
  }

  // A list lacks the first CPU where it can, so that no CPU's index is its number. Each of the
  // case's own events can count on one of its CPUs.
  void choose_cpus() {
    const CpuMap& online = made_.hardware->online();
    made_.cpus = online;
    made_.affinity = has(kConfinedCaller) ? CpuMap({online.back()}) : online;
    if (!has(kCpuList) && !has(kOneCpu)) return;
    SeededRandom cpus = random("cpus");
    const auto but_first = [](const CpuMap& map) {
      return std::vector(map.begin() + (map.size() > 1 ? 1 : 0), map.end());
    };
    EventList events = made_.events;
    for (const KnownMetric& metric : made_.metrics) {
      append(events, metric.operands);
    }
    const auto rarest = std::ranges::min_element(
        events, {}, [](const WantedEvent& event) { return event.parts.front().cpus.size(); });
    std::vector<Cpu> chosen{cpus.one_of(but_first(rarest->parts.front().cpus))};
    if (has(kCpuList)) {
      for (const Cpu cpu : cpus.some_of(but_first(online), online.size() * 2 / 3)) {
        if (cpu != chosen.front()) chosen.push_back(cpu);
      }
    }
    made_.cpus = CpuMap(chosen);
    // Either as ranges, or one by one in any order.
    std::vector<std::string> numbers(chosen.size());
    std::ranges::transform(chosen, numbers.begin(),
                           [](Cpu cpu) { return std::to_string(number(cpu)); });
    say({"-C", cpus.coin() ? made_.cpus.to_string() : join(numbers, ",")});
  }

  // The last of several events stays as it is, to show a modifier that reaches too far.
  void add_modifiers() {
    const std::string name = name_in(Dimension::kModifier);
    if (!name.starts_with(':')) return;
    const bool of_leader = has(kPinned) || has(kExclusive);
    if (!has(kUngrouped) &&
        (of_leader || made_.features.has_topdown() || random("modifiers").coin())) {
      made_.group_modifiers = name.substr(1);
      return;
    }
    for (WantedEvent& event : made_.events) {
      if (made_.events.size() == 1 || &event != &made_.events.back()) {
        event.modifiers = name.substr(1);
      }
    }
  }

  void add_group() {
    if (has(kMixedGroup)) add({maker_.named("emulation-faults")}, random("group").coin());
    if (has(kWeakGroupTooBig)) add(maker_.too_many(maker_.core()), false);
    if (has(kWeakGroup) || has(kWeakGroupTooBig)) made_.group_modifiers += "W";
    for (WantedEvent& event : made_.events) {
      event.in_braces = !has(kUngrouped) && !event.implied;
      for (Part& part : event.parts) {
        const bool broken = has(kWeakGroupTooBig) && part.pmu == &maker_.core();
        if ((!event.in_braces || broken) && event.trait != Trait::kTopdown) continue;
        part.group = has(kMixedGroup) ? 0 : static_cast<int>(part.pmu->type);
      }
    }
  }

  void add_other_events() {
    const bool in_front = random("company").coin();
    // With no other event under -e, duration_time makes perf count the whole machine.
    if (has(kDurationTime) && made_.events.empty()) add({maker_.named("minor-faults")}, in_front);
    if (has(kBesideCoreEvents))
      add({maker_.named("cache-misses"), maker_.named("minor-faults")}, in_front);
    if (has(kBesideUncoreEvents)) add(maker_.uncore_other_events(), in_front);
    if (has(kHideZero)) add({maker_.named("dummy")}, !in_front);
  }

  void add_multiplexing() {
    if (has(kEnoughCounters)) return;
    if (has(kUnevenlyMultiplexed)) {
      const Cpu crowded = maker_.on(maker_.core(), "").parts.front().cpus.back();
      EventList events = maker_.too_many(maker_.core(), fmt::format(",cpu={}", number(crowded)));
      for (WantedEvent& event : events) {
        event.parts.front().cpus = CpuMap({crowded});
        event.trait = Trait::kCpuTerm;
      }
      return add(events, false);
    }
    // Where the case's own events are those of a box with few counters, they are what competes.
    const SimPmu* pmu = &maker_.core();
    for (const WantedEvent& event : made_.events) {
      const SimPmu* box = event.parts.front().pmu;
      if (made_.features.has_any({kBoxes, kWildcards, kPerPackage, kSnapshots}) &&
          event.is_uncore() && box->counters == 4) {
        pmu = box;
      }
    }
    add(maker_.too_many(*pmu), false);
  }

  void add_victim(WantedEvent victim, const std::string& fault) {
    victim.trait = Trait::kVictim;
    made_.faults.push_back(fmt::format(fmt::runtime(fault), victim.text));
    add({victim}, random("victim").coin());
  }

  void add_fault() {
    SeededRandom faults = random("fault");
    if (has(kRefusedOnOneCpu) || has(kOffline)) made_.faulty_cpu = made_.cpus.back();
    const int cpu = number(made_.cpus.back());
    if (has(kRefused)) {
      // After EINVAL, perf probes the PMU with this event, and drops the modifiers that fail too.
      const bool as_invalid = faults.coin() && has(kUnmodified);
      add_victim(maker_.named("major-faults"), as_invalid ? "refuse:{}=EINVAL" : "refuse:{}");
    } else if (has(kRefusedOnOneCpu)) {
      add_victim(maker_.named("major-faults"), fmt::format("refuse:{{}}@{}", cpu));
    } else if (has(kPinnedInError)) {
      WantedEvent victim = maker_.on(maker_.core(), "event=0x4e");
      victim.modifiers = "D";
      add_victim(victim, "pinned-error:{}");
    } else if (has(kOffline)) {
      made_.faults = {fmt::format("offline:{}@{}", cpu, made_.features.has_intervals() ? 2 : 1)};
    } else if (!has(kNoFault)) {
      const std::map<Feature, std::string> forms{{kFewDescriptors, "descriptors:4:4096"},
                                                 {kUnprivileged, "paranoid:2"},
                                                 {kNeedsExcludeGuest, "needs-exclude-guest"},
                                                 {kNoExtendedTypes, "no-extended-types"}};
      made_.faults = {forms.at(made_.features[Dimension::kFault])};
    }
  }

  void add_implied() {
    for (const KnownMetric& metric : made_.metrics) {
      for (WantedEvent operand : metric.operands) {
        operand.implied = true;
        const auto same = [&](const WantedEvent& event) {
          return event.spelt(event.modifiers) == operand.spelt(operand.modifiers);
        };
        if (std::ranges::none_of(made_.events, same)) made_.events.push_back(operand);
      }
    }
    std::ranges::stable_partition(made_.events, [](const auto& event) { return !event.implied; });
    if (made_.build.self) made_.input = metric_file(made_.metrics, made_.events);
    if (!made_.input.empty()) say({"--metrics-file", "/dev/stdin"});
  }

  void spell_options() {
    made_.has_workers = made_.build.self && random("strategy").coin();
    if (made_.build.self && !made_.has_workers) say({"--strategy", "affinity"});
    if (has(kAllCpus) || has(kConfinedCaller)) say({"-a"});
    if (has(kCputype)) {
      say({"--cputype", maker_.cputype()});
    } else if (has(kPmuFilter)) {
      say({"--pmu-filter", made_.events.front().parts.front().pmu->name});
    } else if (!has(kNoOption)) {
      say({name_in(Dimension::kOption)});
    }
    if (has(kNoInherit)) say({name_in(Dimension::kTarget)});
    if (has(kAllUser) || has(kAllKernel)) say({name_in(Dimension::kModifier)});
    if (!has(kGlobal)) say({name_in(Dimension::kAggregation)});
    if (has(kUnscaled)) say({name_in(Dimension::kMultiplexing)});
    if (made_.features.is_metric_only() && !has(kTopdownOption)) say({"--metric-only"});
    if (made_.features.is_json()) say({"-j"});
    if (made_.features.is_csv()) {
      made_.separator =
          has(kOtherSeparator) ? random("separator").one_of<std::string>({";", "|", "@@"}) : ",";
      say({"-x" + made_.separator});
    }
  }

  void spell_events() {
    std::vector<std::string> items;
    std::vector<std::string> members;
    for (std::size_t at = 0; at < made_.events.size() && !made_.events[at].implied; ++at) {
      const WantedEvent& event = made_.events[at];
      (event.in_braces ? members : items).push_back(event.spelt(event.modifiers));
      if (event.in_braces && (at + 1 == made_.events.size() || !made_.events[at + 1].in_braces)) {
        const std::string& letters = made_.group_modifiers;
        items.push_back("{" + join(members, ",") + (letters.empty() ? "}" : "}:" + letters));
      }
    }
    if (has(kDurationTime)) {
      items.insert(random("company").coin() ? items.begin() : items.end(), "duration_time");
    }
    // Each -e would get a slots of its own.
    if (items.size() > 1 && !has(kTopdownWithoutSlots) && random("spelling").coin()) {
      say({"-e", items.front()});
      items.erase(items.begin());
    }
    if (!items.empty()) say({"-e", join(items, ",")});

    std::vector<std::string> names;
    for (const KnownMetric& metric : made_.metrics) {
      const std::string& name = metric.group.empty() ? metric.name : metric.group;
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    if (!names.empty() && !has(kDefaultEvents) && !has(kTopdownOption))
      say({"-M", join(names, ",")});
  }

  void spell_ending() {
    if (made_.features.has_intervals()) {
      say({"-I1", "--interval-count", std::to_string(kRounds)});
      if (has(kSummary)) say({"--summary"});
    } else if (has(kRepeat)) {
      say({fmt::format("-r{}", kRounds), "true"});
    } else if (has(kDelay)) {
      say({"-D1", "--timeout", "10"});
    } else if (has(kNoTarget)) {
      say({"--timeout", "10"});
    } else {
      say({"true"});
    }
  }

  Recipe recipe_;
  EventMaker maker_;
  Case made_;
};

}  // namespace

Case make_case(const Recipe& recipe, const Build& build) { return CaseMaker(recipe, build).make(); }

CpuMap Case::cpus_of(const Part& part) const {
  if (part.is_uncore() && build.is_newest() && has(Feature::kOneCpu)) return cpus;
  if (!part.is_uncore() || !build.self) return intersect(part.cpus, cpus);
  std::vector<Cpu> chosen;
  for (const Cpu home : part.cpus) {
    const auto closeness = [&](Cpu cpu) {
      const auto shares = [&](Feature unit) {
        return hardware->label(cpu, unit) == hardware->label(home, unit);
      };
      const bool is_served = part.pmu->home_of(cpu) == home && shares(Feature::kPerSocket);
      return std::tuple(is_served, cpu == home, shares(Feature::kPerNode));
    };
    const Cpu closest = std::ranges::max(cpus, {}, closeness);
    if (std::get<0>(closeness(closest))) chosen.push_back(closest);
  }
  return CpuMap(chosen);
}

std::vector<std::string> Case::command(const std::string& program) const {
  std::vector<std::string> words{program};
  if (has(Feature::kConfinedCaller)) {
    words = {"taskset", "-c", affinity.to_string(), program};
  } else if (has(Feature::kProcesses) || has(Feature::kThreads)) {
    // The second task is on another CPU, which may be of another kind. The ids follow `stat`.
    const std::string script = fmt::format(
        "sleep 600 >&- 2>&- & a=$!; sleep 600 >&- 2>&- & taskset -pc {} $! >/dev/null; "
        R"(echo $a $! >&2; shift; exec "$0" stat {} $a,$! "$@")",
        number(cpus.back()), name_of(features[Dimension::kTarget]));
    words = {"sh", "-c", script, program};
  }
  append(words, arguments);
  return words;
}

std::string Case::reproducer(bool with_trace) const {
  std::vector<std::string> words{"perfrig", "simulate"};
  append(words, hardware->options());
  for (const std::string& fault : faults) words.insert(words.end(), {"--fault", fault});
  if (with_trace) words.insert(words.end(), {"--trace", "-"});
  words.emplace_back("--");
  const std::string placeholder = "PROGRAM";
  const std::vector<std::string> inside = command(placeholder);
  append(words, inside);
  std::string line = shell_words(words);
  line.replace(line.find(placeholder), placeholder.size(), build.self ? "perfrig" : R"("$PERF")");
  return input.empty() ? line : shell_words({"printf", "%s", input}) + " | " + line;
}

}  // namespace perfrig::harness::generated
