#include "harness/check/perf/lab.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "embedded/check_workload.h"
#include "harness/check/perf/workload/workload.h"
#include "harness/compare/probes/strace.h"
#include "harness/system/mounts.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

// Root may lack the right in a container, and unshare(1) fails in a chroot.
bool unshare_works() {
  static const bool works =
      find_program("unshare") && run_command({.arguments = {"unshare", "-m", "true"}}).ok();
  return works;
}

// Runs between fork and exec.
void confine() {
  keep_mounts_private();
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  const rlimit largest_file{256 * kMebibyte, 256 * kMebibyte};
  ::setrlimit(RLIMIT_FSIZE, &largest_file);
}

// What the user's environment could change about perf's behaviour or output.
bool steers_perf(std::string_view name) {
  constexpr std::array kPrefixes{"PERF_CONFIG", "PERF_CPUID", "PERF_PAGER", "PERF_BUILDID_DIR",
                                 "SYSFS_PATH",  "PROCFS_",    "LC_",        "LANG",
                                 "LOCPATH",     "XDG_",       "DEBUGINFOD", "PAGER",
                                 "COLUMNS",     "LINES"};
  return std::ranges::any_of(kPrefixes, [&](const char* start) { return name.starts_with(start); });
}

// A wrapper script turns its child's signal into a status; perf's own statuses overlap only
// those of other signals.
std::optional<int> fatal_signal(const Finished& finished) {
  constexpr std::array kCrashes{SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
  const int signal = finished.status - 128;
  if (finished.signalled || std::ranges::count(kCrashes, signal) > 0) return signal;
  return std::nullopt;
}

void write_workload(const std::string& folder) {
  const std::string path = folder + "/" + kWorkload;
  std::filesystem::remove(path);
  write_file_in_place(path, embedded::check_workload());
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
}

CheckEnded no_answer(const std::string& detail) {
  return {Result::kFail, detail, Check::Cause::kNoAnswer};
}

CheckEnded broken_workload(const std::string& what) {
  return {Result::kSkip, "perfrig's own workload broke: " + what, Check::Cause::kBroken};
}

void require_success(const Words& arguments, const Finished& finished) {
  if (finished.status == 0) return;
  for (const std::string_view line : split(finished.err, '\n')) {
    // The options of `stat` that came after Linux 5.0. Any other is a defect if it is missing.
    for (const char* option :
         {"`j'", "`summary'", "`per-die'", "`per-node'", "`control'", "`quiet'", "`all-user'",
          "`no-csv-summary'", "`no-affinity'", "`hide-zero-events'", "`for-each-cgroup'"}) {
      const bool unknown = contains(line, "unknown ") && contains(line, option);
      require_feature(arguments.front() != "stat" || !unknown,
                      "such option of stat: " + excerpt(line));
    }
  }
  throw no_answer(fmt::format("expected `{}` to succeed, got status {} with {}", arguments.front(),
                              finished.status,
                              excerpt(finished.err.empty() ? finished.out : finished.err)));
}

}  // namespace

Words operator+(Words front, const Words& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Lab::Lab(const Subject& subject, std::string folder, std::chrono::milliseconds limit,
         std::chrono::milliseconds first_limit)
    : subject_(subject),
      folder_(std::move(folder)),
      limit_(limit),
      next_limit_(std::min(limit, first_limit)) {
  namespace fs = std::filesystem;
  fs::create_directories(folder_);
  // In /proc/PID/maps the kernel escapes a line break, and perf 6.1 stops at a byte past ASCII.
  const auto plain = [](char byte) { return byte >= ' ' && byte <= '~'; };
  if (!std::ranges::all_of(fs::canonical(folder_).string(), plain)) {
    fs::create_symlink(plain_folder_.emplace("/tmp", "perfrig") / "workload",
                       folder_ + "/" + kWorkload);
  }
  write_workload(plain_folder_ ? plain_folder_->path() : folder_);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    if (steers_perf(name)) environment_[name] = std::nullopt;
  }
  for (const char* name : {"HOME", "PWD", "TMPDIR"}) environment_[name] = folder_;
  environment_["PERF_CONFIG_NOSYSTEM"] = "1";
}

Lab::~Lab() {
  if (!kept_) discard_folder(folder_);
}

std::string Lab::keep() {
  kept_ = true;
  write_workload(folder_);
  write("commands.log", transcript_);
  return reproduction_;
}

void Lab::write(const std::string& path, std::string_view content) const {
  write_file_in_place(folder_ + "/" + path, content);
}

std::optional<std::string> Lab::read(const std::string& path) const {
  return try_read_file(folder_ + "/" + path);
}

