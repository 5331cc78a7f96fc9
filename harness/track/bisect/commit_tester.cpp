#include "harness/track/bisect/commit_tester.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "harness/results/run_file.h"
#include "harness/results/steps.h"
#include "harness/system/interrupt.h"
#include "harness/system/progress.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr const char* kWorkFolderPrefix = "perfrig-bisect";

// The folders' names go into commands unquoted, at any depth of quoting, and into makefiles.
std::string plain_temporary_folder() {
  std::error_code error;
  const std::string folder =
      std::filesystem::canonical(std::filesystem::temp_directory_path(error), error);
  if (error) return "";
  return shell_words({folder}) == folder ? folder : "/tmp";
}

std::string end_of_output(std::string_view output) {
  constexpr std::size_t kMostShown = 2000;
  output = trim(output);
  return std::string(output.substr(output.size() - std::min(output.size(), kMostShown)));
}

}  // namespace

// The two names are equally long, since a path's length can change a program's speed.
CommitTester::CommitTester(const Repository& repository, BisectJournal& journal, std::string build,
                           std::chrono::milliseconds build_limit)
    : repository_(repository),
      journal_(journal),
      build_(std::move(build)),
      build_limit_(build_limit),
      work_folder_(plain_temporary_folder(), kWorkFolderPrefix),
      this_{work_folder_ / "this"},
      good_{work_folder_ / "good"} {
  // A run that was killed has left its own.
  const std::optional<std::string> last = journal_.exchange_work_folder(work_folder_.path());
  if (last && std::filesystem::path(*last).filename().string().starts_with(kWorkFolderPrefix)) {
    remove_worktrees(*last);
    discard_folder(*last);
  }
}

CommitTester::~CommitTester() {
  const Step remove = [&] {
    remove_worktrees(work_folder_.path());
    return Results();
  };
  // The search has ended, and has met any interrupt that cut it short. While one is noted, git
  // cannot be started.
  if (!ended_by(attempt(remove), Unfinished::Cause::kInterrupted)) return;
  forget_interrupt();
  attempt(remove);
}

void CommitTester::remove_worktrees(const std::string& work_folder) const {
  for (const char* name : {"/this", "/good"}) repository_.remove_worktree(work_folder + name);
}

GateTrial CommitTester::trial(const BisectGate& gate, const CommitId& commit,
                              const CommitId& against, Building building) {
  if (std::optional<GateTrial> known = journal_.replay(commit, against)) return std::move(*known);
  GateTrial trial;
  if (!against.empty()) trial.no_build = prepare(good_, against, building);
  if (trial.no_build.empty()) trial.no_build = prepare(this_, commit, building);
  if (trial.no_build.empty()) {
    show_progress("Testing " + short_id(commit));
    trial.run = run_gate(gate);
  }
  // A child that died of the same signal says nothing about the commit.
  throw_if_interrupted();
  journal_.record(trial);
  return trial;
}

GitBisection CommitTester::start_bisection(const CommitId& good, const CommitId& bad,
                                           bool first_parents) {
  if (!std::filesystem::exists(this_.folder)) repository_.check_out(bad, this_.folder, false);
  return {this_.folder, good, bad, first_parents};
}

std::string CommitTester::prepare(Worktree& tree, const CommitId& commit, Building building) {
  const bool clean = building == Building::kClean || !tree.used || build_.empty();
  if (tree.commit == commit && (tree.clean || !clean)) return "";
  const std::string trouble = build(tree, commit, clean);
  return trouble.empty() || clean ? trouble : build(tree, commit, true);
}

std::string CommitTester::build(Worktree& tree, const CommitId& commit, bool clean) {
  show_progress("Building " + short_id(commit));
  tree = {.folder = tree.folder, .clean = clean, .used = true};
  repository_.check_out(commit, tree.folder, clean);
  if (!build_.empty()) {
    const Finished built = run_command(outside_any_repository(
        {.arguments = {"sh", "-c", "exec 2>&1\n" + with_folders(build_, tree.folder, good_.folder)},
         .directory = tree.folder,
         .limit = build_limit_}));
    if (!built.ok()) {
      return fmt::format("The build of {} {}.\n{}", short_id(commit),
                         built.timed_out ? "outlasted --build-timeout"
                                         : fmt::format("failed with status {}", built.status),
                         end_of_output(built.out + built.err));
    }
  }
  tree.commit = commit;
  return "";
}

Run CommitTester::run_gate(const BisectGate& gate) const {
  const std::string path = work_folder_ / "run.json";
  discard_folder(path);
  std::vector<std::string> arguments =
      (gate.is_check() ? gate.with_default("--keep", work_folder_ / "kept") : gate).words();
  for (std::string& word : arguments) word = with_folders(word, this_.folder, good_.folder);
  arguments.insert(arguments.begin(), own_program());
  arguments.insert(arguments.end(), {"--json", path});
  // All that a gate starts has a limit of its own.
  const Finished finished = run_command(
      outside_any_repository({.arguments = arguments, .limit = std::chrono::hours(48)}));
  if (std::filesystem::exists(path)) {
    Run run = load_run(path);
    for (const Unfinished& part : run.unfinished) {
      if (part.cause == Unfinished::Cause::kInterrupted) throw Interrupted(part.signal);
    }
    return run;
  }
  if (finished.signalled) {
    throw Error(fmt::format("the gate was killed by signal {}", finished.status - 128));
  }
  // Bad input writes no run file.
  constexpr std::string_view kLead = "perfrig: ";
  std::string_view said = finished.err;
  if (said.starts_with(kLead)) said.remove_prefix(kLead.size());
  return {{.unfinished = {{Unfinished::Cause::kBadInput, end_of_output(said)}}}};
}

}  // namespace perfrig::harness
