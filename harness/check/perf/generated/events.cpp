#include "harness/check/perf/generated/events.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <set>

#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

// The numbers are those of <linux/perf_event.h>.
const std::map<std::string, std::uint64_t> kSoftwareConfigs{
    {"cpu-clock", 0},    {"task-clock", 1},       {"page-faults", 2},      {"faults", 2},
    {"cs", 3},           {"context-switches", 3}, {"cpu-migrations", 4},   {"migrations", 4},
    {"minor-faults", 5}, {"major-faults", 6},     {"alignment-faults", 7}, {"emulation-faults", 8},
    {"dummy", 9}};

// With the name under which sysfs has it.
const std::map<std::string, std::pair<std::uint64_t, std::string>> kHardwareConfigs{
    {"cycles", {0, "cpu-cycles"}},
    {"cpu-cycles", {0, "cpu-cycles"}},
    {"instructions", {1, "instructions"}},
    {"cache-references", {2, "cache-references"}},
    {"cache-misses", {3, "cache-misses"}},
    {"branches", {4, "branch-instructions"}},
    {"branch-instructions", {4, "branch-instructions"}},
    {"branch-misses", {5, "branch-misses"}}};

// The cache, then the operation and the result, a byte each.
const std::map<std::string, std::uint64_t> kCacheConfigs{{"L1-dcache-loads", 0x0},
                                                         {"L1-dcache-load-misses", 0x10000},
                                                         {"L1-dcache-stores", 0x100},
                                                         {"L1-icache-load-misses", 0x10001},
                                                         {"LLC-loads", 0x2},
                                                         {"LLC-store-misses", 0x10102},
                                                         {"dTLB-load-misses", 0x10003},
                                                         {"dTLB-stores", 0x103},
                                                         {"iTLB-loads", 0x4},
                                                         {"iTLB-load-misses", 0x10004},
                                                         {"branch-load-misses", 0x10005},
                                                         {"node-store-misses", 0x10106},
                                                         {"node-loads", 0x6}};

struct TableEvent {
  Feature machine;
  std::string name;
  std::string family;
  std::string terms;
};

// The encodings are the vendors'.
const std::vector<TableEvent> kVendorEvents{
    {Feature::kOddServer, "uops_issued.stall_cycles", "cpu", "event=0xe,umask=1,cmask=1,inv=1"},
    {Feature::kOddServer, "MACHINE_CLEARS.COUNT", "cpu", "event=0xc3,umask=1,cmask=1,edge=1"},
    {Feature::kOddServer, "int_misc.recovery_cycles_any", "cpu", "event=0xd,umask=3,cmask=1,any=1"},
    {Feature::kOddServer, "offcore_response.demand_data_rd.llc_miss.dram", "cpu",
     "event=0xb7,umask=1,offcore_rsp=0x300400001"},
    {Feature::kSapphireRapids, "frontend_retired.dsb_miss", "cpu",
     "event=0xc6,umask=1,frontend=0x11"},
    {Feature::kSapphireRapids, "mem_trans_retired.load_latency_gt_32", "cpu",
     "event=0xcd,umask=1,ldlat=0x20"},
    {Feature::kSapphireRapids, "UNC_M_CAS_COUNT.RD", "uncore_imc", "event=5,umask=0xcf"},
    {Feature::kSapphireRapids, "unc_cha_tor_inserts.ia_miss_drd", "uncore_cha",
     "event=0x35,umask=0xc817fe01"},
    {Feature::kZen4, "op_cache_hit_miss.op_cache_hit", "cpu", "event=0x28f,umask=3"},
    {Feature::kZen4, "de_no_dispatch_per_slot.backend_stalls", "cpu", "event=0x1a0,umask=0x1e"},
    {Feature::kZen4, "l3_lookup_state.l3_miss", "amd_l3", "event=4,umask=1"},
    {Feature::kZen4, "umc_cas_cmd.rd", "amd_umc", "event=0xa,rdwrmask=1"}};

