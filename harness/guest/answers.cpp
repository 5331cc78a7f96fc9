#include "harness/guest/answers.h"

#include <utility>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

[[noreturn]] void throw_garbled() {
  throw Error("the guest's answer is garbled: something else wrote to its serial port");
}

}  // namespace

std::optional<StepResult> GuestAnswers::next(std::string_view stream) {
  while (!complete()) {
    const std::string_view rest = stream.substr(offset_);
    const std::size_t line = rest.find('\n');
    if (line == std::string_view::npos) break;
    const std::vector<std::string_view> header = words(rest.substr(0, line));
    const auto size = header.size() == 2 ? parse_number<std::size_t>(header[1]) : std::nullopt;
    if (!size) throw_garbled();
    if (rest.size() - line - 1 < *size) break;
    offset_ += line + 1 + *size;
    if (take(header[0], rest.substr(line + 1, *size))) {
      ++steps_done_;
      files_done_ = 0;
      return std::exchange(result_, {});
    }
  }
  return std::nullopt;
}

bool GuestAnswers::take(std::string_view kind, std::string_view content) {
  if (!booted_) {
    if (kind != "booted") throw_garbled();
    booted_ = true;
  } else if (kind == "out") {
    result_.out = content;
  } else if (kind == "err") {
    result_.err = content;
  } else if (const auto& paths = steps_[steps_done_].fetch; files_done_ < paths.size()) {
    if (kind != "file" && kind != "absent") throw_garbled();
    if (kind == "file") result_.files[paths[files_done_]] = content;
    ++files_done_;
  } else {
    const std::optional<int> status = parse_number<int>(content);
    if (kind != "status" || !status) throw_garbled();
    result_.status = *status;
    return true;
  }
  return false;
}

}  // namespace perfrig::harness
