// Publishes a test's figures. CTest takes them from the test's output, and CDash plots each over
// time.
#pragma once

#include <string>
#include <string_view>

namespace perfrig::harness {

// The line that CTest looks for. Quotes and angle brackets in the name become spaces.
std::string figure_line(std::string_view name, double value);

// The name says the unit and the source, as in "affinity read IPIs, host".
void publish_figure(std::string_view name, double value);

}  // namespace perfrig::harness
