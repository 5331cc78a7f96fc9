// A line of progress on standard error, shown only on a terminal.
#pragma once

#include <string_view>

namespace perfrig::harness {

// Replaces the line; empty text clears it.
void show_progress(std::string_view text);

}  // namespace perfrig::harness