// Its name without a box's number.
std::string family_of(const SimPmu& pmu) {
  const std::size_t last = pmu.name.find_last_not_of("0123456789");
  return pmu.name[last] == '_' ? pmu.name.substr(0, last) : pmu.name;
}

}  // namespace

EventMaker::EventMaker(const Features& features, std::uint64_t seed)
    : features_(features),
      hardware_(Hardware::of(features[Dimension::kMachine])),
      random_(seed, "events"),
      cores_(hardware_.pmus(SimPmu::Kind::kCore)) {
  if (cores_.empty()) return;
  core_ = SeededRandom(seed, "core").one_of(cores_);
  if (features.has_topdown()) {
    core_ = *std::ranges::find_if(cores_, [](auto* pmu) { return pmu->has_fixed(Role::kSlots); });
  }
  if (features.has(Feature::kCputype)) cores_ = Family{core_};
}

Part EventMaker::part(const SimPmu& pmu, std::vector<EventCode> codes) const {
  return {&pmu, std::move(codes), pmu.cpus.empty() ? hardware_.online() : pmu.cpus};
}

WantedEvent EventMaker::generic(const std::string& name, EventCode code,
                                const std::string& alias) const {
  WantedEvent event{.text = name, .keys = {name}};
  if (cores_.empty()) event.parts = {{nullptr, {code}, hardware_.online()}};
  for (const SimPmu* pmu : cores_) {
    std::vector<EventCode> codes;
    const bool plain = !hardware_.is_hybrid() || features_.has(Feature::kNoExtendedTypes);
    // The PMU of the raw type is the one that the kernel asks first.
    if (plain || pmu->type == PERF_TYPE_RAW) codes.push_back(code);
    if (hardware_.is_hybrid()) {
      codes.push_back({code.type, code.config | std::uint64_t{pmu->type} << 32});
    }
    if (!alias.empty() && hardware_.file(*pmu, "events/" + alias)) {
      codes.push_back(hardware_.encode(*pmu, alias));
    }
    event.parts.push_back(part(*pmu, codes));
  }
  return event;
}

WantedEvent EventMaker::named(const std::string& name) const {
  if (kCacheConfigs.contains(name)) {
    return generic(name, {PERF_TYPE_HW_CACHE, kCacheConfigs.at(name)}, "");
  }
  if (kHardwareConfigs.contains(name)) {
    const auto& [config, alias] = kHardwareConfigs.at(name);
    return generic(name, {PERF_TYPE_HARDWARE, config}, alias);
  }
  const EventCode code{PERF_TYPE_SOFTWARE, kSoftwareConfigs.at(name)};
  const bool is_clock = name.ends_with("-clock");
  return {.text = name,
          .keys = {name},
          .parts = {part(*hardware_.pmu("software"), {code})},
          .unit = is_clock ? "msec" : "",
          .scale = is_clock ? 1e-6 : 1};
}

WantedEvent EventMaker::on_each(std::string text, const Family& pmus,
                                const std::string& terms) const {
  WantedEvent event{.text = std::move(text), .keys = {terms}};
  for (const SimPmu* pmu : pmus) event.parts.push_back(part(*pmu, {hardware_.encode(*pmu, terms)}));
  const auto beside = [&](const char* suffix) {
    return hardware_.file(*pmus.front(), "events/" + terms.substr(0, terms.find(',')) + suffix);
  };
  event.unit = beside(".unit").value_or("");
  event.scale = parse_number<double>(beside(".scale").value_or("1")).value();
  if (beside(".per-pkg")) event.trait = Trait::kPerPackage;
  if (beside(".snapshot")) event.trait = Trait::kSnapshot;
  return event;
}

WantedEvent EventMaker::on(const SimPmu& pmu, const std::string& terms) const {
  return on_each(pmu.name + "/" + terms + "/", {&pmu}, terms);
}

