#include "perfrig/events/generic.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <span>

#include "perfrig/support/text.h"

namespace perfrig {
namespace {

// In each table the position is the kernel's number, and the first spelling is the usual one.
using Spellings = std::array<std::string_view, 5>;

constexpr auto kSoftwareNames = std::to_array<Spellings>({{"cpu-clock"},
                                                          {"task-clock"},
                                                          {"page-faults", "faults"},
                                                          {"context-switches", "cs"},
                                                          {"cpu-migrations", "migrations"},
                                                          {"minor-faults"},
                                                          {"major-faults"},
                                                          {"alignment-faults"},
                                                          {"emulation-faults"},
                                                          {"dummy"},
                                                          {"bpf-output"},
                                                          {"cgroup-switches"}});
constexpr auto kHardwareNames =
    std::to_array<Spellings>({{"cycles", "cpu-cycles"},
                              {"instructions"},
                              {"cache-references"},
                              {"cache-misses"},
                              {"branches", "branch-instructions"},
                              {"branch-misses"},
                              {"bus-cycles"},
                              {"stalled-cycles-frontend", "idle-cycles-frontend"},
                              {"stalled-cycles-backend", "idle-cycles-backend"},
                              {"ref-cycles"}});
constexpr auto kToolNames =
    std::to_array<Spellings>({{"duration_time"}, {"user_time"}, {"system_time"}});
constexpr auto kCacheNames =
    std::to_array<Spellings>({{"L1-dcache", "l1-d", "l1d", "L1-data"},
                              {"L1-icache", "l1-i", "l1i", "L1-instruction"},
                              {"LLC", "L2"},
                              {"dTLB", "d-tlb", "Data-TLB"},
                              {"iTLB", "i-tlb", "Instruction-TLB"},
                              {"branch", "branches", "bpu", "btb", "bpc"},
                              {"node"}});
constexpr auto kCacheOperations =
    std::to_array<Spellings>({{"load", "loads", "read"},
                              {"store", "stores", "write"},
                              {"prefetch", "prefetches", "speculative-read", "speculative-load"}});
constexpr auto kCacheResults =
    std::to_array<Spellings>({{"refs", "Reference", "ops", "access"}, {"misses", "miss"}});

// `slots` is a fact only as tool/slots/, since a core PMU has an event of that name.
constexpr auto kFactNames = std::to_array<std::string_view>(
    {"core_wide", "has_pmem", "num_cores", "num_cpus", "num_cpus_online", "num_dies",
     "num_packages", "slots", "smt_on", "system_tsc_freq", "target_cpu"});

bool opens_with(std::string_view text, std::string_view spelling, LetterCase letters) {
  if (spelling.empty() || text.size() < spelling.size()) return false;
  return letters == LetterCase::kExact
             ? text.starts_with(spelling)
             : to_lower(text.substr(0, spelling.size())) == to_lower(spelling);
}

// Takes a spelling from the table off the front of `text`, where a dash or the end follows it.
std::optional<std::uint64_t> take_spelling(std::string_view& text, std::span<const Spellings> table,
                                           LetterCase letters) {
  for (std::size_t number = 0; number < table.size(); ++number) {
    for (const std::string_view spelling : table[number]) {
      if (!opens_with(text, spelling, letters)) continue;
      const std::string_view rest = text.substr(spelling.size());
      if (!rest.empty() && (rest.front() != '-' || rest.size() == 1)) continue;
      text = rest.substr(rest.empty() ? 0 : 1);
      return number;
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> number_of_spelling(std::string_view name,
                                                std::span<const Spellings> table,
                                                LetterCase letters) {
  const auto number = take_spelling(name, table, letters);
  return name.empty() ? number : std::nullopt;
}

bool cache_has_operation(std::uint64_t cache, std::uint64_t operation) {
  if (cache == PERF_COUNT_HW_CACHE_L1I) return operation != PERF_COUNT_HW_CACHE_OP_WRITE;
  const bool only_read = cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU;
  return !only_read || operation == PERF_COUNT_HW_CACHE_OP_READ;
}

// A cache, then an operation and a result in either order; they default to reads and accesses.
std::optional<std::uint64_t> cache_event_config(std::string_view name, LetterCase letters) {
  const auto cache = take_spelling(name, kCacheNames, letters);
  if (!cache) return std::nullopt;
  auto result = take_spelling(name, kCacheResults, letters);
  const std::uint64_t operation = take_spelling(name, kCacheOperations, letters).value_or(0);
  if (!result) result = take_spelling(name, kCacheResults, letters);
  if (!name.empty() || !cache_has_operation(*cache, operation)) return std::nullopt;
  return *cache | operation << 8 | result.value_or(0) << 16;
}

}  // namespace

std::optional<Event> generic_event(std::string_view name, LetterCase letters) {
  if (const auto config = number_of_spelling(name, kSoftwareNames, letters)) {
    Event event{.type = PERF_TYPE_SOFTWARE, .config = *config, .pmu = "software"};
    if (*config <= PERF_COUNT_SW_TASK_CLOCK) {
      event.unit = "msec";
      event.scale = 1e-6;
    }
    return event;
  }
  if (const auto config = number_of_spelling(name, kHardwareNames, letters)) {
    return Event{.type = PERF_TYPE_HARDWARE, .config = *config, .pmu = "cpu"};
  }
  if (const auto tool = tool_event(name, letters))
    return Event{.tool = tool, .pmu = "tool", .unit = "ns"};
  if (const auto config = cache_event_config(name, letters)) {
    return Event{.type = PERF_TYPE_HW_CACHE, .config = *config, .pmu = "cpu"};
  }
  return std::nullopt;
}

std::optional<ToolEvent> tool_event(std::string_view name, LetterCase letters) {
  const auto number = number_of_spelling(name, kToolNames, letters);
  return number ? std::optional(static_cast<ToolEvent>(*number)) : std::nullopt;
}

std::optional<Event> fact_event(std::string_view name) {
  const std::string fact = to_lower(name);
  if (std::ranges::count(kFactNames, fact) == 0) return std::nullopt;
  return Event{.tool = ToolEvent::kConstant, .pmu = "tool", .fact = "#" + fact};
}

std::optional<std::uint64_t> raw_event_config(std::string_view name) {
  if (!name.starts_with('r')) return std::nullopt;
  return parse_number<std::uint64_t>(name.substr(name.starts_with("r0x") ? 3 : 1), 16);
}

std::vector<std::string> generic_event_names() {
  std::vector<std::string> names;
  for (const auto table :
       std::to_array<std::span<const Spellings>>({kSoftwareNames, kHardwareNames, kToolNames})) {
    for (const Spellings& spellings : table) {
      for (const std::string_view spelling : spellings) {
        if (!spelling.empty()) names.emplace_back(spelling);
      }
    }
  }
  for (std::size_t cache = 0; cache < kCacheNames.size(); ++cache) {
    for (std::size_t operation = 0; operation < kCacheOperations.size(); ++operation) {
      if (!cache_has_operation(cache, operation)) continue;
      const std::string stem = std::string(kCacheNames[cache][0]) + "-";
      names.push_back(stem + std::string(kCacheOperations[operation][1]));
      names.push_back(stem + std::string(kCacheOperations[operation][0]) + "-misses");
    }
  }
  return names;
}

bool is_generic_hardware(const Event& event) {
  return !event.tool && (event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE);
}

bool is_clock_event(const Event& event) {
  return event.pmu == "software" && event.config <= PERF_COUNT_SW_TASK_CLOCK &&
         event.unit == "msec";
}

}  // namespace perfrig