void Lab::set_variable(const std::string& name, std::optional<std::string> value) {
  environment_[name] = std::move(value);
}

Command Lab::command_for(Words arguments, std::chrono::milliseconds limit) const {
  if (arguments.front() == kWorkload) arguments.front() = folder_ + "/" + kWorkload;
  return {.arguments = std::move(arguments),
          .environment = environment_,
          .directory = folder_,
          .limit = limit,
          .before_exec = confine};
}

Words Lab::subject_words(const Words& arguments, const Launch& launch) const {
  const Words direct = Words{subject_.program} + arguments;
  return launch.within.empty() ? direct : Words{kWorkload} + launch.within + Words{"exec"} + direct;
}

void Lab::note(const Words& words, int tries, const Finished& finished) {
  Words removed = unshare_works() ? Words{"unshare", "-m", "env"} : Words{"env"};
  Words assigned;
  for (const auto& [name, value] : environment_) {
    if (value) {
      assigned.push_back(name + "=" + *value);
    } else {
      removed = removed + Words{"-u", name};
    }
  }
  // env would take a program whose path has = in it for one more assignment.
  if (contains(words.front(), "=")) assigned = assigned + Words{"sh", "-c", R"(exec "$@")", "sh"};
  const std::string line = shell_words(removed + assigned + words);
  reproduction_ =
      fmt::format("cd {} && {}", shell_words({folder_}),
                  tries == 1 ? line
                             : fmt::format("for _ in $(seq {}); do {} 2>/dev/null; echo $?; done | "
                                           "sort | uniq -c",
                                           tries, line));
  constexpr std::size_t kMostLogged = 65536;
  transcript_ += fmt::format("$ {}\n{}{}[status {}]\n\n", line, finished.out.substr(0, kMostLogged),
                             finished.err.substr(0, kMostLogged), finished.status);
  hung_ = finished.timed_out;
  if (const std::optional<std::string> refusal = read(PERFRIG_REFUSAL_FILE)) {
    throw broken_workload(excerpt(*refusal));
  }
  if (finished.timed_out) {
    throw no_answer(fmt::format("expected an answer, got a hang: killed after {:g} s",
                                std::chrono::duration<double>(next_limit_).count()));
  }
  next_limit_ = limit_;
  if (finished.out.size() + finished.err.size() > 8 * kMebibyte) {
    throw no_answer("expected an answer, got more than 8 MiB of output: " +
                    excerpt(finished.err.empty() ? finished.out : finished.err));
  }
  if (const std::optional<int> signal = fatal_signal(finished)) {
    throw no_answer(fmt::format("expected a normal exit, got a crash ({}) with {}",
                                ::strsignal(*signal), excerpt(finished.err)));
  }
}

Finished Lab::attempt(const Words& arguments, const Launch& launch) {
  const Words words = subject_words(arguments, launch);
  Finished finished = run_command(command_for(words, next_limit_));
  note(words, launch.tries, finished);
  return finished;
}

Finished Lab::perf(const Words& arguments, const Launch& launch) {
  Finished finished = attempt(arguments, launch);
  require_success(arguments, finished);
  return finished;
}

Traced Lab::trace(Words arguments, const Launch& launch) {
  if (subject_.self) arguments.insert(arguments.begin() + 1, {"--strategy", "affinity"});
  const Words words = subject_words(arguments, launch);
  const Command command = command_for(words, next_limit_);
  Straced straced;
  try {
    straced = run_straced(command, StraceMode::kLog);
  } catch (const Unavailable& error) {
    // strace has been tried, so it is the subject that makes calls without end.
    throw no_answer(std::string("expected a short run, but ") + error.what());
  }
  write("strace.log", straced.text);
  note(Words{"strace", "-f", "-e", "trace=perf_event_open,sched_setaffinity,ioctl,read,close"} +
           words,
       1, straced.finished);
  require_success(arguments, straced.finished);
  return {straced.finished, follow_events(parse_strace_log(straced.text), allowed_cpus())};
}

std::string Lab::workload(const Words& steps, const std::string& action) const {
  const Finished finished = run_command(command_for(Words{kWorkload} + steps, limit_));
  if (finished.ok()) return finished.out;
  const std::string reason = "cannot " + action + ": " + excerpt(finished.err);
  // A seccomp policy refuses a call by killing the caller.
  skip_unless(finished.status != kRefused && finished.status != 128 + SIGSYS, reason);
  throw broken_workload(fmt::format("{} (status {})", reason, finished.status));
}

std::string comma_list(const CpuMap& cpus) {
  Words numbers;
  for (const Cpu cpu : cpus) numbers.push_back(std::to_string(number(cpu)));
  return join(numbers, ",");
}

}  // namespace perfrig::harness::conformance
