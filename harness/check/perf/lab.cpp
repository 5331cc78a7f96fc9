#include "harness/check/perf/lab.h"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <utility>

#include "embedded/check_workload.h"
#include "harness/check/perf/workload/workload.h"
#include "harness/compare/probes/strace.h"
#include "harness/system/mounts.h"
#include "perfrig/support/file.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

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

// A program cannot start while a child of another thread has it open for writing, so no thread
// forks meanwhile.
void write_lab_file(const std::string& path, std::string_view content, bool program) {
  static std::mutex forking;
  const auto unlock = [] { forking.unlock(); };
  [[maybe_unused]] static const int once = ::pthread_atfork([] { forking.lock(); }, unlock, unlock);
  const std::scoped_lock no_forks(forking);
  write_file_in_place(path, content);
  if (program) std::filesystem::permissions(path, std::filesystem::perms::owner_all);
}

void write_workload(const std::string& folder) {
  const std::string path = folder + "/" + kWorkload;
  std::filesystem::remove(path);
  write_lab_file(path, embedded::check_workload(), true);
}

// It changes when a command makes or changes a file. perf's cache of build ids does not count.
std::string listing_of(const std::string& folder) {
  std::string listing;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
    struct stat file {};
    if (entry.path().filename() == ".debug" || ::lstat(entry.path().c_str(), &file) != 0) continue;
    listing += fmt::format("{} {} {} {}\n", file.st_ino, file.st_size, file.st_mtim.tv_sec,
                           file.st_mtim.tv_nsec);
  }
  return listing;
}

CheckEnded no_answer(const std::string& detail, const std::string& symptom) {
  Judgement failure(Result::kFail, detail, Check::Cause::kNoAnswer);
  failure.symptoms = {{symptom}};
  return CheckEnded(std::move(failure));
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
  throw no_answer(
      fmt::format("expected `{}` to succeed, got status {} with {}", arguments.front(),
                  finished.status, excerpt(finished.err.empty() ? finished.out : finished.err)),
      fmt::format("{} exits with {}", arguments.front(), finished.status));
}

}  // namespace

Words operator+(Words front, const Words& back) {
  append(front, back);
  return front;
}

Lab::Lab(const Subject& subject, const std::string& check, std::string folder,
         std::chrono::milliseconds limit, std::chrono::milliseconds first_limit)
    : subject_(subject),
      folder_(std::move(folder)),
      limit_(limit),
      next_limit_(std::min(limit, first_limit)),
      reproducer_(subject, folder_, check) {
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
  listing_ = listing_of(folder_);
}

Lab::~Lab() {
  if (!kept_) discard_folder(folder_);
}

void Lab::keep() {
  kept_ = true;
  write_workload(folder_);
  write("commands.log", transcript_);
}

