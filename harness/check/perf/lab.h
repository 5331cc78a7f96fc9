// The sandbox of one check. Each command runs in the check's own folder, which is also its home,
// with a time limit, none of the user's perf settings and, where allowed, mounts of its own.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/check/framework/judgement.h"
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

class Lab {
 public:
  // Makes `folder`, with the workload in it. `limit` is for each command, and `first_limit` may
  // shorten it for the subject's first run.
  Lab(const Subject& subject, std::string folder, std::chrono::milliseconds limit,
      std::chrono::milliseconds first_limit = std::chrono::milliseconds::max());
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;
  // Removes the folder, unless it is kept.
  ~Lab();

  // Keeps the folder, with a log of the commands. Gives a shell command that repeats the last.
  std::string keep();

  const Subject& subject() const { return subject_; }
  const std::string& folder() const { return folder_; }
  std::chrono::milliseconds limit() const { return limit_; }

  // Paths are relative to the folder.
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
  // Runs the workload alone, and gives its output. The check is skipped if the machine does not let
  // it do `action`, and broken if it fails otherwise.
  std::string workload(const Words& steps, const std::string& action) const;

  // Whether the subject's last run hung; nothing if it has not run.
  std::optional<bool> hung() const { return hung_; }

 private:
  Command command_for(Words arguments, std::chrono::milliseconds limit) const;
  Words subject_words(const Words& arguments, const Launch& launch) const;
  void note(const Words& words, int tries, const Finished& finished);

  const Subject& subject_;
  std::string folder_;
  // Holds the workload where perf could not follow the path of `folder_`.
  std::optional<ScratchFolder> plain_folder_;
  std::chrono::milliseconds limit_;
  std::chrono::milliseconds next_limit_;
  std::map<std::string, std::optional<std::string>> environment_;
  std::string reproduction_;
  std::string transcript_;
  std::optional<bool> hung_;
  bool kept_ = false;
};

// Such as "0,1,2", which both perf and the workload read.
std::string comma_list(const CpuMap& cpus);

}  // namespace perfrig::harness::conformance
