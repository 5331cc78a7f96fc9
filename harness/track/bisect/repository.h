// What a bisection asks of git. The user's checkout, index and branches are never written, and no
// hook of theirs runs. Commits are full ids.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/system/process.h"

namespace perfrig::harness {

using CommitId = std::string;

std::string short_id(const CommitId& commit);

// Without the variables, such as GIT_DIR, that would turn git back to the user's checkout.
Command outside_any_repository(Command command);

class Repository {
 public:
  // Throws InputError if `folder` is in no repository, and Unavailable without git.
  explicit Repository(std::string folder);

  // The folder that all its worktrees share.
  const std::string& git_folder() const { return git_folder_; }

  // Throws InputError, which starts with `origin`.
  CommitId resolve(const std::string& revision, const std::string& origin) const;
  std::string subject(const CommitId& commit) const;
  std::vector<CommitId> parents(const CommitId& commit) const;
  // Empty if they share no history.
  CommitId merge_base(const CommitId& one, const CommitId& other) const;
  // `tip` and its ancestors, but for those of `cleared`; the newest first.
  std::vector<CommitId> between(const std::set<CommitId>& cleared, const CommitId& tip,
                                bool first_parents = false) const;
  // The parents of those commits that are not among them.
  std::vector<CommitId> boundary(const std::set<CommitId>& cleared, const CommitId& tip,
                                 bool first_parents) const;

  // Makes `folder` a worktree at `commit`. Files that git does not track stay, unless `clean`.
  void check_out(const CommitId& commit, const std::string& folder, bool clean) const;
  // Does what it can.
  void remove_worktree(const std::string& folder) const;

 private:
  std::string folder_;
  std::string git_folder_;
};

// `git bisect`, whose state belongs to one worktree. It checks nothing out.
class GitBisection {
 public:
  enum class Mark { kGood, kBad, kSkip };

  GitBisection(std::string worktree, const CommitId& good, const CommitId& bad, bool first_parents);

  // The commit that git would test next.
  CommitId proposal() const;
  void mark(const CommitId& commit, Mark mark);

 private:
  std::string worktree_;
};

}  // namespace perfrig::harness
