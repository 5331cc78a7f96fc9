#include "harness/compare/programs/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/compare/probes/pinning.h"
#include "harness/compare/probes/spinner.h"
#include "harness/compare/programs/sampling.h"
#include "harness/report/text_format.h"
#include "harness/results/steps.h"
#include "harness/statistics/robust.h"
#include "harness/system/process.h"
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

Results describe_command(CommandSide side, const std::string& text, const CommandLine& line) {
  Results results{.versions = {{command_entry(name(side)), text}}};
  if (line.shell_syntax) {
    results.notes = {
        fmt::format("No shell ran the --{} command, so it got its {} as plain "
                    "text; for a shell, write sh -c '...'.",
                    name(side), *line.shell_syntax)};
  }
  return results;
}

// A key for each CPU count and load.
std::vector<Key> command_cases(const CommandComparison& comparison, int available) {
  std::set<int> counts(comparison.cpu_counts.begin(), comparison.cpu_counts.end());
  if (counts.empty()) counts = {available};
  std::vector<Key> cases;
  for (const int count : counts) {
    for (const Load load : comparison.loads) cases.push_back({.cpus = count, .load = load});
  }
  return cases;
}

Results remarks_on_endings(const CommandSamples& samples, const CommandRules& rules) {
  Results results;
  std::vector<std::string> printed;
  std::vector<std::string> unknown;
  for (const auto& [metric, figure] : samples.figures()) {
    printed.push_back(metric.name);
    if (!figure.better) unknown.push_back(metric.name);
  }
  if (!rules.reported && !printed.empty()) {
    results.notes.push_back(fmt::format(
        "The commands print figures of their own ({}), which were not judged: add --reported. A "
        "benchmark that chooses how long it runs takes about as long when it gets slower.",
        listed_briefly(printed)));
  }
  if (rules.reported && !unknown.empty()) {
    results.notes.push_back(fmt::format(
        "Lower was taken to be better for {}; if it is not, give --better PATTERN=higher.",
        listed_briefly(unknown)));
  }
  if (rules.reported && printed.size() > std::max(samples.warm_up.before.figures.size(),
                                                  samples.warm_up.after.figures.size())) {
    results.notes.emplace_back(
        "Each command prints figures that the other does not. They are paired by name, unit and "
        "direction; for hyperfine, name the commands alike with --command-name.");
  }
  const auto differs = [](const auto& pair) { return pair.before.status != pair.after.status; };
  if (const auto pair = std::ranges::find_if(samples.timed, differs); pair != samples.timed.end()) {
    results.notes.push_back(fmt::format(
        "The --before command ended with status {} and --after with {}, so they may not do the "
        "same work.",
        pair->before.status, pair->after.status));
  }
  return results;
}

// Each once, of whichever run. Those that name a line may differ in every run.
Results notes_on_output(const CommandSamples& samples) {
  constexpr std::size_t kMostNotes = 10;
  Results results;
  for (const CommandSide side : {CommandSide::kBefore, CommandSide::kAfter}) {
    std::set<std::string> said;
    const auto add = [&](const TimedRun& run) {
      for (const std::string& note : run.notes) {
        if (said.size() == kMostNotes || !said.insert(note).second) continue;
        results.notes.push_back(fmt::format("In the output of --{}: {}.", name(side), note));
      }
    };
    add(samples.warm_up[side]);
    for (const auto& pair : samples.timed) add(pair[side]);
  }
  return results;
}

bool is_a_gate_on_a_figure(const Verdict& verdict) {
  return verdict.gate && verdict.key.metric.kind == Quantity::kReported;
}

Results command_measurements(const CommandSamples& samples, const CommandRules& rules, Key key) {
  Results results;
  const auto add = [&](const Quantity& metric, const PairedValues& values) {
    key.metric = metric;
    for (const CommandSide side : {CommandSide::kBefore, CommandSide::kAfter}) {
      key.subject = name(side);
      if (!values[side].empty())
        results.measurements.push_back({key, median(values[side]), values[side]});
    }
  };
  add(Quantity::kTime, samples.wall_ns());
  add(Quantity::kCpuTime, samples.cpu_ns());
  add(Quantity::kIpis, samples.ipis());
  add(Quantity::kCrossCalls, samples.cross_calls());
  add(Quantity::kIdleIpis, {samples.idle_ipis, samples.idle_ipis});
  if (samples.uses_perf_events()) {
    add(Quantity::kEventOperations, samples.event_operations());
    add(Quantity::kRemoteOperations, samples.remote_operations());
  }
  if (rules.reported) {
    for (const auto& figure : samples.figures()) add(figure.first, samples.reported(figure.first));
  }
  add(Quantity::kSyscalls, samples.syscalls());
  for (const std::string& name : samples.syscall_names()) {
    add({Quantity::kCall, name}, samples.syscalls(name));
  }
  return results;
}

}  // namespace

Results compare_commands(const CommandComparison& comparison) {
  using std::chrono::milliseconds;
  const CommandLine before = parse_command_line(comparison.commands.before);
  const CommandLine after = parse_command_line(comparison.commands.after);
  Pinning pinning;
  const int available = static_cast<int>(pinning.allowed().size());
  const std::vector<Key> cases = command_cases(comparison, available);

  CommandRules rules = comparison.rules;
  rules.error_rate /= static_cast<double>(cases.size());
  CommandJudge judge(rules);
  const auto budget = std::chrono::ceil<milliseconds>(comparison.budget);
  const milliseconds run_limit = std::max<milliseconds>(budget, std::chrono::seconds(10));
  const auto end = std::chrono::steady_clock::now() + budget;

  std::size_t done = 0;
  Results results = run_in_turn(cases, [&](const Key& key) {
    if (key.cpus > available) {
      throw Unavailable(
          fmt::format("cannot run the commands on {} CPUs: this process may use {}; try --on guest",
                      key.cpus, available));
    }
    const CpuMap cpus = pinning.allowed().lowest(static_cast<std::size_t>(key.cpus));
    pinning.move_to(home_among(cpus, key.load == Load::kBusy));
    const HostLoad load(key.load, cpus);
    const auto runner = host_command_runner(
        {with_cpu_list(before, cpus), with_cpu_list(after, cpus)}, cpus, run_limit,
        {comparison.allowed_statuses, comparison.read_figures, rules.reported});
    // What a case leaves of its share goes to those after it.
    const auto share =
        (end - std::chrono::steady_clock::now()) / static_cast<long>(cases.size() - done);
    const CommandSamples samples = sample_commands(*runner, judge, share, comparison.seed + done++);
    load.require_unbroken();
    Results found = command_measurements(samples, rules, key);
    found += remarks_on_endings(samples, rules);
    if (rules.reported) found += notes_on_output(samples);
    found += command_verdicts(judge.judge_timed(samples), rules, key);
    found += command_verdicts(judge.judge_traced(samples), rules, key);
    if (rules.reported && std::ranges::none_of(found.verdicts, is_a_gate_on_a_figure)) {
      found.unfinished = {{Unfinished::Cause::kUnavailable,
                           "--reported has no figure to judge; --better gives one a direction"}};
    }
    return found;
  });
  results += describe_command(CommandSide::kBefore, comparison.commands.before, before);
  results += describe_command(CommandSide::kAfter, comparison.commands.after, after);
  return results;
}

}  // namespace perfrig::harness
