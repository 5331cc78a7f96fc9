// The forms in which a Document is drawn. In each, users' text stays text. To add one, define its
// ReportFormat in a file of its own and name it below; every command then has the option.
#pragma once

#include <span>
#include <string>

#include "harness/report/document.h"

namespace perfrig::harness {

struct ReportFormat {
  // The option, without its dashes.
  const char* name;
  const char* help;
  // Its name in the folder that --out gives.
  const char* file;
  std::string (*render)(const Document&);
  // It holds figures, and no verdict on the run.
  bool is_data = false;
};

// In the order of --help. It is a macro so that one list both declares them and orders them.
#define PERFRIG_REPORT_FORMATS kHtmlFormat, kMarkdownFormat, kJunitFormat, kKtapFormat, kCsvFormat
extern const ReportFormat PERFRIG_REPORT_FORMATS;

std::span<const ReportFormat> report_formats();

enum class Verbosity { kQuiet, kNormal, kVerbose };

struct TerminalStyle {
  bool colour = false;
  // Text is wrapped at this many columns.
  std::size_t width = 100;
  Verbosity verbosity = Verbosity::kNormal;
  // The HTML report, if one was written.
  std::string page;
};

// Plain unless `fd` is a terminal. NO_COLOR and TERM=dumb turn colour off, and COLUMNS sets the
// width.
TerminalStyle terminal_style(int fd);
std::string render_terminal(const Document& document, const TerminalStyle& style = {});

}  // namespace perfrig::harness
