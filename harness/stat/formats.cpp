#include "harness/stat/formats.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace perfrig::harness {

std::string_view breakdown_noun(StatBreakdown breakdown) {
  constexpr auto kNouns = std::to_array<std::string_view>(
      {"", "cpu", "thread", "core", "die", "socket", "node", "cluster", "cache"});
  return kNouns[static_cast<std::size_t>(breakdown)];
}

bool breakdown_has_cpus(StatBreakdown breakdown) { return breakdown >= StatBreakdown::kCore; }

std::string stat_count_text(const StatRow& row, std::optional<int> decimals) {
  if (row.count.state == StatCell::State::kNotSupported) return "<not supported>";
  if (row.count.state != StatCell::State::kCounted) return "<not counted>";
  const bool whole = std::floor(row.scale) == row.scale;
  const int places = decimals.value_or(whole ? 0 : 2);
  const long double value = row.count.value * row.scale;
  // A fraction is slow to print, and a long double, which only a count past 2^53 needs, more so.
  if (value >= 0 && value < 0x1p53L && places == 0) {
    return std::to_string(std::llrint(static_cast<double>(value)));
  }
  return std::fabs(value) < 0x1p53L ? fmt::format("{:.{}f}", static_cast<double>(value), places)
                                    : fmt::format("{:.{}f}", value, places);
}

std::string stat_figure_text(double value, int decimals) {
  return std::isnan(value) ? "nan" : fmt::format("{:.{}f}", value, decimals);
}

std::string stat_time_text(std::chrono::nanoseconds time) {
  return fmt::format("{}.{:09}", time.count() / std::nano::den, time.count() % std::nano::den);
}

double percent_running(const StatCell& cell) {
  return cell.running >= cell.enabled ? 100 : 100 * cell.running / cell.enabled;
}

}  // namespace perfrig::harness
