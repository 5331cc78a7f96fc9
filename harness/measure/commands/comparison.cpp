#include "harness/measure/commands/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/measure/commands/sampling.h"
#include "harness/measure/pinning.h"
#include "harness/measure/spinner.h"
#include "harness/stats/robust.h"
#include "harness/system/process.h"
#include "harness/system/progress.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// A measurer that roams makes the two runs of a pair land on different CPUs, whose speeds may
// differ. It stays where the scheduler found room for it, unless a spinner is to run there.
CpuMap home_among(const CpuMap& cpus, bool busy) {
  const Cpu here = linux_kernel().current_cpu();
  return CpuMap({!busy && cpus.contains(here) ? here : cpus.front()});
}

CommandLine read_command(const std::string& text, CommandSide side, Run& run) {
  CommandLine line = parse_command_line(text);
  if (line.shell_syntax) {
    add_note_once(run, fmt::format("No shell ran the --{} command, so it got its {} as plain "
                                   "text; for a shell, write sh -c '...'.",
                                   name(side), *line.shell_syntax));
  }
  return line;
}

// A key for each CPU count and load.
std::vector<Key> command_cases(const CommandComparison& comparison, const CpuMap& allowed) {
  const int available = static_cast<int>(allowed.size());
  std::set<int> counts(comparison.cpu_counts.begin(), comparison.cpu_counts.end());
  if (counts.empty()) counts = {available};
  if (*counts.rbegin() > available) {
    throw Unavailable(
        fmt::format("cannot run the commands on {} CPUs: this process may use {}; try --on guest",
                    *counts.rbegin(), available));
  }
  const std::set<std::string, std::greater<>> loads(comparison.loads.begin(),
                                                    comparison.loads.end());
  std::vector<Key> cases;
  for (const int count : counts) {
    for (const std::string& load : loads) cases.push_back({.cpus = count, .load = load});
  }
  return cases;
}

void add_command_measurements(const CommandSamples& samples, Key key, Run& run) {
  const auto add = [&](const std::string& metric, const PairedValues& values) {
    key.metric = metric;
    for (const CommandSide side : {CommandSide::kBefore, CommandSide::kAfter}) {
      key.subject = name(side);
      if (!values[side].empty())
        run.measurements.push_back({key, median(values[side]), values[side]});
    }
  };
  add("time_ns", samples.wall_ns());
  add("cpu_time_ns", samples.cpu_ns());
  add("ipis", samples.ipis());
  add("idle_ipis", {samples.idle_ipis, samples.idle_ipis});
  if (samples.uses_perf_events()) {
    add("event_operations", samples.event_operations());
    add("away_operations", samples.away_operations());
  }
  add("syscalls", samples.syscalls());
  for (const std::string& name : samples.syscall_names()) {
    add("syscalls:" + name, samples.syscalls(name));
  }
}

void add_command_findings(CommandFindings findings, Key key, Run& run) {
  key.subject = name(CommandSide::kAfter);
  for (Verdict& verdict : findings.verdicts) {
    key.metric = verdict.key.metric;
    verdict.key = key;
    verdict.against = name(CommandSide::kBefore);
    run.verdicts.push_back(std::move(verdict));
  }
  for (const std::string& note : findings.notes) add_note_once(run, note);
}

// Operations away have no verdict without perf events, and a run that judged nothing has not
// passed.
void require_a_gated_metric(const CommandRules& rules, const CommandSamples& samples) {
  if (rules.gates != std::set{CommandGate::kAway} || samples.traced.empty() ||
      samples.uses_perf_events()) {
    return;
  }
  throw Unavailable(
      "neither command opened a perf event, so --gate away has nothing to judge; name another "
      "gate");
}

}  // namespace

void compare_commands(const CommandComparison& comparison, Run& run) {
  using std::chrono::milliseconds;
  const auto& [before_text, after_text] = comparison.commands;
  const CommandLine before = read_command(before_text, CommandSide::kBefore, run);
  const CommandLine after = read_command(after_text, CommandSide::kAfter, run);
  Pinning pinning;
  const std::vector<Key> cases = command_cases(comparison, pinning.allowed());
  run.context.seed = comparison.seed;
  run.context.versions["command before"] = before_text;
  run.context.versions["command after"] = after_text;

  CommandRules rules = comparison.rules;
  rules.error_rate /= static_cast<double>(cases.size());
  CommandJudge judge(rules);
  const auto budget = std::chrono::ceil<milliseconds>(comparison.budget);
  const milliseconds run_limit = std::max<milliseconds>(budget, std::chrono::seconds(10));
  const auto end = std::chrono::steady_clock::now() + budget;

  for (std::size_t done = 0; done < cases.size(); ++done) {
    const Key& key = cases[done];
    const CpuMap cpus = pinning.allowed().lowest(static_cast<std::size_t>(key.cpus));
    pinning.move_to(home_among(cpus, key.load == "busy"));
    const HostLoad load(key.load, cpus);
    const auto runner = host_command_runner(
        {with_cpu_list(before, cpus), with_cpu_list(after, cpus)}, cpus, run_limit);
    // What a case leaves of its share goes to those after it.
    const auto share =
        (end - std::chrono::steady_clock::now()) / static_cast<long>(cases.size() - done);
    const CommandSamples samples = sample_commands(*runner, judge, share, comparison.seed + done);
    load.require_unbroken();
    require_a_gated_metric(rules, samples);
    add_command_measurements(samples, key, run);
    add_command_findings(judge.judge_timed(samples), key, run);
    add_command_findings(judge.judge_traced(samples), key, run);
  }
  show_progress("");
}

}  // namespace perfrig::harness
