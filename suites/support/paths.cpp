#include <cstdlib>
#include <filesystem>

#include "suites/support/support.h"

namespace perfrig::harness {

// So that no sentence which a test looks for is wrapped.
const bool kLinesAreLong = ::setenv("COLUMNS", "10000", 1) == 0;

std::string source_path(const std::string& relative) { return PERFRIG_SOURCE_DIR "/" + relative; }

std::optional<std::string> test_data(const std::string& relative) {
  const char* folder = std::getenv("PERFRIG_TEST_DATA");
  if (folder == nullptr) return std::nullopt;
  const std::string path = folder + ("/" + relative);
  return std::filesystem::exists(path) ? std::optional(path) : std::nullopt;
}

std::string perfrig_program() { return PERFRIG_PROGRAM; }

}  // namespace perfrig::harness
