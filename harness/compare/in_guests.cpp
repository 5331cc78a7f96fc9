#include "harness/compare/in_guests.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "harness/compare/builds/build.h"
#include "harness/compare/gates.h"
#include "harness/compare/programs/command_line.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"
#include "harness/system/process.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

void add_argument(GuestStep& step, const char* option, const std::string& value) {
  if (!value.empty()) step.arguments.insert(step.arguments.end(), {option, value});
}

std::chrono::seconds beyond_usual_limit(double seconds) {
  constexpr double kLongest = 30 * 86'400;
  return GuestStep{}.limit + std::chrono::seconds(static_cast<long>(std::min(seconds, kLongest)));
}

// Takes along whatever `word` could name. The guest has pseudo file systems of its own.
void bring_if_present(GuestJob& job, const std::string& word) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(word, error);
  if (real.starts_with("/proc/") || real.starts_with("/sys/") || real.starts_with("/dev/")) return;
  if (find_program(word) && std::ranges::count(job.programs, word) == 0)
    job.programs.push_back(word);
  if (std::filesystem::is_regular_file(real, error)) job.files.push_back(word);
}

// Without its folder, a variable such as LD_LIBRARY_PATH would be ignored in silence. Any
// of the command's `names` may be what it looks up in PATH.
void bring_assigned(GuestJob& job, std::string_view assignment,
                    const std::vector<std::string>& names) {
  const std::string_view name = split(assignment, '=').front();
  for (const std::string_view value : split(assignment.substr(name.size() + 1), ':')) {
    const std::filesystem::path path(value);
    std::error_code error;
    if (name == "PATH") {
      for (const std::string& program : names) bring_if_present(job, path / program);
    } else if (name.ends_with("PATH") && std::filesystem::is_directory(path, error)) {
      job.files.push_back(path);
    } else {
      bring_if_present(job, path);
    }
  }
}

void bring_command(GuestJob& job, const std::string& text) {
  const CommandLine line = parse_command_line(text);
  // This one must exist.
  job.programs.push_back(found_in_assigned_path(line).words.front());
  std::vector<std::string> assignments = line.assignments;
  std::vector<std::string> names;
  for (std::string argument : line.words) {
    names.push_back(argument);
    // It may be a script for `sh -c`, or --option=FILE.
    std::erase_if(argument, [](char c) { return c == '"' || c == '\''; });
    std::ranges::replace(argument, ';', ' ');
    for (const std::string_view word : words(argument)) {
      if (word.starts_with('-') || !contains(word, '=')) {
        names.emplace_back(split(word, '=').back());
      } else {
        assignments.emplace_back(word);
      }
    }
  }
  for (const std::string& name : names) bring_if_present(job, name);
  for (const std::string& assignment : assignments) bring_assigned(job, assignment, names);
}

}  // namespace

std::vector<GuestSweep> plan_guest_sweeps(const GuestChoice& choice, Sweep sweep) {
  if (sweep.events.empty()) sweep.events = {64};
  if (sweep.cpus.empty() && choice.shapes.empty()) sweep.cpus = {2, 8};
  const std::vector<int> asked = sweep.cpus;
  std::vector<GuestSweep> planned;
  for (const TaggedGuest& guest : chosen_guests(choice, asked)) {
    sweep.cpus = counts_in(guest.guest, choice, asked);
    std::vector<Scenario> scenarios = host_scenarios(sweep, guest.guest.shape.online_cpus(), false);
    for (Scenario& scenario : scenarios) scenario.on = Place::kGuest;
    planned.push_back({guest, std::move(scenarios)});
  }
  return planned;
}

