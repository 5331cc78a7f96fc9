#include "harness/check/perf/wording.h"

#include <fmt/format.h>

#include <cmath>

#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

bool near(double value, double right, double tolerance) {
  return std::abs(value - right) <= tolerance * std::abs(right);
}

std::string excerpt(std::string_view output) {
  constexpr std::size_t kLongest = 160;
  output = trim(output);
  if (output.empty()) return "no output";
  std::string text;
  for (const char letter : output) {
    if (text.size() == kLongest) return "`" + text + "...`";
    const bool space = letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r';
    if (space && text.ends_with(' ')) continue;
    text += space ? ' ' : letter > ' ' && letter <= '~' ? letter : '?';
  }
  return "`" + text + "`";
}

std::string in_ms(double nanoseconds) { return fmt::format("{:.0f} ms", nanoseconds / 1e6); }

}  // namespace perfrig::harness::conformance
