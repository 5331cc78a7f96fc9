#include "harness/stat/control.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <vector>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kLongestCommand = 4096;

// Open for both, a FIFO neither waits for its other end nor ends when a writer leaves.
Descriptor open_control_fifo(const std::string& path) {
  Descriptor fifo(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  struct stat file {};
  if (!fifo || ::fstat(fifo.get(), &file) != 0) {
    throw InputError(with_errno("--control: cannot open " + path, errno));
  }
  if (!S_ISFIFO(file.st_mode)) {
    throw InputError("--control: " + path + " is not a FIFO; make one with mkfifo");
  }
  return fifo;
}

Descriptor copy_control_descriptor(const std::string& number) {
  Descriptor copy(::fcntl(parse_number<int>(number).value_or(-1), F_DUPFD_CLOEXEC, 0));
  if (!copy) throw InputError(fmt::format("--control: '{}' is not an open descriptor", number));
  return copy;
}

}  // namespace

StatControl::StatControl(const std::string& channel) {
  if (channel.empty()) return;
  const bool by_path = channel.starts_with("fifo:");
  const std::vector<std::string_view> ends =
      split(std::string_view(channel).substr(channel.find(':') + 1), ',');
  if ((!by_path && !channel.starts_with("fd:")) || ends.empty() || ends.size() > 2) {
    throw InputError(
        fmt::format("--control: expected fifo:CTL[,ACK] or fd:CTL[,ACK], not '{}'", channel));
  }
  const auto open = by_path ? open_control_fifo : copy_control_descriptor;
  commands_ = open(std::string(ends[0]));
  if (ends.size() == 2) answers_ = open(std::string(ends[1]));
}

std::optional<int> StatControl::descriptor() const {
  return commands_ ? std::optional(commands_.get()) : std::nullopt;
}

void StatControl::receive() {
  std::array<char, kLongestCommand> bytes{};
  const ssize_t size = ::read(commands_.get(), bytes.data(), bytes.size());
  if (size > 0) {
    received_.append(bytes.data(), static_cast<std::size_t>(size));
  } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
    commands_.reset();
  }
}

std::optional<ControlCommand> StatControl::next() {
  using enum ControlCommand::Kind;
  // As for perf, a command that was written in one piece needs no end of line.
  while (!received_.empty()) {
    const std::size_t end = received_.find_first_of(std::string_view("\n\0", 2));
    if (end == std::string::npos && received_.size() < kLongestCommand && commands_) {
      if (pollfd more{commands_.get(), POLLIN}; ::poll(&more, 1, 0) > 0) return std::nullopt;
    }
    const std::string line(trim(std::string_view(received_).substr(0, end)));
    received_.erase(0, end == std::string::npos ? end : end + 1);
    if (line.empty()) continue;
    const std::string verb = line.substr(0, line.find(' '));
    const std::string rest(trim(std::string_view(line).substr(verb.size())));
    if (verb == "enable" || verb == "disable") {
      return ControlCommand{verb == "enable" ? kEnable : kDisable, rest};
    }
    const bool asks = verb == "ping" || verb == "evlist" || verb == "stop";
    return ControlCommand{asks ? kQuestion : kUnknown, line};
  }
  return std::nullopt;
}

void StatControl::acknowledge() {
  // perf's answer has the zero byte, and programs read five bytes. Nobody may be listening.
  constexpr std::array<char, 5> kAnswer{"ack\n"};
  if (pollfd room{answers_.get(), POLLOUT}; answers_ && ::poll(&room, 1, 0) > 0) {
    [[maybe_unused]] const ssize_t written = ::write(room.fd, kAnswer.data(), kAnswer.size());
  }
}

}  // namespace perfrig::harness