GuestJob sweep_job(const GuestSweep& planned, const CompareRequest& request, HostRounds rounds) {
  const Sweep& sweep = request.sweep;
  if (planned.guest.guest.accelerator == Accelerator::kEmulation) {
    // A thread that the scheduler moves in the middle of a pass changes one round's IPIs.
    rounds.pairs =
        rounds.pairs.value_or(parse_gates(request.gates).contains(Quantity::kIpis) ? 3 : 1);
    rounds.warm_up = false;
  }
  GuestJob job = request.guest_extras;
  if (request.strace || (!sweep.builds.empty() && find_program("strace"))) {
    job.programs.emplace_back("strace");
  }
  for (const Subject& build : sweep.builds) bring_command(job, text_of(build));
  for (const Scenario& scenario : planned.scenarios) {
    // An emulator on a loaded host is this much slower than the estimate, at the very worst.
    constexpr double kSlowdown = 200;
    const double trials = static_cast<double>(scenario.sides.size()) * rounds.pairs.value_or(1);
    GuestStep step{.title = workload(scenario),
                   .arguments = {"compare", "--on", "host"},
                   .limit = beyond_usual_limit(kSlowdown * trials *
                                               estimated_seconds(scenario.cpus, scenario.events))};
    add_argument(step, "--cpus", std::to_string(scenario.cpus));
    add_argument(step, "--events", std::to_string(scenario.events));
    add_argument(step, "--group", std::to_string(scenario.group));
    add_argument(step, "--load", name(scenario.load));
    add_argument(step, "--strategies",
                 sweep.all_strategies ? kAllStrategies : join(sweep.strategies, ","));
    for (const Subject& build : sweep.builds) add_argument(step, "--perf", text_of(build));
    add_argument(step, "--seed", std::to_string(rounds.seed));
    add_argument(step, "--error-rate", fmt::format("{}", rounds.error_rate));
    if (rounds.pairs) add_argument(step, "--pairs", std::to_string(*rounds.pairs));
    if (!rounds.warm_up) step.arguments.emplace_back("--no-warm-up");
    if (sweep.open_enabled) step.arguments.emplace_back("--open-enabled");
    if (!sweep.merge_groups) step.arguments.emplace_back("--no-merge-groups");
    if (request.strace) step.arguments.emplace_back("--strace");
    job.steps.push_back(std::move(step));
  }
  return job;
}

GuestJob command_job(const CommandComparison& comparison, GuestJob job) {
  const CommandRules& rules = comparison.rules;
  if (find_program("strace")) job.programs.emplace_back("strace");
  bring_command(job, comparison.commands.before);
  bring_command(job, comparison.commands.after);

  // Each run may take the whole budget, and fixed pairs are all run whatever it is.
  const double runs = 5 + 2 * static_cast<double>(rules.pairs.value_or(0));
  GuestStep step{.title = "the two commands",
                 .arguments = {"compare", "--on", "host"},
                 .limit = beyond_usual_limit(runs * comparison.budget.count())};
  std::vector<std::string> gates;
  std::ranges::transform(rules.gates, std::back_inserter(gates), gate_word);
  add_argument(step, "--before", comparison.commands.before);
  add_argument(step, "--after", comparison.commands.after);
  add_argument(step, "--cpus", fmt::format("{}", fmt::join(comparison.cpu_counts, ",")));
  for (const Load load : comparison.loads) add_argument(step, "--load", name(load));
  if (!gates.empty()) add_argument(step, "--gate", join(gates, ","));
  if (rules.reported) step.arguments.emplace_back("--reported");
  for (const std::string& rule : comparison.better) add_argument(step, "--better", rule);
  for (const int status : comparison.allowed_statuses) {
    add_argument(step, "--allow-status", std::to_string(status));
  }
  if (!rules.named) step.arguments.emplace_back("--default-gates");
  add_argument(step, "--error-rate", fmt::format("{}", rules.error_rate));
  add_argument(step, "--budget", fmt::format("{}", comparison.budget.count()));
  add_argument(step, "--threshold", fmt::format("{:g}", rules.thresholds.change * 100));
  add_argument(step, "--seed", std::to_string(comparison.seed));
  if (rules.pairs) add_argument(step, "--pairs", std::to_string(*rules.pairs));
  job.steps = {std::move(step)};
  return job;
}

std::vector<int> counts_in(const Guest& guest, const GuestChoice& choice,
                           const std::vector<int>& asked) {
  if (choice.shapes.empty() || asked.empty()) return {guest.shape.online_cpus()};
  std::vector<int> counts = asked;
  std::erase_if(counts, [&](int count) { return count > guest.shape.online_cpus(); });
  return counts;
}

}  // namespace perfrig::harness
