// A line of -j is one flat object. With --metric-only, its fields are the metrics' labels.
#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/track/json_text.h"
#include "harness/track/perf_stat_line.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string stat_text(const nlohmann::json& object, const char* field) {
  const auto found = object.find(field);
  return found == object.end() || found->is_null() ? ""
         : found->is_string()                      ? found->get<std::string>()
                                                   : found->dump();
}

// perf writes most numbers as text, in the user's locale.
double stat_number(const nlohmann::json& object, const char* field) {
  std::string text = stat_text(object, field);
  std::ranges::replace(text, ',', '.');
  return parse_number<double>(trim(text)).value_or(NAN);
}

constexpr std::array kScopeFields{"cpu", "core",   "cache", "cluster",
                                  "die", "socket", "node",  "thread"};
constexpr std::array kOtherStatFields{"interval",      "timestamp",        "aggregate-number",
                                      "counters",      "cgroup",           "variance",
                                      "event-runtime", "pcnt-running",     "metric-value",
                                      "metric-unit",   "metric-threshold", "metricgroup"};

}  // namespace

std::optional<PerfStatLine> parse_stat_json(std::string_view text) {
  text = trim(text);
  const auto has = [&](const char* part) { return text.find(part) != std::string_view::npos; };
  // The space before the colon is perf's mark.
  if (!text.starts_with('{') ||
      !(has("\" : ") || has("\"counter-value\"") || has("\"metric-value\"")))
    return std::nullopt;
  const nlohmann::json object =
      nlohmann::json::parse(with_null_for_non_finite(text), nullptr, false);
  if (!object.is_object()) {
    throw InputError(
        text.ends_with('}')
            ? "the row is not JSON; if its numbers have commas, run perf stat with LC_ALL=C"
            : "the row of JSON is cut short");
  }
  if (std::ranges::any_of(object, [](const nlohmann::json& it) { return it.is_structured(); }))
    return std::nullopt;
  const auto finite = [&](const char* field) {
    const double number = stat_number(object, field);
    return std::isfinite(number) ? std::optional(number) : std::nullopt;
  };
  PerfStatLine line{.interval = finite("interval"),
                    .is_thread = object.contains("thread"),
                    .event = stat_text(object, "event"),
                    .cgroup = stat_text(object, "cgroup"),
                    .unit = stat_text(object, "unit"),
                    .count = finite("counter-value"),
                    .error = finite("variance").value_or(0) / 100,
                    .running = finite("pcnt-running").value_or(100) / 100};
  for (const char* field : kScopeFields) {
    if (object.contains(field))
      line.scope = (field == kScopeFields[0] ? "CPU" : "") + stat_text(object, field);
  }
  const std::string label = stat_text(object, "metric-unit");
  if (!label.empty() && label != "(null)")
    line.metrics.push_back({label, stat_number(object, "metric-value")});
  if (object.contains("counter-value")) return line;
  line.event.clear();
  for (const auto& [field, value] : object.items()) {
    if (std::ranges::count(kScopeFields, field) + std::ranges::count(kOtherStatFields, field) > 0)
      continue;
    line.metrics.push_back({field, stat_number(object, field.c_str())});
  }
  return line;
}

}  // namespace perfrig::harness
