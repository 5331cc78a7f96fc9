// The sandbox of one check. Each command runs in the check's own folder, which is also its home,
// with a time limit, none of the user's perf settings and, where allowed, mounts of its own.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/check/perf/judging.h"
#include "harness/compare/builds/subject.h"
#include "harness/compare/probes/pinning.h"
#include "harness/compare/probes/strace_events.h"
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
  // Makes `folder`, with the workload in it. `limit` is for each command.
  Lab(const Subject& subject, std::string folder, std::chrono::milliseconds limit);

  // Gives the subject's next run less time.
  void hurry(std::chrono::milliseconds limit) { next_limit_ = std::min(limit, limit_); }

  const Subject& subject() const { return subject_; }
  const std::string& folder() const { return folder_; }
  std::chrono::milliseconds limit() const { return limit_; }

  // Paths are relative to the folder.
  void write(const std::string& path, std::string_view content) const;
  std::optional<std::string> read(const std::string& path) const;
  // For the commands that follow; no value removes the variable.
  void set_variable(const std::string& name, std::optional<std::string> value);

  // Runs the subject, whatever its exit status. Throws Broke if it hangs or crashes.
  Finished attempt(const Words& arguments, const Launch& launch = {});
  // The same, but it must exit with 0.
  Finished perf(const Words& arguments, const Launch& launch = {});
  // The same under strace; `perfrig stat` is asked for the strategy that perf has.
  Traced trace(Words arguments, const Launch& launch = {});
  // Runs the workload alone.
  Finished workload(const Words& steps) const;

  // For a check that a stall of the machine could mislead. A wrong answer counts only if `body`
  // gives one each time, as its durations are stretched threefold and then ninefold.
  static Evidence patiently(const std::function<Evidence(int stretch)>& body);

  // A shell command that repeats the subject's last run.
  const std::string& reproduction() const { return reproduction_; }
  // Each run of the subject, with its status and output.
  const std::string& transcript() const { return transcript_; }
  bool hung() const { return hung_; }

 private:
  Command command_for(Words arguments, std::chrono::milliseconds limit) const;
  Words subject_words(const Words& arguments, const Launch& launch) const;
  void note(const Words& words, int tries, const Finished& finished);

  const Subject& subject_;
  std::string folder_;
  std::chrono::milliseconds limit_;
  std::chrono::milliseconds next_limit_;
  std::map<std::string, std::optional<std::string>> environment_;
  std::string reproduction_;
  std::string transcript_;
  bool hung_ = false;
};

// Throws Broke unless it exited with 0, or Lacking if `stat` has not yet got one of the options.
void require_success(const Words& arguments, const Finished& finished);

// Such as "0,1,2", which both perf and the workload read.
std::string comma_list(const CpuMap& cpus);

}  // namespace perfrig::harness::conformance
