#include "harness/guest/guest_compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "harness/guest/guest_run.h"
#include "harness/measure/commands/command_line.h"
#include "harness/system/process.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::vector<int> distinct_counts(const std::vector<int>& counts) {
  const std::set<int> distinct(counts.begin(), counts.end());
  return {distinct.begin(), distinct.end()};
}

// The counts to measure in one guest. A plain guest exists for its own count only.
std::vector<int> counts_in(const Guest& guest, const GuestChoice& choice,
                           const std::vector<int>& asked) {
  return choice.shapes.empty() || asked.empty() ? std::vector{guest.shape.online_cpus()} : asked;
}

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
      if (word.starts_with('-') || word.find('=') == std::string_view::npos) {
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
  const std::vector<int> asked = distinct_counts(sweep.cpus);
  std::vector<GuestSweep> planned;
  for (const TaggedGuest& guest : chosen_guests(choice, asked)) {
    sweep.cpus = counts_in(guest.guest, choice, asked);
    std::vector<SweepCell> cells = host_cells(sweep, guest.guest.shape.online_cpus(), false);
    for (SweepCell& cell : cells) cell.on = Source::kGuest;
    planned.push_back({guest, std::move(cells)});
  }
  return planned;
}

GuestJob sweep_job(const GuestSweep& planned, const Sweep& sweep, HostRounds rounds, bool strace,
                   std::uint64_t seed) {
  if (planned.guest.guest.accelerator == Accelerator::kEmulation) {
    rounds = {.pairs = rounds.pairs.value_or(1), .warm_up = false};
  }
  GuestJob job;
  if (strace) job.programs = {"strace"};
  for (const SweepCell& cell : planned.cells) {
    // An emulator on a loaded host is this much slower than the estimate, at the very worst.
    constexpr double kSlowdown = 200;
    const double trials = static_cast<double>(cell.contenders.size()) * rounds.pairs.value_or(1);
    GuestStep step{
        .title = fmt::format("{} events in groups of {}, {}", cell.events, cell.group, cell.load),
        .arguments = {"compare", "--on", "host"},
        .limit =
            beyond_usual_limit(kSlowdown * trials * estimated_seconds(cell.cpus, cell.events))};
    add_argument(step, "--cpus", std::to_string(cell.cpus));
    add_argument(step, "--events", std::to_string(cell.events));
    add_argument(step, "--group", std::to_string(cell.group));
    add_argument(step, "--load", cell.load);
    add_argument(step, "--strategies", join(sweep.strategies, ","));
    add_argument(step, "--seed", std::to_string(seed));
    if (rounds.pairs) add_argument(step, "--pairs", std::to_string(*rounds.pairs));
    if (!rounds.warm_up) step.arguments.emplace_back("--no-warm-up");
    if (sweep.open_enabled) step.arguments.emplace_back("--open-enabled");
    if (!sweep.merge_groups) step.arguments.emplace_back("--no-merge-groups");
    if (strace) step.arguments.emplace_back("--strace");
    job.steps.push_back(std::move(step));
  }
  return job;
}

GuestJob command_job(const Guest& guest, CommandComparison comparison, GuestJob job) {
  CommandRules& rules = comparison.rules;
  if (guest.accelerator == Accelerator::kEmulation) {
    rules.gates.erase(CommandGate::kTime);
    rules.gates.erase(CommandGate::kCpu);
    if (rules.gates.empty()) {
      throw Unavailable(
          "an emulated guest's times are never judged; add --accel kvm, or gate on syscalls, ipis "
          "or away");
    }
  }
  if (find_program("strace")) job.programs.emplace_back("strace");
  bring_command(job, comparison.commands.before);
  bring_command(job, comparison.commands.after);

  // Each run may take the whole budget, and fixed pairs are all run whatever it is.
  const double runs = 5 + 2 * static_cast<double>(rules.pairs.value_or(0));
  GuestStep step{.title = "the two commands",
                 .arguments = {"compare", "--on", "host"},
                 .limit = beyond_usual_limit(runs * comparison.budget.count())};
  std::vector<std::string> counts;
  counts.reserve(comparison.cpu_counts.size());
  for (const int count : comparison.cpu_counts) counts.push_back(std::to_string(count));
  std::vector<std::string> gates;
  for (const auto& [name, gate] : command_gate_names()) {
    if (rules.gates.contains(gate)) gates.push_back(name);
  }
  add_argument(step, "--before", comparison.commands.before);
  add_argument(step, "--after", comparison.commands.after);
  add_argument(step, "--cpus", join(counts, ","));
  add_argument(step, "--load", join(comparison.loads, ","));
  add_argument(step, "--gate", join(gates, ","));
  add_argument(step, "--budget", fmt::format("{}", comparison.budget.count()));
  add_argument(step, "--threshold", fmt::format("{:g}", rules.thresholds.change * 100));
  add_argument(step, "--seed", std::to_string(comparison.seed));
  if (rules.pairs) add_argument(step, "--pairs", std::to_string(*rules.pairs));
  job.steps = {std::move(step)};
  return job;
}

void compare_commands_in_guests(const GuestChoice& choice, const CommandComparison& comparison,
                                const GuestJob& extras, Run& run) {
  const std::vector<int> asked = distinct_counts(comparison.cpu_counts);
  run.context.seed = comparison.seed;
  for (const TaggedGuest& guest : chosen_guests(choice, asked)) {
    CommandComparison inside = comparison;
    inside.cpu_counts = counts_in(guest.guest, choice, asked);
    add_guest_runs(run, guest, command_job(guest.guest, std::move(inside), extras));
  }
}

}  // namespace perfrig::harness
