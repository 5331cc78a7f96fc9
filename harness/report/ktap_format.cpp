// KTAP, the kernel's form of TAP, with a nested test for each of JUnit's suites.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/report/formats.h"
#include "harness/report/text_format.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string ktap_result(std::size_t number, const std::string& name, Result result,
                        std::string_view reason) {
  // KTAP has no way to escape it, and it would start a directive.
  std::string description = printable_line(name);
  std::ranges::replace(description, '#', '_');
  const std::string directive =
      result == Result::kSkip ? " # SKIP " + printable_line(split(reason, '\n').front()) : "";
  return std::string(trim(fmt::format("{} {} {}{}", result == Result::kFail ? "not ok" : "ok",
                                      number, description, directive))) +
         "\n";
}

std::string ktap_suite(std::size_t number, const std::vector<const TestCase*>& cases) {
  const std::string& suite = cases.front()->suite;
  std::string text = fmt::format("  KTAP version 1\n  # Subtest: {}\n  1..{}\n",
                                 printable_line(suite), cases.size());
  Result whole = Result::kSkip;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const TestCase& test = *cases[i];
    if (test.result == Result::kFail || test.result == Result::kWarn) {
      const std::string message = (test.result == Result::kWarn ? "warning: " : "") + test.message;
      for (const std::string_view line : split(message, '\n')) {
        text += "  # " + printable_line(line) + "\n";
      }
    }
    text += "  " + ktap_result(i + 1, test.name, test.result, test.message);
    if (whole != Result::kFail && test.result != Result::kSkip) whole = test.result;
  }
  return text + ktap_result(number, suite, whole, "nothing was judged");
}

std::string render_ktap(const Document& document) {
  std::vector<std::vector<const TestCase*>> suites;
  std::map<std::string, std::size_t> places;
  for (const TestCase& test : document.cases) {
    const auto [place, added] = places.try_emplace(test.suite, suites.size());
    if (added) suites.emplace_back();
    suites[place->second].push_back(&test);
  }
  std::string text = fmt::format("KTAP version 1\n1..{}\n", suites.size());
  for (std::size_t i = 0; i < suites.size(); ++i) text += ktap_suite(i + 1, suites[i]);
  return text;
}

}  // namespace

const ReportFormat kKtapFormat{"ktap", "Write the same as KTAP, for kernel CI", "results.ktap",
                               render_ktap};

}  // namespace perfrig::harness