WantedEvent EventMaker::from_table(const std::string& name, const std::string& family_name,
                                   const std::string& terms) const {
  WantedEvent event = on_each(name, family(family_name), terms);
  event.keys = {name};
  event.definition = terms;
  return event;
}

EventMaker::Family EventMaker::family(const std::string& name) const {
  Family pmus;
  for (const SimPmu& pmu : hardware_.model().pmus) {
    if (family_of(pmu) == name) pmus.push_back(&pmu);
  }
  return pmus;
}

// Of numbered boxes, and of several where the machine has such.
EventMaker::Family EventMaker::any_family() {
  std::vector<Family> families;
  for (const SimPmu* pmu : hardware_.pmus(SimPmu::Kind::kUncore)) {
    if (family_of(*pmu) != pmu->name) families.push_back(family(family_of(*pmu)));
  }
  const auto is_single = [](const Family& pmus) { return pmus.size() == 1; };
  if (!std::ranges::all_of(families, is_single)) std::erase_if(families, is_single);
  return random_.one_of(families);
}

// A group stays on one PMU.
const SimPmu& EventMaker::any_core() {
  const SimPmu* any = random_.one_of(cores_);
  return features_.has(Feature::kUngrouped) ? *any : *core_;
}

// The top bit of each field is set, so that every piece of a split field matters.
std::string EventMaker::any_terms(const SimPmu& pmu) {
  std::map<std::string, std::size_t> fields = hardware_.fields(pmu);
  // These share their bits with offcore_rsp.
  fields.erase("ldlat");
  fields.erase("frontend");
  const std::string first = fields.contains("event") ? "event" : "eventid";
  const std::size_t first_width = fields.at(first);
  fields.erase(first);
  const std::uint64_t high = first_width > 8 ? std::uint64_t{1} << (first_width - 1) : 0;
  std::string terms = fmt::format("{}={:#x}", first, high | next_number_++);
  const std::vector<std::pair<std::string, std::size_t>> others(fields.begin(), fields.end());
  for (const auto& [name, width] : random_.some_of(others, 3)) {
    const std::uint64_t value = (random_.word() | std::uint64_t{1} << 63) >> (64 - width);
    if (random_.coin()) {
      terms += fmt::format(",{}={:#x}", name, value);
    } else {
      terms += width == 1 ? "," + name : fmt::format(",{}={}", name, value);
    }
  }
  return terms;
}

// Up to three aliases or lists of terms that the PMU takes, and that have no trait.
std::vector<std::string> EventMaker::bodies(const SimPmu& pmu) {
  std::vector<std::string> aliases = hardware_.aliases(pmu);
  std::erase_if(aliases, [&](const auto& alias) { return on(pmu, alias).trait != Trait::kNone; });
  aliases = random_.some_of(aliases, 2);
  if (pmu.only_named) return aliases;
  do {
    aliases.push_back(any_terms(pmu));
  } while (aliases.size() < 2);
  // A group must fit its box.
  if (!features_.has(Feature::kUngrouped) && pmu.counters) {
    aliases.resize(std::min(aliases.size(), *pmu.counters));
  }
  return aliases;
}

std::vector<WantedEvent> EventMaker::some_named(const std::vector<std::string>& names) {
  std::vector<WantedEvent> events;
  std::set<EventCode> taken;
  for (const std::string& name : random_.some_of(names, names.size())) {
    WantedEvent event = named(name);
    if (events.size() < 3 && taken.insert(event.parts.front().codes.front()).second) {
      events.push_back(std::move(event));
    }
  }
  return events;
}