void Lab::copy_made_up_files(const std::string& folder) const {
  namespace fs = std::filesystem;
  for (const std::string& name : Words{"workload"} + Words(made_up_.begin(), made_up_.end())) {
    if (exists(fs::symlink_status(fs::path(folder) / name))) {
      throw InputError("there is a file " + name + " here already; use an empty folder");
    }
  }
  write_workload(folder);
  for (const std::string& name : made_up_) {
    fs::copy(fs::path(folder_) / name, fs::path(folder) / name,
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
}

void Lab::each_case(const std::vector<CheckCase>& cases) {
  Judgement failure(Result::kFail, "", Check::Cause::kNoAnswer);
  std::optional<Judgement> skip;
  Words failed;
  for (const CheckCase& one : cases) {
    const std::size_t start = reproducer_.size();
    const Judgement ending = judgement_of([&] {
      one.body();
      return Result::kPass;
    });
    if (ending.result == Result::kSkip && (!skip || ending.cause == Check::Cause::kBroken)) {
      skip = ending;
    } else if (ending.result == Result::kFail) {
      for (Symptom& symptom : symptoms_of(ending)) {
        for (std::string& inner : symptom.cases) inner.insert(0, one.name + ": ");
        if (symptom.cases.empty()) symptom.cases = {one.name};
        symptom.detail.insert(0, one.name + ": ");
        failure.symptoms.push_back(std::move(symptom));
      }
      if (!ending.cause) failure.cause.reset();
      failed.push_back(one.name);
      if (hung_.value_or(false)) break;
    }
    reproducer_.forget_after(start);
  }
  if (!failed.empty()) {
    failure.detail = failure.symptoms.front().detail;
    failed.erase(failed.begin());
    if (!failed.empty()) failure.detail += "; also fails: " + first_few(failed);
    throw CheckEnded(std::move(failure));
  }
  if (skip) throw CheckEnded(*skip);
}

void Lab::each_case(const Words& names, const std::function<void(const std::string&)>& body) {
  std::vector<CheckCase> cases;
  for (const std::string& name : names) cases.push_back({name, [&] { body(name); }});
  each_case(cases);
}

std::vector<Symptom> Lab::symptoms_of(const Judgement& failure) const {
  std::vector<Symptom> symptoms = failure.symptoms;
  if (symptoms.empty()) symptoms.push_back({stable_words(failure.detail)});
  for (Symptom& symptom : symptoms) {
    if (symptom.detail.empty()) symptom.detail = failure.detail;
    if (symptom.reproduce.empty()) symptom.reproduce = failure.reproduce;
    if (symptom.reproduce.empty()) symptom.reproduce = reproducer_.steps();
  }
  return symptoms;
}

void Lab::write(const std::string& path, std::string_view content) const {
  write_lab_file(folder_ + "/" + path, content, content.starts_with("#!"));
  if (reproducer_.wrote(path, content)) made_up_.emplace(split(path, '/').front());
  listing_ = listing_of(folder_);
}

std::optional<std::string> Lab::read(const std::string& path) const {
  std::optional<std::string> content = try_read_file(folder_ + "/" + path);
  reproducer_.read(path, content.value_or(""));
  return content;
}

void Lab::set_variable(const std::string& name, std::optional<std::string> value) {
  variables_.erase(name);
  if (value) variables_[name] = *value;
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

void Lab::record(RunStep step, const Finished& finished) const {
  constexpr std::size_t kMostLogged = 65536;
  step.variables = variables_;
  step.made_files = listing_ != listing_of(folder_);
  if (step.made_files) listing_ = listing_of(folder_);
  transcript_ += fmt::format("$ {}\n{}{}[status {}]\n\n", reproducer_.ran(step),
                             finished.out.substr(0, kMostLogged),
                             finished.err.substr(0, kMostLogged), finished.status);
}

void Lab::require_answer(const Finished& finished) {
  hung_ = finished.timed_out;
  if (const auto refusal = try_read_file(folder_ + "/" PERFRIG_REFUSAL_FILE)) {
    std::filesystem::remove(folder_ + "/" PERFRIG_REFUSAL_FILE);
    throw broken_workload(excerpt(*refusal));
  }
  if (finished.timed_out) {
    throw no_answer(fmt::format("expected an answer, got a hang: killed after {:g} s",
                                std::chrono::duration<double>(next_limit_).count()),
                    "a hang");
  }
  next_limit_ = limit_;
  if (finished.out.size() + finished.err.size() > 8 * kMebibyte) {
    throw no_answer("expected an answer, got more than 8 MiB of output: " +
                        excerpt(finished.err.empty() ? finished.out : finished.err),
                    "a flood of output");
  }
  // Which signal it is may vary, when the cause is damaged memory.
  if (const std::optional<int> signal = fatal_signal(finished)) {
    throw no_answer(fmt::format("expected a normal exit, got a crash ({}) with {}",
                                ::strsignal(*signal), excerpt(finished.err)),
                    kCrash);
  }
}

Finished Lab::run_step(const Words& words, int tries, bool status_matters) {
  Finished finished = run_command(command_for(words, next_limit_));
  record({.words = words, .tries = tries, .shows_status = status_matters || !finished.ok()},
         finished);
  require_answer(finished);
  return finished;
}

Finished Lab::run(const Words& words) { return run_step(words, 1, true); }

Finished Lab::attempt(const Words& arguments, const Launch& launch) {
  return run_step(subject_words(arguments, launch), launch.tries, true);
}

Finished Lab::perf(const Words& arguments, const Launch& launch) {
  Finished finished = run_step(subject_words(arguments, launch), launch.tries, false);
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
    throw no_answer(std::string("expected a short run, but ") + error.what(), "calls without end");
  }
  record({Words{"strace", "-f", "-e", "trace=perf_event_open,sched_setaffinity,ioctl,read,close"} +
          words},
         straced.finished);
  write_file_in_place(folder_ + "/strace.log", straced.text);
  listing_ = listing_of(folder_);
  require_answer(straced.finished);
  require_success(arguments, straced.finished);
  return {straced.finished, follow_events(parse_strace_log(straced.text), allowed_cpus())};
}

std::string Lab::workload(const Words& steps, const std::string& action) const {
  const Finished finished = run_command(command_for(Words{kWorkload} + steps, limit_));
  record({Words{kWorkload} + steps}, finished);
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
