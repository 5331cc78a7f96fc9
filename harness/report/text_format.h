// Numbers and users' text as every report shows them. None depends on the locale.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "harness/report/document.h"
#include "harness/system/unicode.h"

namespace perfrig::harness {

// "1,234,567"; a fraction keeps three significant digits or one decimal: "0.125", "1,234.5".
std::string format_count(double count);
// Three significant digits: "850 ns", "12.3 µs", "1.20 s".
std::string format_duration(double nanoseconds);
// "0.12×", "3.45×", "640×".
std::string format_ratio(double ratio);
// "1.08–1.14×".
std::string format_interval(const std::array<double, 2>& ratios);
// A ratio as a change: "+6.0%", "-12.5%".
std::string format_change(double ratio);
// A duration if the metric's name ends in "_ns", else a count.
std::string format_value(std::string_view metric, double value);
// The shortest text that reads back as the same number, for CSV.
std::string format_exact(double value);
// "1 check", "1,200 checks".
std::string count_of(std::size_t count, std::string_view noun);

Tone tone_of(Outcome outcome);
Tone tone_of(Result result);
// Its name in the page's style sheet.
const char* css_class(Tone tone);

}  // namespace perfrig::harness
