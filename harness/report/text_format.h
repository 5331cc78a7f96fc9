// Numbers and users' text as every report shows them. None depends on the locale.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "harness/report/document.h"
#include "harness/results/measurement.h"
#include "harness/results/scenario.h"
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
// "1.11× (1.08–1.14×)"; an exact ratio stands alone.
std::string format_estimate(const Verdict& verdict);
// A ratio as a change: "+6.0%", "-12.5%".
std::string format_change(double ratio);
// A duration or a count.
std::string format_value(const Quantity& metric, double value);
// The shortest text that reads back as the same number, for CSV.
std::string format_exact(double value);
// "1 check", "1,200 checks".
std::string count_of(std::size_t count, std::string_view noun);

// "on the host", "in a guest", "in the simulator".
std::string in_words(Place on);
// "wall time", "IPIs", "read calls".
std::string in_words(const Quantity& metric);
// "640 events", and whatever is not the plain case: everything but the place and the CPU count.
std::string workload(const Scenario& scenario);
// "2 CPUs, 640 events".
std::string label(const Scenario& scenario);
// "a", "a and b", "a, b and c".
std::string listed(std::vector<std::string> items);
// The same for up to four items, and beyond that "a, b, c and 2 more".
std::string listed_briefly(std::vector<std::string> items);
// With its first letter in upper case.
std::string capitalised(std::string text);
// Each message with a capital and a full stop.
std::vector<std::string> as_sentences(std::vector<std::string> messages);

Tone tone_of(Outcome outcome);
Cell outcome_cell(Outcome outcome);
Tone tone_of(Result result);
// Its name in the page's style sheet.
const char* css_class(Tone tone);

}  // namespace perfrig::harness
