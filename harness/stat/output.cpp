#include "harness/stat/output.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <ctime>

#include "harness/stat/formats.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {

StatOutput::StatOutput(const StatOptions& options)
    : options_(options), descriptor_(options.output_descriptor.value_or(STDERR_FILENO)) {
  if (options.output.empty()) {
    action_ = fmt::format("cannot write the counts to descriptor {}", descriptor_);
    if (::write(descriptor_, "", 0) < 0) throw InputError(with_errno(action_, errno));
    return;
  }
  action_ = "cannot write " + options.output;
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (options.append ? O_APPEND : 0);
  file_.reset(::open(options.output.c_str(), flags, 0666));
  if (!file_) throw InputError(with_errno(action_, errno));
  descriptor_ = file_.get();
}

std::string StatOutput::begin_file() {
  // EINVAL: a device or a pipe, which has nothing to cut.
  if (!options_.append && ::ftruncate(descriptor_, 0) != 0 && errno != EINVAL) throw_errno(action_);
  if (options_.json) return "";
  std::array<char, 26> date{};
  const std::time_t now = std::time(nullptr);
  return fmt::format("# started on {}\n", ::ctime_r(&now, date.data()));
}

void StatOutput::print(StatPage page) {
  page.first = !std::exchange(printed_, true);
  const std::string opening = page.first && file_ ? begin_file() : "";
  const auto format = options_.json                ? stat_page_as_json
                      : options_.separator.empty() ? stat_page_as_text
                                                   : stat_page_as_csv;
  write_all(descriptor_, opening + format(page, options_), action_);
}

void StatOutput::note(const std::string& text) {
  if (!noted_.insert(text).second) return;
  const bool among_rows = descriptor_ == STDERR_FILENO;
  const char* mark = among_rows && !options_.separator.empty() ? "# " : "";
  write_all(STDERR_FILENO,
            among_rows && options_.json ? stat_note_as_json(text)
                                        : fmt::format("{}perfrig: {}\n", mark, text),
            "cannot write to standard error");
}

}  // namespace perfrig::harness
