#include "harness/report/text_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/results/names.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string with_thousands(std::string number) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(number.find('.'), number.size()); at > first + 3; at -= 3) {
    number.insert(at - 3, ",");
  }
  return number;
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  if (!(size < 1e15) || (size != 0 && size < 0.095)) return fmt::format("{:.2g}", value);
  const int decimals = size < 9.995 ? 2 : size < 99.95 ? 1 : 0;
  return with_thousands(fmt::format("{:.{}f}", value, decimals));
}

}  // namespace

std::string format_count(double count) {
  const double size = std::abs(count);
  if (size < 100 || !(size < 1e18)) return fmt::format("{:.3g}", count + 0.0);
  return with_thousands(fmt::format("{:.{}f}", count, count == std::trunc(count) ? 0 : 1));
}

std::string format_duration(double nanoseconds) {
  if (std::abs(nanoseconds) < 999.5) return format_count(std::round(nanoseconds)) + " ns";
  if (std::abs(nanoseconds) < 999.5e3) return three_digits(nanoseconds / 1e3) + " µs";
  if (std::abs(nanoseconds) < 999.5e6) return three_digits(nanoseconds / 1e6) + " ms";
  return three_digits(nanoseconds / 1e9) + " s";
}

std::string format_ratio(double ratio) { return three_digits(ratio) + "×"; }

std::string format_interval(const std::array<double, 2>& ratios) {
  return three_digits(ratios[0]) + "–" + format_ratio(ratios[1]);
}

std::string format_estimate(const Verdict& verdict) {
  if (!verdict.ratio) return "no ratio";
  const bool wide = verdict.interval && (*verdict.interval)[0] < (*verdict.interval)[1];
  return format_ratio(*verdict.ratio) +
         (wide ? " (" + format_interval(*verdict.interval) + ")" : "");
}

std::string format_change(double ratio) { return fmt::format("{:+.1f}%", (ratio - 1) * 100); }

std::string format_value(const Quantity& metric, double value) {
  if (metric.is_time()) return format_duration(value);
  return format_count(value) + (metric.unit.empty() ? "" : " " + metric.unit);
}

std::string format_exact(double value) { return fmt::format("{}", value); }

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(static_cast<double>(count)), noun,
                     count == 1 ? "" : "s");
}

std::string in_words(Place on) {
  return std::array{"on the host", "in a guest", "in the simulator"}.at(
      static_cast<std::size_t>(on));
}

std::string in_words(const Quantity& metric) {
  constexpr std::array kTitles{"wall time",
                               "CPU time",
                               "skew",
                               "syscalls",
                               "IPIs",
                               "IPIs while idle",
                               "event operations",
                               "remote operations",
                               "cross-CPU calls",
                               "moves",
                               "growing syscalls"};
  static_assert(kTitles.size() == Quantity::kCall);
  if (metric.kind < Quantity::kCall) return kTitles.at(metric.kind);
  return metric.kind == Quantity::kCall ? metric.name + " calls" : metric.name;
}

std::string workload(const Scenario& scenario) {
  const bool counts_events = scenario.events > 0;
  std::string text = counts_events ? count_of(static_cast<std::size_t>(scenario.events), "event")
                                   : name(scenario.load);
  if (scenario.group > 1) text += " in groups of " + std::to_string(scenario.group);
  if (counts_events && scenario.load != Load::kIdle) text += ", " + name(scenario.load);
  Variant variant = scenario.variant;
  variant.emulated = false;
  return variant == Variant() ? text : text + ", " + name(variant);
}

std::string label(const Scenario& scenario) {
  return count_of(static_cast<std::size_t>(scenario.cpus), "CPU") + ", " + workload(scenario);
}

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = std::move(items.back());
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string listed_briefly(std::vector<std::string> items) {
  constexpr std::size_t kMostNamed = 3;
  if (const std::size_t count = items.size(); count > kMostNamed + 1) {
    items.resize(kMostNamed);
    items.push_back(fmt::format("{} more", count - kMostNamed));
  }
  return listed(std::move(items));
}

std::vector<std::string> as_sentences(std::vector<std::string> messages) {
  for (std::string& message : messages) message = capitalised(message) + ".";
  return messages;
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z')
    text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

Tone tone_of(Outcome outcome) {
  if (outcome == Outcome::kRegressed) return Tone::kBad;
  if (outcome == Outcome::kImproved) return Tone::kGood;
  return outcome == Outcome::kInconclusive ? Tone::kWarning : Tone::kPlain;
}

Cell outcome_cell(Outcome outcome) { return {name(outcome), tone_of(outcome)}; }

Tone tone_of(Result result) {
  if (result == Result::kFail) return Tone::kBad;
  if (result == Result::kPass) return Tone::kGood;
  return result == Result::kWarn ? Tone::kWarning : Tone::kMuted;
}

const char* css_class(Tone tone) {
  constexpr std::array kClasses = {"plain", "good", "bad", "warning", "muted"};
  return kClasses.at(static_cast<std::size_t>(tone));
}

}  // namespace perfrig::harness
