#include "harness/report/formats.h"

#include <array>

namespace perfrig::harness {

std::span<const ReportFormat> report_formats() {
  static constexpr auto kFormats = std::to_array<ReportFormat>({
      {"html", "Write one self-contained page", "report.html", render_html},
      {"markdown", "Write a summary for a CI job", "report.md", render_markdown},
      {"junit", "Write checks and verdicts as JUnit XML", "junit.xml", render_junit},
      {"ktap", "Write the same as KTAP, for kernel CI", "results.ktap", render_ktap},
      {"csv", "Write the figures as CSV", "report.csv", render_csv, true},
  });
  return kFormats;
}

}  // namespace perfrig::harness
