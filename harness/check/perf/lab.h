// The sandbox of one check. Each command runs in the check's own folder, which is also its home,
// with a time limit, none of the user's perf settings and, where allowed, mounts of its own.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/check/framework/judgement.h"
#include "harness/check/perf/reproducer.h"
#include "harness/check/perf/wording.h"
#include "harness/compare/builds/subject.h"
#include "harness/compare/probes/pinning.h"
#include "harness/compare/probes/strace_events.h"
#include "harness/system/files.h"
#include "harness/system/process.h"

namespace perfrig::harness::conformance {

using Words = std::vector<std::string>;

Words operator+(Words front, const Words& back);

// The workload's path in every lab; workload/main.c lists its steps.
inline const std::string kWorkload = "./workload";

// The symptom of a command that a signal ended.
inline const std::string kCrash = "a crash";

// How the subject is started.
struct Launch {
  // The workload's steps that prepare its surroundings.
  Words within;
  // A race: the command that reproduces it runs this many times.
  int tries = 1;
};

struct Traced {
  Finished finished;
  EventTrace trace;
};

// One of several expectations of a check.
struct CheckCase {
  std::string name;
  std::function<void()> body;
};

class Lab {
 public:
  // Makes `folder`, with the workload in it. `limit` is for each command, and `first_limit` may
  // shorten it for the subject's first run.
  Lab(const Subject& subject, const std::string& check, std::string folder,
      std::chrono::milliseconds limit,
      std::chrono::milliseconds first_limit = std::chrono::milliseconds::max());
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;
  // Removes the folder, unless it is kept.
  ~Lab();

  // Keeps the folder, with a log of the commands.
  void keep();
  // Copies the workload, and what write() wrote. Throws InputError rather than replace a file.
  void copy_made_up_files(const std::string& folder) const;

  // Runs every case, and then fails with the symptoms of all that failed. Only a hang ends it
  // early. If none failed but one was skipped, so is the check. No case may need another's files.
  void each_case(const std::vector<CheckCase>& cases);
  void each_case(const Words& names, const std::function<void(const std::string& name)>& body);

  // Those of a failure, each with a detail, and the steps that show it.
  std::vector<Symptom> symptoms_of(const Judgement& failure) const;
  // What was done so far is no step of a reproducer.
  void forget_steps() { reproducer_.forget_after(0); }

  const Subject& subject() const { return subject_; }
  const std::string& folder() const { return folder_; }
  std::chrono::milliseconds limit() const { return limit_; }

  // Paths are relative to the folder. What starts with #! is made executable.
  void write(const std::string& path, std::string_view content) const;
  std::optional<std::string> read(const std::string& path) const;
  // For the commands that follow; no value removes the variable.
  void set_variable(const std::string& name, std::optional<std::string> value);

  // Runs the subject, whatever its exit status. The check fails if it hangs or crashes, and is
  // broken if the workload cannot take a step.
  Finished attempt(const Words& arguments, const Launch& launch = {});
  // The same, but it must exit with 0.
  Finished perf(const Words& arguments, const Launch& launch = {});
  // The same under strace; `perfrig stat` is asked for the strategy that perf has.
  Traced trace(Words arguments, const Launch& launch = {});
  // Runs another program as attempt() runs the subject.
  Finished run(const Words& words);
  // Runs the workload alone, and gives its output. The check is skipped if the machine does not let
  // it do `action`, and broken if it fails otherwise.
  std::string workload(const Words& steps, const std::string& action) const;

  // Whether the subject's last run hung; nothing if it has not run.
  std::optional<bool> hung() const { return hung_; }

 private:
  Command command_for(Words arguments, std::chrono::milliseconds limit) const;
  Words subject_words(const Words& arguments, const Launch& launch) const;
  Finished run_step(const Words& words, int tries, bool status_matters);
  void record(RunStep step, const Finished& finished) const;
  void require_answer(const Finished& finished);

  const Subject& subject_;
  std::string folder_;
  // Holds the workload where perf could not follow the path of `folder_`.
  std::optional<ScratchFolder> plain_folder_;
  std::chrono::milliseconds limit_;
  std::chrono::milliseconds next_limit_;
  std::map<std::string, std::optional<std::string>> environment_;
  // Those of `environment_` that the check set.
  std::map<std::string, std::string> variables_;
  // The record of what was done, which looking adds to as well.
  mutable Reproducer reproducer_;
  mutable std::string transcript_;
  mutable std::set<std::string> made_up_;
  mutable std::string listing_;
  std::optional<bool> hung_;
  bool kept_ = false;
};

// Such as "0,1,2", which both perf and the workload read.
std::string comma_list(const CpuMap& cpus);

}  // namespace perfrig::harness::conformance
