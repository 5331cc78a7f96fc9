#include "harness/stat/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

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
    // A pipe has no end to seek.
    if (options.append && options.output_descriptor) ::lseek(descriptor_, 0, SEEK_END);
    return;
  }
  action_ = "cannot write " + options.output;
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (options.append ? O_APPEND : 0);
  file_.reset(::open(options.output.c_str(), flags, 0666));
  if (!file_) throw InputError(with_errno(action_, errno));
  descriptor_ = file_.get();
}

void StatOutput::begin_file(std::string text) {
  if (!options_.json) {
    std::array<char, 26> date{};
    const std::time_t now = std::time(nullptr);
    text.insert(0, fmt::format("# started on {}\n", ::ctime_r(&now, date.data())));
  }
  struct stat old {};
  if (::fstat(descriptor_, &old) != 0) throw_errno(action_);
  if (!options_.append && S_ISREG(old.st_mode)) {
    // The room comes first, so that a full disk leaves the old counts.
    const auto size = static_cast<off_t>(text.size());
    const int code = ::posix_fallocate(descriptor_, 0, size);
    const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    if (::ftruncate(descriptor_, full ? old.st_size : size) != 0) throw_errno(action_);
    if (full) throw Error(with_errno(action_, code), code);
  }
  write_all(descriptor_, text, action_);
}

void StatOutput::print(StatPage page) {
  if (options_.quiet) return;
  page.first = !std::exchange(printed_, true);
  const auto format = options_.json                ? stat_page_as_json
                      : options_.separator.empty() ? stat_page_as_text
                                                   : stat_page_as_csv;
  if (page.first && file_) return begin_file(format(page, options_));
  write_all(descriptor_, format(page, options_), action_);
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
