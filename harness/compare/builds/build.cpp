#include "harness/compare/builds/build.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "harness/compare/programs/command_line.h"
#include "harness/compare/strategies/trial.h"
#include "harness/report/text_format.h"
#include "harness/results/row_index.h"
#include "harness/system/mounts.h"
#include "perfrig/support/error.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Neither a user's settings nor the locale may change what is measured.
Command command_of(const Subject& build) {
  Command command{.arguments = {build.program},
                  .environment = {{"LC_ALL", "C"},
                                  {"PERF_CONFIG", std::nullopt},
                                  {"PERF_CONFIG_NOSYSTEM", "1"},
                                  {"PERF_CONFIG_NOGLOBAL", "1"}},
                  .before_exec = keep_mounts_private};
  for (const std::string& assignment : build.assignments) {
    const std::size_t equals = assignment.find('=');
    command.environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return command;
}

Subject identify_build(const std::string& text) {
  // A path may have spaces in it.
  std::error_code error;
  const CommandLine line = std::filesystem::exists(text, error)
                               ? CommandLine{.words = {text}}
                               : found_in_assigned_path(parse_command_line(text));
  Subject build = perf_subject(line.words.front());
  build.assignments = line.assignments;
  build.options.assign(line.words.begin() + 1, line.words.end());
  if (!build.options.empty() && !build.options.front().starts_with('-')) {
    throw InputError(fmt::format(
        "--perf '{}': '{}' is no option; give the program and options for stat, without 'stat'",
        text, build.options.front()));
  }
  Command ask = command_of(build);
  ask.arguments.emplace_back("version");
  ask.limit = std::chrono::seconds(20);
  read_version(build, run_command(ask).out);
  if (!is_build(build.name)) build.name = "perf " + build.name;
  return build;
}

// Several, since the kernel takes no argument of more than 128 KiB.
std::vector<std::string> event_arguments(const Scenario& scenario) {
  constexpr std::size_t kLongEnough = 32'000;
  std::vector<std::string> arguments;
  int position = 0;
  for (const Event& event : software_events(scenario.events)) {
    const bool leads = position % scenario.group == 0;
    ++position;
    const bool ends = position % scenario.group == 0 || position == scenario.events;
    if (arguments.empty() || (leads && arguments.back().size() > kLongEnough)) {
      arguments.insert(arguments.end(), {"-e", ""});
    } else {
      arguments.back() += ',';
    }
    arguments.back() += (leads && !ends ? "{" : "") + event.name + (ends && !leads ? "}" : "");
  }
  return arguments;
}

std::string what_it_said(const Finished& finished) {
  constexpr std::size_t kMostShown = 400;
  const std::string_view said = trim(finished.err).substr(0, kMostShown);
  return said.empty() ? "" : "\n" + std::string(said);
}

}  // namespace

std::vector<Subject> identify_builds(const std::vector<std::string>& texts) {
  std::vector<Subject> builds;
  std::ranges::transform(texts, std::back_inserter(builds), identify_build);
  name_apart(builds);
  return builds;
}

std::string text_of(const Subject& build) {
  std::string text;
  for (const std::string& assignment : build.assignments) {
    const std::size_t value = assignment.find('=') + 1;
    text += assignment.substr(0, value) + shell_words({assignment.substr(value)}) + " ";
  }
  text += shell_words({build.program});
  return build.options.empty() ? text : text + " " + shell_words(build.options);
}

Command stat_command(const Subject& build, const Scenario& scenario, const CpuMap& cpus) {
  Command command = command_of(build);
  std::vector<std::string>& words = command.arguments;
  words.emplace_back("stat");
  append(words, build.options);
  words.emplace_back("-a");
  if (!cpus.empty()) words.insert(words.end(), {"-C", cpus.to_string()});
  std::ranges::move(event_arguments(scenario), std::back_inserter(words));
  words.insert(words.end(), {"--", find_program("true").value_or("/bin/true")});
  // An emulator on a loaded host is slower than all else.
  constexpr long kCountersASecond = 20;
  command.limit += std::chrono::seconds(long{scenario.cpus} * scenario.events / kCountersASecond);
  return command;
}

void require_counted(const Subject& build, const Scenario& scenario, const Finished& finished) {
  // perf's own, for a command line that it does not take.
  constexpr int kUsageStatus = 129;
  const auto message = [&](const std::string& what) {
    return fmt::format("{} {} ({}){}", build.name, what, label(scenario), what_it_said(finished));
  };
  if (finished.timed_out) throw Error(message("did not end in time"));
  if (finished.signalled) {
    throw Error(message(fmt::format("was killed by signal {}", finished.status - 128)));
  }
  if (finished.status == kUsageStatus) throw InputError(message("refused its command line"));
  if (!finished.ok()) throw Error(message(fmt::format("failed with status {}", finished.status)));
  for (const char* sign : {"<not supported>", "<not counted>"}) {
    if (!contains(finished.out + finished.err, sign)) continue;
    throw Error(message(fmt::format("printed {} for an event", sign)));
  }
}

void require_opened(const Subject& build, const Scenario& scenario, const CostByPhase& costs) {
  const auto require = [&](Phase phase, const char* call, long least, const char* verb) {
    std::uint64_t made = 0;
    if (const auto cost = costs.find(phase); cost != costs.end()) {
      const auto calls = cost->second.calls.find(call);
      if (calls != cost->second.calls.end()) made = calls->second;
    }
    if (std::cmp_greater_equal(made, least)) return;
    throw Error(fmt::format("{} {} {} of the {} counters that it had to ({})", build.name, verb,
                            made, least, label(scenario)));
  };
  require(Phase::kOpen, "perf_event_open", long{scenario.cpus} * scenario.events, "opened");
  // One call may serve a whole group, but never two CPUs.
  require(Phase::kEnable, "ioctl", scenario.cpus, "enabled");
  require(Phase::kRead, "read", scenario.cpus, "read");
}

Scenario smallest_like(Scenario scenario) {
  scenario.cpus = 1;
  scenario.events = std::min(scenario.events, kKindsOfEvent);
  scenario.group = std::min(scenario.group, scenario.events);
  return scenario;
}

}  // namespace perfrig::harness
