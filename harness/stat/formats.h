// perf stat's three forms of output, with its columns and keys. None depends on the locale, and
// each stays well-formed whatever a name holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/stat/page.h"

namespace perfrig::harness {

std::string stat_page_as_text(const StatPage& page, const StatOptions& options);
std::string stat_page_as_csv(const StatPage& page, const StatOptions& options);
std::string stat_page_as_json(const StatPage& page, const StatOptions& options);
std::string stat_note_as_json(std::string_view note);

// The rest is what the three share.

// "cpu", "thread", "core" and so on; empty for one total.
std::string_view breakdown_noun(StatBreakdown breakdown);
// Whether a row's place is followed by a number of CPUs.
bool breakdown_has_cpus(StatBreakdown breakdown);

// "<not supported>", "<not counted>", or the scaled count. Without `decimals`, it has two if the
// scale is not whole.
std::string stat_count_text(const StatRow& row, std::optional<int> decimals = std::nullopt);
std::string stat_figure_text(double value, int decimals);
std::string stat_time_text(std::chrono::nanoseconds time);
double percent_running(const StatCell& cell);

}  // namespace perfrig::harness
