#include "harness/compare/probes/strace.h"

#include <fmt/format.h>

#include <filesystem>

#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// strace goes on when it cannot write, and two logs cut at one length have equally many calls.
void require_whole_trace(const std::string& path, std::string_view said) {
  const std::string complaint = "strace: " + path + ": ";
  if (const std::size_t at = said.find(complaint); at != said.npos) {
    said.remove_prefix(at + complaint.size());
    throw Error(fmt::format("cannot write {}: {}", path, said.substr(0, said.find('\n'))));
  }
  // It loses a table without a word, but the disk is then still full.
  write_file_in_place(path + ".end", "\n");
}

}  // namespace

Straced run_straced(Command command, StraceMode mode, const std::vector<std::string>& options) {
  const auto strace = find_program("strace");
  if (!strace) throw Unavailable("strace is not installed; install the package strace");
  const ScratchFolder scratch;
  const std::string path = scratch / "strace.txt";
  std::vector<std::string> prefix = {*strace, "-f", "-q", "-o", path};
  if (mode == StraceMode::kTable) prefix.emplace_back("-c");
  append(prefix, options);
  prefix.emplace_back("--");
  command.arguments.insert(command.arguments.begin(), prefix.begin(), prefix.end());
  // LeakSanitizer fails a process that is being traced.
  command.environment["LSAN_OPTIONS"] = "detect_leaks=0";

  const auto log_fits = [&] {
    std::error_code absent;
    return std::filesystem::file_size(path, absent) <= kLargestStraceLog || absent;
  };
  // Or it could fill the disk before the time is up.
  command.watch = [&](const Finished& /*so_far*/) { return log_fits(); };
  Straced run{.finished = run_command(command)};
  if (!log_fits()) {
    throw Unavailable(fmt::format("strace's log is larger than {} MiB; trace a shorter run",
                                  kLargestStraceLog / kMebibyte));
  }
  require_whole_trace(path, run.finished.err);
  if (std::filesystem::exists(path)) run.text = read_file(path, kLargestStraceLog);

  // strace passes on the command's status, so only its words tell its own failure from that.
  const std::string_view said = trim(run.finished.err);
  if (run.finished.status == 1 && said.starts_with(*strace + ": ")) {
    if (contains(said, "Can't stat") || contains(said, "Cannot ") || contains(said, "exec:")) {
      throw InputError(fmt::format("cannot start the command: {}", said));
    }
    throw Unavailable(fmt::format("strace cannot trace here: {}", said));
  }
  return run;
}

std::optional<std::string> why_no_strace() {
  try {
    const auto strace = find_program("strace").value_or("strace");
    const Straced run = run_straced({.arguments = {strace, "-V"}}, StraceMode::kTable);
    if (run.finished.ok() && !run.text.empty()) return std::nullopt;
    return fmt::format("strace cannot trace here: {}", trim(run.finished.err));
  } catch (const Unavailable& error) {
    return error.what();
  }
}

}  // namespace perfrig::harness
