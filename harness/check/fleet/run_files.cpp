#include "harness/check/fleet/run_files.h"

#include <algorithm>

#include "harness/check/fleet/gatherer.h"
#include "harness/check/fleet/roster.h"
#include "harness/results/context.h"
#include "harness/results/run_file.h"
#include "harness/results/steps.h"
#include "harness/system/interrupt.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// The first release did not always record the command.
bool is_of_one_verified_machine(const Run& run) {
  const std::string& command = run.context.command;
  return !run.fleet && run.measurements.empty() && run.verdicts.empty() && run.changes.empty() &&
         (command == "machine verify" || (command.empty() && run.machine && !run.checks.empty()));
}

// The latest date, and what else all the runs agree on.
void narrow_context(std::optional<Context>& all, const Context& one) {
  if (!all) all = one;
  all->date = std::max(all->date, one.date);
  for (const auto field : {&Context::commit, &Context::kernel, &Context::machine_key}) {
    if ((*all).*field != one.*field) ((*all).*field).clear();
  }
}

}  // namespace

Run load_run_or_why_not(const std::string& file) {
  const EndAtInterrupt reading;
  try {
    return load_run(file == "-" ? "/dev/stdin" : file);
  } catch (const InputError& error) {
    return {{.unfinished = {unfinished_by(error)}}};
  }
}

bool is_unread(const Run& run) { return run.context.date.empty() && !run.unfinished.empty(); }

std::optional<Run> join_machine_runs(
    const std::vector<std::string>& files, const std::vector<std::string>& expected,
    const std::function<void(const std::string& file, Run run)>& other) {
  const Roster roster = roster_of_run_files(files, expected);
  FleetGatherer gatherer;
  std::optional<Context> context;
  std::vector<std::pair<FleetMember, Unfinished>> unread;
  std::vector<std::string> answers;
  for (const FleetMember& member : roster.given) {
    Run run = load_run_or_why_not(member.file);
    if (is_unread(run) || is_of_one_verified_machine(run)) answers.push_back(member.file);
    if (is_unread(run)) {
      unread.emplace_back(member, run.unfinished.front());
    } else if (is_of_one_verified_machine(run)) {
      narrow_context(context, run.context);
      if (run.checks.empty() && run.unfinished.empty()) {
        run.unfinished = {{Unfinished::Cause::kUnavailable, "its run file has no checks"}};
      }
      gatherer.add(member, std::move(run));
    } else {
      other(member.file, std::move(run));
    }
  }
  if (!context && roster.missing.empty() && (expected.empty() || unread.empty())) {
    for (const auto& [member, why] : unread) other(member.file, {{.unfinished = {why}}});
    return std::nullopt;
  }
  for (const auto& [member, why] : unread) gatherer.add_unreadable(member, why);
  // Among verified machines, the run file of another command is no answer.
  const std::vector<FleetMember> missing =
      context ? roster_of_run_files(answers, expected).missing : roster.missing;
  for (const FleetMember& member : missing) gatherer.add_missing(member);
  Run run{std::move(gatherer).finish(), context.value_or(Context{.date = current_context().date})};
  run.context.command = kJoiningCommand;
  run.versions["perfrig"] = PERFRIG_VERSION;
  return run;
}

}  // namespace perfrig::harness
