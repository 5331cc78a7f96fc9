#include "suites/support/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

namespace perfrig::harness {

std::string figure_line(std::string_view name, double value) {
  // CTest finds the element with a regular expression, and escapes the name itself.
  std::string plain(name);
  std::ranges::replace_if(
      plain, [](char c) { return c == '"' || c == '<' || c == '>' || c == '\n'; }, ' ');
  return fmt::format(
      "<CTestMeasurement type=\"numeric/double\" name=\"{}\">{}</CTestMeasurement>\n", plain,
      value);
}

void publish_figure(std::string_view name, double value) {
  fmt::print("{}", figure_line(name, value));
  std::fflush(stdout);
}

}  // namespace perfrig::harness
