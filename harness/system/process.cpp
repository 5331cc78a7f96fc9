#include "harness/system/process.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "harness/system/interrupt.h"
#include "harness/system/pipe.h"
#include "harness/system/watchdog.h"
#include "perfrig/support/descriptor.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using Clock = std::chrono::steady_clock;

// A child, and the process group that it may lead.
class ChildGroup {
 public:
  explicit ChildGroup(pid_t pid) : pid_(pid) {}
  ChildGroup(const ChildGroup&) = delete;
  ChildGroup& operator=(const ChildGroup&) = delete;
  ~ChildGroup() {
    Finished ignored;
    if (pid_ > 0) end(ignored);
  }

  // Kills before it reaps: until then nothing else can be given the group's id.
  void end(Finished& finished) {
    ::kill(-pid_, SIGKILL);
    ::kill(pid_, SIGKILL);
    int status = 0;
    rusage usage{};
    while (::wait4(pid_, &status, 0, &usage) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    finished.signalled = WIFSIGNALED(status);
    finished.status = finished.signalled ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    finished.cpu = std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  }

 private:
  pid_t pid_;
};

// Lets a child in the foreground end in its own way.
class InterruptRelay {
 public:
  explicit InterruptRelay(pid_t child) : child_(child) {}

  // Throws Interrupted once the child has had its time.
  void pass_on() {
    try {
      throw_if_interrupted();
    } catch (const Interrupted& interrupt) {
      since_ = std::min(since_, Clock::now());
      const Clock::duration waited = Clock::now() - since_;
      if (waited > std::chrono::seconds(2)) throw;
      // Not at once: a terminal has signalled the child already.
      if (waited > std::chrono::milliseconds(100) && !std::exchange(passed_, true)) {
        ::kill(child_, interrupt.signal());
      }
    }
  }

 private:
  pid_t child_;
  Clock::time_point since_ = Clock::time_point::max();
  bool passed_ = false;
};

// While SIGCHLD is ignored, as whoever started us may have left it, the kernel discards exit
// statuses, and every failure would read as a success.
void keep_exit_statuses() {
  struct sigaction action {};
  if (::sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) {
    ::signal(SIGCHLD, SIG_DFL);
  }
}

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    if (!command.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

Descriptor file_holding(const std::string& text) {
  Descriptor file(::memfd_create("input", MFD_CLOEXEC));
  if (!file || ::pwrite(file.get(), text.data(), text.size(), 0) < 0) {
    throw_errno("cannot prepare a command's input");
  }
  return file;
}

// Takes one block from a pipe that poll() found ready, and stops watching it at its end.
void collect(pollfd& pipe, std::string& text) {
  constexpr std::size_t kMostKept = 64 * kMebibyte;
  if (pipe.revents == 0) return;
  std::array<char, 65536> block;
  const ssize_t got = ::read(pipe.fd, block.data(), block.size());
  if (got <= 0) {
    pipe.fd = -1;
    return;
  }
  text.append(block.data(), std::min(static_cast<std::size_t>(got), kMostKept - text.size()));
}

}  // namespace

Finished run_command(const Command& command) {
  throw_if_interrupted();
  if (command.arguments.empty()) throw InputError("the command is empty");
  const std::string& name = command.arguments.front();
  const std::string program = find_program(name).value_or(name);
  const std::vector<std::string> environment = environment_of(command);
  const std::vector<char*> argv = null_terminated(command.arguments);
  const std::vector<char*> envp = null_terminated(environment);
  const Descriptor input = file_holding(command.input);
  Pipe out;
  Pipe err;
  Pipe failure;
  keep_exit_statuses();
  start_watchdog();

  const Clock::time_point start = Clock::now();
  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("cannot start " + name);
  if (pid == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::signal(SIGPIPE, SIG_DFL);
    if (!command.in_foreground) {
      ::setpgid(0, 0);
      ::dup2(input.get(), STDIN_FILENO);
      ::dup2(out.writer.get(), STDOUT_FILENO);
      ::dup2(err.writer.get(), STDERR_FILENO);
    }
    if (command.directory.empty() || ::chdir(command.directory.c_str()) == 0) {
      if (command.before_exec) command.before_exec();
      ::execvpe(program.c_str(), argv.data(), envp.data());
    }
    const int code = errno;
    [[maybe_unused]] const ssize_t sent = ::write(failure.writer.get(), &code, sizeof code);
    ::_exit(127);
  }
  ChildGroup child(pid);
  if (!command.in_foreground) ::setpgid(pid, pid);
  InterruptRelay relay(pid);
  for (Pipe* pipe : {&out, &err, &failure}) pipe->writer.reset();
  const Descriptor exit_watch(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!exit_watch) throw_errno("cannot watch " + name);

  Finished finished;
  std::array<pollfd, 3> watched{
      {{out.reader.get(), POLLIN}, {err.reader.get(), POLLIN}, {exit_watch.get(), POLLIN}}};
  while (watched[2].revents == 0 && !finished.timed_out) {
    constexpr int kTickMs = 50;
    if (::poll(watched.data(), watched.size(), kTickMs) > 0) {
      collect(watched[0], finished.out);
      collect(watched[1], finished.err);
    }
    finished.wall = Clock::now() - start;
    finished.timed_out = watched[2].revents == 0 && finished.wall > command.limit;
    if (command.watch && !command.watch(finished)) break;
    command.in_foreground ? relay.pass_on() : throw_if_interrupted();
  }
  child.end(finished);
  // A process that left the group may write for ever, so take only what a pipe can hold.
  for (int block = 0; block < 16 && ::poll(watched.data(), 2, 0) > 0; ++block) {
    collect(watched[0], finished.out);
    collect(watched[1], finished.err);
  }
  if (int code = 0; ::read(failure.reader.get(), &code, sizeof code) > 0) {
    throw InputError(with_errno("cannot run " + name, code), code);
  }
  return finished;
}

std::optional<std::string> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  return find_program(name, path != nullptr ? path : "/usr/bin:/bin");
}

std::optional<std::string> find_program(const std::string& name, std::string_view folders) {
  const auto runnable = [](const std::string& path) -> std::optional<std::string> {
    if (::access(path.c_str(), X_OK) != 0 || std::filesystem::is_directory(path)) return {};
    return std::filesystem::absolute(path);
  };
  if (contains(name, '/')) return runnable(name);
  for (const std::string_view folder : split(folders, ':')) {
    if (auto found = runnable(std::filesystem::path(folder) / name)) return found;
  }
  return std::nullopt;
}

std::string shell_words(const std::vector<std::string>& arguments) {
  constexpr const char* kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@_";
  std::vector<std::string> quoted;
  for (const std::string& word : arguments) {
    const bool plain = !word.empty() && word.find_first_not_of(kPlain) == std::string::npos;
    const std::vector<std::string_view> pieces = split(word, '\'');
    quoted.push_back(plain ? word : "'" + join({pieces.begin(), pieces.end()}, "'\\''") + "'");
  }
  return join(quoted, " ");
}

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) {
    pointers[i] = const_cast<char*>(strings[i].c_str());
  }
  return pointers;
}

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace perfrig::harness
