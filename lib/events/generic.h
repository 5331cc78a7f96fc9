// The events that have a name on every machine: software, hardware, cache, raw and the tool's own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/events/event.h"

namespace perfrig {

enum class LetterCase { kExact, kAny };

// The event of this name, but for a raw one. Its own `name` is left empty.
std::optional<Event> generic_event(std::string_view name, LetterCase letters = LetterCase::kExact);

std::optional<ToolEvent> tool_event(std::string_view name, LetterCase letters = LetterCase::kExact);

// A fact about the machine, such as num_cpus, as an event. Its value is left unknown.
std::optional<Event> fact_event(std::string_view name);

// The config that "r1a8" or "r0x1a8" spells.
std::optional<std::uint64_t> raw_event_config(std::string_view name);

// The usual spellings of what generic_event() knows.
std::vector<std::string> generic_event_names();

// A hardware or cache event. The upper half of its config, the extended type, may name a core PMU.
bool is_generic_hardware(const Event& event);
inline constexpr std::uint64_t kGenericEventBits = 0xffffffff;

// Whether it is cpu-clock or task-clock, in milliseconds.
bool is_clock_event(const Event& event);

}  // namespace perfrig
