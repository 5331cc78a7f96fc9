#include "harness/track/bisect/repository.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <utility>

#include "harness/system/files.h"
#include "harness/system/unicode.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

Finished try_git(const std::string& folder, std::vector<std::string> arguments,
                 std::string input = "") {
  arguments.insert(arguments.begin(), {"git", "-C", folder, "-c", "core.hooksPath=/dev/null", "-c",
                                       "core.fsmonitor=false", "-c", "submodule.recurse=false"});
  // A partial clone may have to fetch a whole tree.
  return run_command(outside_any_repository({.arguments = std::move(arguments),
                                             .input = std::move(input),
                                             .limit = std::chrono::hours(1)}));
}

std::string git(const std::string& folder, const std::vector<std::string>& arguments,
                std::string input = "") {
  const Finished finished = try_git(folder, arguments, std::move(input));
  if (!finished.ok()) {
    throw Error(fmt::format("git {} failed: {}", shell_words(arguments), trim(finished.err)));
  }
  return std::string(trim(finished.out));
}

std::vector<CommitId> ids_in(const std::string& text) {
  const std::vector<std::string_view> ids = words(text);
  return {ids.begin(), ids.end()};
}

std::vector<CommitId> list_commits(const std::string& folder, std::vector<std::string> options,
                                   const std::set<CommitId>& cleared, const CommitId& tip) {
  std::string range = tip + "\n";
  for (const CommitId& commit : cleared) range += "^" + commit + "\n";
  options.insert(options.begin(), {"rev-list", "--topo-order", "--stdin"});
  return ids_in(git(folder, options, range));
}

}  // namespace

std::string short_id(const CommitId& commit) { return commit.substr(0, 12); }

Command outside_any_repository(Command command) {
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    command.environment[name] = std::nullopt;
  }
  return command;
}

Repository::Repository(std::string folder) : folder_(std::move(folder)) {
  if (!find_program("git")) throw Unavailable("git is not installed; install the package git");
  const Finished found = try_git(folder_, {"rev-parse", "--git-common-dir"});
  if (!found.ok()) {
    throw InputError(fmt::format("git cannot use {}; --repo names the repository ({})",
                                 quote_input(folder_), trim(found.err)));
  }
  git_folder_ = std::filesystem::canonical(std::filesystem::path(folder_) / trim(found.out));
}

CommitId Repository::resolve(const std::string& revision, const std::string& origin) const {
  // In two steps, since a revision such as ":/text" takes no suffix.
  Finished found = try_git(folder_, {"rev-parse", "-q", "--verify", "--end-of-options", revision});
  if (found.ok()) {
    const std::string object(trim(found.out));
    found = try_git(folder_, {"rev-parse", "-q", "--verify", object + "^{commit}"});
  }
  if (found.ok() && !found.out.starts_with('^')) return std::string(trim(found.out));
  const bool shallow = std::filesystem::exists(git_folder_ + "/shallow");
  throw InputError(
      fmt::format("{}: {} is no commit of {}{}", origin, quote_input(revision), git_folder_,
                  shallow ? ", which is a shallow clone; run git fetch --unshallow" : ""));
}

std::string Repository::subject(const CommitId& commit) const {
  const std::string text = git(folder_, {"rev-list", "-1", "--format=%s", commit, "--"});
  const std::size_t end_of_header = text.find('\n');
  return end_of_header == std::string::npos ? "" : text.substr(end_of_header + 1);
}

std::vector<CommitId> Repository::parents(const CommitId& commit) const {
  return ids_in(git(folder_, {"rev-parse", commit + "^@"}));
}

CommitId Repository::merge_base(const CommitId& one, const CommitId& other) const {
  return std::string(trim(try_git(folder_, {"merge-base", one, other}).out));
}

std::vector<CommitId> Repository::between(const std::set<CommitId>& cleared, const CommitId& tip,
                                          bool first_parents) const {
  if (first_parents) return list_commits(folder_, {"--first-parent"}, cleared, tip);
  return list_commits(folder_, {}, cleared, tip);
}

std::vector<CommitId> Repository::boundary(const std::set<CommitId>& cleared, const CommitId& tip,
                                           bool first_parents) const {
  if (first_parents) {
    std::vector<CommitId> first = parents(between(cleared, tip, true).back());
    if (first.size() > 1) first.resize(1);
    return first;
  }
  std::vector<CommitId> outside;
  for (const CommitId& commit : list_commits(folder_, {"--boundary"}, cleared, tip)) {
    if (commit.starts_with('-')) outside.push_back(commit.substr(1));
  }
  return outside;
}

void Repository::check_out(const CommitId& commit, const std::string& folder, bool clean) const {
  if (!std::filesystem::exists(folder + "/.git")) {
    git(folder_, {"worktree", "add", "-q", "--detach", folder, commit});
    return;
  }
  git(folder, {"checkout", "-q", "--force", "--detach", commit, "--"});
  if (clean) git(folder, {"clean", "-q", "-ffdx"});
}

void Repository::remove_worktree(const std::string& folder) const {
  // Without its files, git forgets it whatever state it is in.
  discard_folder(folder);
  try_git(folder_, {"worktree", "remove", "--force", "--force", folder});
}

GitBisection::GitBisection(std::string worktree, const CommitId& good, const CommitId& bad,
                           bool first_parents)
    : worktree_(std::move(worktree)) {
  std::vector<std::string> start{"bisect", "start", "--no-checkout"};
  if (first_parents) start.emplace_back("--first-parent");
  start.insert(start.end(), {bad, good, "--"});
  git(worktree_, start);
}

CommitId GitBisection::proposal() const { return git(worktree_, {"rev-parse", "BISECT_HEAD"}); }

void GitBisection::mark(const CommitId& commit, Mark mark) {
  constexpr std::array kWords{"good", "bad", "skip"};
  constexpr int kOnlySkippedLeft = 2;
  const Finished finished =
      try_git(worktree_, {"bisect", kWords.at(static_cast<std::size_t>(mark)), commit});
  if (finished.ok() || finished.status == kOnlySkippedLeft) return;
  throw Error(fmt::format("git bisect failed at {}: {}", commit, trim(finished.err)));
}

}  // namespace perfrig::harness
