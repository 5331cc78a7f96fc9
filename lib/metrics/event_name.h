// The names of events in formulas, as text: no PMU is consulted.
#pragma once

#include <string>
#include <string_view>

namespace perfrig {

// From a formula's spelling to that of `-e`: `cpu@a\,b\=1@` is "cpu/a,b=1/".
std::string unescape_event_name(std::string_view name);

// Equal for two spellings of one event. Letter case matters only in modifiers.
std::string event_name_key(std::string_view name);

// duration_time, user_time or system_time.
bool is_tool_event_name(std::string_view name);

// "cycles:k", "cycles:uk" or "cpu/cycles/k", as the name needs. A tool event takes none.
std::string with_event_modifiers(std::string name, std::string_view modifiers);

}  // namespace perfrig
