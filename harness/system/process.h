// Runs other programs. Every child has a time limit, and it and its process group are killed and
// reaped however the caller leaves. What left the group dies with perfrig: see watchdog.h.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness {

struct Finished;

struct Command {
  // The first is looked up in PATH unless it has a slash. No shell is involved.
  std::vector<std::string> arguments;
  // Changes to the inherited environment; an empty value removes the variable.
  std::map<std::string, std::optional<std::string>> environment;
  std::string directory;
  std::string input;
  std::chrono::milliseconds limit = std::chrono::seconds(60);
  // It keeps this process's streams and process group, and so its terminal. On an interrupt it gets
  // the signal too, and two seconds to end. If it does, the interrupt stays noted for the caller.
  bool in_foreground = false;
  // Runs in the child just before exec, and may make only async-signal-safe calls.
  std::function<void()> before_exec;
  // Sees `out`, `err` and `wall` as they grow, many times a second. False ends the child.
  std::function<bool(const Finished&)> watch;
};

struct Finished {
  // The exit status, or 128 + the signal that ended it.
  int status = 0;
  bool signalled = false;
  bool timed_out = false;
  // The first 64 MiB of each.
  std::string out;
  std::string err;
  std::chrono::nanoseconds wall{};
  // User and system time, with that of the children it waited for.
  std::chrono::nanoseconds cpu{};

  bool ok() const { return status == 0 && !timed_out; }
};

// Throws InputError if the program cannot be started, and Interrupted on Ctrl-C.
Finished run_command(const Command& command);

// The path that PATH gives for `name`.
std::optional<std::string> find_program(const std::string& name);
// The same for another value of PATH.
std::optional<std::string> find_program(const std::string& name, std::string_view folders);

// The words as one line that a POSIX shell splits into the same words again.
std::string shell_words(const std::vector<std::string>& arguments);

// An argv that points into `strings`.
std::vector<char*> null_terminated(const std::vector<std::string>& strings);

// The path of the running program.
std::string own_program();

}  // namespace perfrig::harness
