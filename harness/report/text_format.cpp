#include "harness/report/text_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

std::string format_change(double ratio) { return fmt::format("{:+.1f}%", (ratio - 1) * 100); }

std::string format_value(std::string_view metric, double value) {
  return metric.ends_with("_ns") ? format_duration(value) : format_count(value);
}

std::string format_exact(double value) { return fmt::format("{}", value); }

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(static_cast<double>(count)), noun,
                     count == 1 ? "" : "s");
}

Tone tone_of(Outcome outcome) {
  if (outcome == Outcome::kRegressed) return Tone::kBad;
  if (outcome == Outcome::kImproved) return Tone::kGood;
  return outcome == Outcome::kInconclusive ? Tone::kWarning : Tone::kPlain;
}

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
