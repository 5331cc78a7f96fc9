// Comparing a subject's output, and quoting it in a check's detail.
#pragma once

#include <string>
#include <string_view>

#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

// Whether `value` is within `tolerance`, a fraction, of `right`.
bool near(double value, double right, double tolerance);

// The start of a subject's output, quoted, on one line and in printable ASCII.
std::string excerpt(std::string_view output);

// Such as "104 ms".
std::string in_ms(double nanoseconds);

}  // namespace perfrig::harness::conformance
