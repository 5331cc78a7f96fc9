#include "harness/system/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace perfrig::harness {

void show_progress(std::string_view text) {
  constexpr std::size_t kNarrowestTerminal = 79;
  if (::isatty(STDERR_FILENO) == 0) return;
  std::fputs(fmt::format("\r\033[K{}", text.substr(0, kNarrowestTerminal)).c_str(), stderr);
}

}  // namespace perfrig::harness
