// The search: both ends, git's bisection, and the confirmation that earns its answer.
// docs/bisecting.md gives the rules.
#pragma once

#include "harness/track/bisect/commit_tester.h"
#include "harness/track/bisect/request.h"

namespace perfrig::harness {

// Fills in the steps, ending and commits of `bisection` as it goes. Gives the notes and attachments
// that belong beside it, and what cut it short.
Results search_commits(const BisectRequest& request, const Repository& repository,
                       CommitTester& tester, Bisection& bisection);

}  // namespace perfrig::harness
