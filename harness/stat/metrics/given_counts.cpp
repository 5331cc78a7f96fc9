#include "harness/stat/metrics/given_counts.h"

#include <algorithm>
#include <cmath>

#include "perfrig/metrics/event_name.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

[[noreturn]] void refuse_setting(const std::string& setting, const std::string& cause) {
  throw InputError("--set " + setting + ": " + cause);
}

double value_of_setting(const std::string& setting, std::string_view text) {
  const auto value = parse_number<double>(text);
  if (value && !std::isinf(*value)) return *value;
  refuse_setting(setting, text.find(',') != std::string_view::npos
                              ? "a comma could mark thousands or decimals; write 1234567 or 1.5"
                              : "expected a number after the last '=', such as 1500, 2.5e9 or NaN");
}

void set_once(std::optional<double>& slot, double value, const std::string& setting) {
  if (slot && *slot != value && !(std::isnan(*slot) && std::isnan(value))) {
    refuse_setting(setting, "an earlier --set gives it another value");
  }
  slot = value;
}

}  // namespace

GivenCounts::GivenCounts(const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) add(setting);
}

void GivenCounts::add(const std::string& setting) {
  // The last, because an event's terms have some too.
  const std::size_t equals = setting.rfind('=');
  std::string_view name = trim(std::string_view(setting).substr(0, equals));
  if (equals == std::string::npos || name.empty()) refuse_setting(setting, "expected EVENT=VALUE");
  const double value =
      value_of_setting(setting, trim(std::string_view(setting).substr(equals + 1)));

  if (name.starts_with('#')) {
    const std::string literal = to_lower(name);
    if (std::ranges::count(formula_literals(), literal) == 0) {
      refuse_setting(setting, "unknown literal" + suggest(name, formula_literals()));
    }
    std::optional<double> earlier = literals_.try_emplace(literal, value).first->second;
    return set_once(earlier, value, setting);
  }
  std::optional<double> Given::*field = &Given::count;
  for (const auto& [call, own] : {std::pair{std::string_view("source_count("), &Given::sources},
                                  {"aggr_nr(", &Given::sites}}) {
    if (!name.starts_with(call) || !name.ends_with(')')) continue;
    name = trim(name.substr(call.size(), name.size() - call.size() - 1));
    field = own;
  }
  Given& given = events_[event_name_key(unescape_event_name(name))];
  given.typed = name;
  set_once(given.*field, value, setting);
}

bool GivenCounts::has_count(const std::string& event) const {
  const auto given = events_.find(event_name_key(event));
  return given != events_.end() && given->second.count;
}

MetricInput GivenCounts::take(const std::string& event) {
  const auto found = events_.find(event_name_key(event));
  if (found == events_.end()) return {.count = NAN, .sources = NAN};
  Given& given = found->second;
  given.used = true;
  const double count = given.count.value_or(NAN);
  return {.count = count,
          .sources = given.sources.value_or(std::isnan(count) ? count : 1),
          .sites = given.sites};
}

std::vector<std::string> GivenCounts::unused() const {
  std::vector<std::string> names;
  for (const auto& [key, given] : events_) {
    if (!given.used) names.push_back(given.typed);
  }
  return names;
}

}  // namespace perfrig::harness