WantedEvent EventMaker::core_event(Feature kind) {
  const SimPmu& pmu = any_core();
  if (kind == Feature::kRaw) {
    const std::uint64_t config = (random_.word() & 0xf0000ff00) | next_number_++;
    const std::string raw = fmt::format("r{}{:x}", random_.below(3) == 0 ? "0x" : "", config);
    WantedEvent event = on(pmu, raw);
    event.parts.front().codes = {{pmu.type, config}};
    if (hardware_.is_hybrid()) return event;
    event.parts.front().codes.push_back({PERF_TYPE_RAW, config});
    if (!raw.starts_with("r0x") && random_.below(3) != 0) event.text = raw;
    return event;
  }
  if (kind == Feature::kConfigWords) {
    const std::uint64_t first = random_.word();
    const std::uint64_t second = random_.word() >> 20;
    return on(pmu, fmt::format("config={:#x},config1={:#x},config2={}",
                               0x300000000 | next_number_++, first, second));
  }
  if (kind == Feature::kPercore) {
    WantedEvent event = on(pmu, any_terms(pmu) + ",percore=1");
    event.trait = Trait::kPercore;
    return event;
  }
  if (kind == Feature::kCpuTerm) {
    const CpuMap all = part(pmu, {}).cpus;
    const CpuMap cpus(random_.some_of(std::vector(all.begin(), all.end()), (all.size() + 1) / 2));
    std::string terms = any_terms(pmu);
    const std::string ranges = cpus.to_string();
    for (const std::string_view range : split(ranges, ',')) terms += fmt::format(",cpu={}", range);
    WantedEvent event = on(pmu, terms);
    event.parts.front().cpus = cpus;
    event.trait = Trait::kCpuTerm;
    return event;
  }
  const std::string name = random_.below(3) == 0 ? fmt::format("my_event.{}", next_number_) : "";
  WantedEvent event = on(pmu, any_terms(pmu) + (name.empty() ? "" : ",name=" + name));
  event.given_name = name;
  if (!name.empty()) event.keys.push_back(name);
  return event;
}

std::vector<WantedEvent> EventMaker::core_events(Feature kind) {
  std::vector<WantedEvent> events(3);
  std::ranges::generate(events, [&] { return core_event(kind); });
  return events;
}

// An alias as it is, with another value for one of its terms, and with one more term. perf merges
// the two values' bits, so the new one has all of the old.
std::vector<WantedEvent> EventMaker::core_aliases() {
  const auto [alias, term] = features_.has(Feature::kOddHoles)   ? std::pair{"lines-in", "source"}
                             : features_.has(Feature::kNeoverse) ? std::pair{"mem_access", "event"}
                                                                 : std::pair{"mem-loads", "ldlat"};
  const Family pmus = features_.has(Feature::kUngrouped) ? cores_ : Family{core_};
  std::vector events{
      pmus == cores_ ? on_each(alias, pmus, alias) : on(*core_, alias),
      on(any_core(), fmt::format("{},{}={}", alias, term, 0x1f3 + 4 * random_.below(4))),
      on(any_core(),
         fmt::format("{},{}", alias, features_.has(Feature::kNeoverse) ? "long" : "edge"))};
  return random_.some_of(events, 3);
}

std::vector<WantedEvent> EventMaker::table_events() {
  std::vector<WantedEvent> events;
  for (const TableEvent& known : kVendorEvents) {
    if (features_.has(known.machine)) {
      events.push_back(from_table(known.name, known.family, known.terms));
    }
  }
  return random_.some_of(events, 3);
}

std::vector<WantedEvent> EventMaker::boxes() {
  const Family pmus = random_.some_of(hardware_.pmus(SimPmu::Kind::kUncore), 2);
  std::vector<WantedEvent> events;
  for (const std::string& body : bodies(*pmus.front())) events.push_back(on(*pmus.front(), body));
  if (features_.has(Feature::kUngrouped) && pmus.size() > 1) {
    events.resize(std::min<std::size_t>(events.size(), 2));
    events.push_back(on(*pmus.back(), bodies(*pmus.back()).front()));
  }
  return events;
}

