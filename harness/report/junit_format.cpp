// JUnit XML as Jenkins, GitLab and GitHub's actions read it. A warning is a pass with output.
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "harness/report/formats.h"
#include "harness/report/text_format.h"

namespace perfrig::harness {
namespace {

void start_junit_suite(pugi::xml_node suite, const std::string& name) {
  suite.append_attribute("name") = printable_line(name).c_str();
  for (const char* total : {"tests", "failures", "errors", "skipped"}) {
    suite.append_attribute(total) = 0;
  }
}

void add_junit_case(pugi::xml_node suite, const TestCase& test) {
  const auto count = [&](const char* total) {
    for (const pugi::xml_node node : {suite, suite.parent()}) {
      node.attribute(total) = node.attribute(total).as_int() + 1;
    }
  };
  count("tests");
  pugi::xml_node node = suite.append_child("testcase");
  node.append_attribute("classname") = printable_line(test.suite).c_str();
  node.append_attribute("name") = printable_line(test.name).c_str();
  const std::string message = printable(test.message);
  if (test.result == Result::kFail || test.result == Result::kSkip) {
    const bool failed = test.result == Result::kFail;
    count(failed ? "failures" : "skipped");
    pugi::xml_node reason = node.append_child(failed ? "failure" : "skipped");
    reason.append_attribute("message") = printable_line(test.message).c_str();
    reason.text() = message.c_str();
  } else if (!message.empty()) {
    const std::string lead = test.result == Result::kWarn ? "warning: " : "";
    node.append_child("system-out").text() = (lead + message).c_str();
  }
}

std::string render_junit(const Document& document) {
  pugi::xml_document xml;
  pugi::xml_node root = xml.append_child("testsuites");
  start_junit_suite(root, document.title);
  std::map<std::string, pugi::xml_node> suites;
  for (const TestCase& test : document.cases) {
    pugi::xml_node& suite = suites[test.suite];
    if (!suite) {
      suite = root.append_child("testsuite");
      start_junit_suite(suite, test.suite);
    }
    add_junit_case(suite, test);
  }
  // Some readers refuse a file without a suite.
  if (suites.empty()) start_junit_suite(root.append_child("testsuite"), document.title);
  std::ostringstream text;
  xml.save(text, "  ");
  return text.str();
}

}  // namespace

const ReportFormat kJunitFormat{"junit", "Write checks and verdicts as JUnit XML", "junit.xml",
                                render_junit};

}  // namespace perfrig::harness
