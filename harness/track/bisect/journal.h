// What a bisection has measured, kept in the repository's git folder until it ends. The search is
// determined by its measurements, so to resume is to run it again and answer from here.
#pragma once

#include <optional>
#include <string>

#include "harness/results/run.h"
#include "harness/track/bisect/repository.h"
#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

// One run of the gate, or the build that failed before it.
struct GateTrial {
  Run run;
  // If not empty, why a build failed, and then its last output.
  std::string no_build;
};

class BisectJournal {
 public:
  // There is one for each pair of ends, build, gate and working folder. Throws InputError if
  // another process has it.
  BisectJournal(const Repository& repository, const Bisection& asked, bool restart);
  BisectJournal(const BisectJournal&) = delete;
  BisectJournal& operator=(const BisectJournal&) = delete;
  ~BisectJournal();

  bool resumes() const { return resumes_; }

  // The next trial, if an earlier run made it for these commits. If not, record() must follow.
  std::optional<GateTrial> replay(const CommitId& commit, const CommitId& against);
  void record(const GateTrial& trial) const;

  // Notes where this run's worktrees are, and gives where the last run's were.
  std::optional<std::string> exchange_work_folder(const std::string& folder) const;

  // It goes with this object.
  void discard() { discarded_ = true; }

 private:
  std::string folder_;
  Descriptor lock_;
  bool resumes_ = false;
  bool discarded_ = false;
  int trials_ = 0;
  // The path of the present trial, but for its ending.
  std::string entry_;
};

}  // namespace perfrig::harness