std::vector<WantedEvent> EventMaker::wildcards() {
  const Family pmus = any_family();
  const std::string name = family_of(*pmus.front());
  std::vector<std::string> spellings{name, name + "_*"};
  if (name.starts_with("uncore_")) spellings.push_back(name.substr(name.find('_') + 1));
  std::vector<WantedEvent> events;
  for (const std::string& body : bodies(*pmus.front())) {
    const auto owners = std::ranges::count_if(hardware_.model().pmus, [&](const SimPmu& pmu) {
      return hardware_.file(pmu, "events/" + body).has_value();
    });
    const bool bare = std::cmp_equal(owners, pmus.size()) && random_.below(3) == 0;
    const std::string text = bare ? body : random_.one_of(spellings) + "/" + body + "/";
    events.push_back(
        on_each(text, features_.has(Feature::kPmuFilter) ? Family{pmus.front()} : pmus, body));
  }
  return events;
}

std::vector<WantedEvent> EventMaker::with_trait(Trait trait) const {
  std::vector<WantedEvent> events;
  for (const SimPmu* pmu : hardware_.pmus(SimPmu::Kind::kUncore)) {
    for (const std::string& alias : hardware_.aliases(*pmu)) {
      if (WantedEvent event = on(*pmu, alias); event.trait == trait) events.push_back(event);
    }
  }
  return events;
}

// Slots comes first.
std::vector<WantedEvent> EventMaker::topdown() {
  std::vector<std::string> names{"slots"};
  append(names, random_.some_of<std::string>(
                    {"topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound",
                     "topdown-heavy-ops", "topdown-mem-bound"},
                    2));
  const bool bare = !hardware_.is_hybrid() && random_.coin();
  std::vector<WantedEvent> events;
  for (const std::string& name : names) {
    events.push_back(bare ? on_each(name, {core_}, name) : on(*core_, name));
    events.back().trait = Trait::kTopdown;
  }
  events.front().implied = features_.has(Feature::kTopdownWithoutSlots);
  return events;
}

std::vector<WantedEvent> EventMaker::own_events() {
  using enum Feature;
  const std::vector<std::string> hardware{"cycles",          "cpu-cycles",          "instructions",
                                          "branches",        "branch-instructions", "branch-misses",
                                          "cache-references"};
  std::vector<std::string> caches;
  caches.reserve(kCacheConfigs.size());
  for (const auto& [name, config] : kCacheConfigs) caches.push_back(name);
  switch (const Feature kind = features_[Dimension::kEvents]) {
    case kGeneric:
      return some_named(hardware);
    case kSoftware:
      return some_named({"cpu-clock", "task-clock", "page-faults", "faults", "cs",
                         "context-switches", "cpu-migrations", "migrations", "alignment-faults"});
    case kCacheEvents:
      return some_named(caches);
    case kTwins:
      return std::vector(2, some_named(hardware).front());
    case kRaw:
    case kTerms:
    case kConfigWords:
    case kPercore:
    case kCpuTerm:
      return core_events(kind);
    case kAliases:
      return core_aliases();
    case kTableEvents:
      return table_events();
    case kBoxes:
      return boxes();
    case kWildcards:
      return wildcards();
    case kPerPackage:
      return with_trait(Trait::kPerPackage);
    case kSnapshots:
      return with_trait(Trait::kSnapshot);
    case kTopdown:
    case kTopdownWithoutSlots:
    case kTopdownTooBig:
      return topdown();
    default:
      return {};
  }
}

std::vector<WantedEvent> EventMaker::uncore_other_events() {
  std::vector<WantedEvent> events{wildcards().front()};
  append(events, random_.some_of(with_trait(Trait::kPerPackage), 1));
  append(events, random_.some_of(with_trait(Trait::kSnapshot), 1));
  return events;
}

std::vector<WantedEvent> EventMaker::too_many(const SimPmu& pmu, const std::string& terms) const {
  std::vector<WantedEvent> events;
  for (std::size_t at = 0; at <= pmu.counters.value(); ++at) {
    events.push_back(on(pmu, fmt::format("event={:#x}{}", 0x50 + at, terms)));
  }
  return events;
}

}  // namespace perfrig::harness::generated
