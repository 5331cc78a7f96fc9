// Builds commits in two worktrees of its own, {this} and {good}, and runs the gate on them. The
// worktrees go with it.
#pragma once

#include <chrono>
#include <string>

#include "harness/system/files.h"
#include "harness/track/bisect/gate.h"
#include "harness/track/bisect/journal.h"

namespace perfrig::harness {

class CommitTester {
 public:
  // A build on top of another commit's files is quick, and only as right as the project's makefile.
  enum class Building { kIncremental, kClean };

  CommitTester(const Repository& repository, BisectJournal& journal, std::string build,
               std::chrono::milliseconds build_limit);
  CommitTester(const CommitTester&) = delete;
  CommitTester& operator=(const CommitTester&) = delete;
  ~CommitTester();

  // From the journal, if it is there. `against` is empty for a gate without {good}.
  GateTrial trial(const BisectGate& gate, const CommitId& commit, const CommitId& against,
                  Building building);

  GitBisection start_bisection(const CommitId& good, const CommitId& bad, bool first_parents);

 private:
  struct Worktree {
    std::string folder;
    // What is built there; empty if nothing is.
    CommitId commit;
    bool clean = false;
    bool used = false;
  };

  // Both give why it does not build, or "".
  std::string prepare(Worktree& tree, const CommitId& commit, Building building);
  std::string build(Worktree& tree, const CommitId& commit, bool clean);
  Run run_gate(const BisectGate& gate) const;
  void remove_worktrees(const std::string& work_folder) const;

  const Repository& repository_;
  BisectJournal& journal_;
  std::string build_;
  std::chrono::milliseconds build_limit_;
  ScratchFolder work_folder_;
  Worktree this_;
  Worktree good_;
};

}  // namespace perfrig::harness
