// The names of events in formulas, as text: no PMU is consulted.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig {

// From a formula's spelling to that of `-e`: `cpu@a\,b\=1@` is "cpu/a,b=1/".
std::string unescape_event_name(std::string_view name);

// Equal for two spellings of one event. Letter case matters only in modifiers.
std::string event_name_key(std::string_view name);

// What stands between the marks of perf's event syntax: any of these may name an event. The views
// point into `text`.
std::vector<std::string_view> event_name_words(std::string_view text);

// The event E of "E:R" or "cpu_core/E/R", which stand for its retirement latency, and that PMU.
struct LatencyName {
  std::string event;
  std::string pmu;
};
std::optional<LatencyName> latency_name(std::string_view name);

// duration_time, user_time or system_time.
bool is_tool_event_name(std::string_view name);

// "cycles:k", "cycles:uk" or "cpu/cycles/k", as the name needs. A tool event takes none.
std::string with_event_modifiers(std::string name, std::string_view modifiers);

}  // namespace perfrig
