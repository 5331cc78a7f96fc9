// The search for the commit that made a gate fail.
#pragma once

#include <string>
#include <vector>

namespace perfrig::harness {

// The gate, run for one commit.
struct BisectStep {
  enum class Purpose {
    kEnd,
    kSearch,
    // Against its parent, or the commit before a range.
    kConfirm,
    // A result that the confirmation put in doubt.
    kRecheck,
    // The bad end against the culprit.
    kRest,
  };
  enum class Finding { kGood, kBad, kUnclear, kNoBuild, kBroken };

  // A full id, and the first line of its message.
  std::string commit;
  std::string subject;
  // What {good} was; empty for a gate without it.
  std::string against;
  Purpose purpose = Purpose::kSearch;
  Finding finding = Finding::kUnclear;
  // The gate's headline, or why it has none.
  std::string detail;
};

struct Bisection {
  enum class Ending {
    kUnfinished,
    kFound,
    // The bad end is not bad, or the good one not good.
    kEndsUnconfirmed,
    // The commits between could not be built or judged.
    kUntestable,
    // Where the gate starts to fail, no commit is worse than its parent.
    kUnconfirmed,
    // A merged branch whose commits cannot be held against the good end.
    kBranch,
  };

  std::string good;
  std::string bad;
  std::string build;
  std::vector<std::string> gate;
  Ending ending = Ending::kUnfinished;
  // The culprit, or each commit that it may be, the newest first.
  std::vector<std::string> commits;
  std::vector<BisectStep> steps;

  bool names_one() const { return ending == Ending::kFound && commits.size() == 1; }
};

}  // namespace perfrig::harness
