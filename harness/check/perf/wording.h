// Comparing a subject's output, and quoting it in a check's detail.
#pragma once

#include <string>
#include <string_view>

namespace perfrig::harness::conformance {

// Whether `value` is within `tolerance`, a fraction, of `right`.
bool near(double value, double right, double tolerance);

bool contains(std::string_view text, std::string_view part);

// The start of a subject's output, quoted, on one line and in printable ASCII.
std::string excerpt(std::string_view output);

// Such as "104 ms".
std::string in_ms(double nanoseconds);

}  // namespace perfrig::harness::conformance
