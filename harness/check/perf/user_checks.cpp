#include "harness/check/perf/user_checks.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <set>

#include "harness/check/perf/script_header.h"
#include "harness/results/exit_status.h"
#include "harness/snapshots/snapshot.h"
#include "harness/system/unicode.h"
#include "perfrig/support/file.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

struct Script {
  // Absolute.
  std::filesystem::path path;
  ScriptHeader header;
  std::vector<Need> needs;
  // Needs that are not perfrig's are programs.
  Words programs;
  // For `perfrig simulate`; empty on the host.
  Words simulation;
};

// "Two CPUs" and "two-cpus" are one name.
std::string need_key(std::string_view name) {
  std::string key = to_lower(name);
  std::erase_if(key, [](char letter) { return contains(" -_,", {&letter, 1}); });
  return key;
}

// Every need that a check of perfrig's has on the host, under the name that --list shows.
std::optional<Need> need_named(std::string_view name) {
  static constexpr Need kRoot{"root", [](Lab&) { skip_unless(::geteuid() == 0, "run as root"); }};
  std::vector<Need> needs{kRoot, kAlone, {"cpu-wide", kCpuWide.require}};
  for (const PerfCheck& check : select_checks({}, false, false)) {
    append(needs, check.needs);
  }
  const auto found =
      std::ranges::find(needs, need_key(name), [](auto& need) { return need_key(need.name); });
  return found == needs.end() ? std::nullopt : std::optional(*found);
}

// Several may also stand between spaces.
void add_need(Script& script, std::string_view item) {
  for (const std::string_view name : need_named(item) ? std::vector{item} : words(item)) {
    if (const std::optional<Need> need = need_named(name)) {
      script.needs.push_back(*need);
    } else {
      script.programs.emplace_back(name);
    }
  }
}

// A machine's name, a snapshot beside the script, or a number of CPUs; then more options.
Words simulation_of(const Script& script, std::string_view text) {
  const std::size_t options = std::min(text.find(" --"), text.size());
  std::string machine(trim(text.substr(0, options)));
  const std::vector<std::string_view> more = words(text.substr(options));
  if (parse_number<int>(machine)) return Words{"--cpus", machine} + Words(more.begin(), more.end());
  const std::filesystem::path beside = script.path.parent_path() / machine;
  if (!machine.empty() && exists(beside)) machine = beside;
  try {
    open_snapshot(machine);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: machine: {}", script.path.string(), error.what()));
  }
  return Words{"--machine", machine} + Words(more.begin(), more.end());
}

Script read_script(const std::filesystem::path& path) {
  Script script{std::filesystem::absolute(path).lexically_normal(),
                parse_script_header(read_file(path, kMebibyte), path)};
  for (const std::string& need : script.header.needs) add_need(script, need);
  if (script.header.machine) script.simulation = simulation_of(script, *script.header.machine);
  return script;
}

void put_perf_on_machine(Lab& lab, const Script& script) {
  const Finished tried =
      run_command({.arguments = Words{own_program(), "simulate"} + script.simulation +
                                Words{"--", "/bin/sh", "-c", ":"}});
  const std::string cause(trim(tried.err));
  if (tried.status == kExitBadInput) throw InputError(script.path.string() + ": machine: " + cause);
  skip_unless(tried.ok(), "cannot simulate a machine: " + cause);
  lab.write("perf",
            fmt::format("#!/bin/sh\nexec \"$PERFRIG\" simulate {} -- \"$ACTUAL_PERF\" \"$@\"\n",
                        shell_words(script.simulation)));
  // A reproducer assigns these in the order of their names, so this one comes before PERF.
  lab.set_variable("ACTUAL_PERF", lab.subject().program);
  lab.set_variable("PERF", lab.folder() + "/perf");
}

// They differ between two builds that do the same.
std::string without_paths(const Lab& lab, std::string_view line) {
  std::string text(line);
  boost::replace_all(text, lab.subject().program, "$PERF");
  boost::replace_all(text, lab.folder(), ".");
  return text;
}

Judgement run_script(Lab& lab, const Script& script) {
  for (const std::string& program : script.programs) {
    skip_unless(find_program(program).has_value(), program + " is not installed");
  }
  lab.set_variable("PERF", lab.subject().program);
  lab.set_variable("PERFRIG", own_program());
  lab.set_variable("WORKLOAD", lab.folder() + "/workload");
  if (!script.simulation.empty()) put_perf_on_machine(lab, script);
  const Finished finished = lab.run({script.path});

  constexpr std::size_t kLongestLine = 400;
  constexpr std::string_view kSymptomMark = "symptom:";
  Judgement failure(Result::kFail);
  std::string said;
  for (const std::string* stream : {&finished.err, &finished.out}) {
    for (const std::string_view line : split(*stream, '\n')) {
      if (trim(line).empty()) continue;
      said = printable_line(without_paths(lab, trim(line)).substr(0, kLongestLine));
      if (!to_lower(said).starts_with(kSymptomMark)) continue;
      said = trim(said.substr(kSymptomMark.size()));
      failure.symptoms.push_back({.name = said, .detail = said});
    }
  }
  if (finished.status == kExitOk) return {Result::kPass, said};
  skip_unless(finished.status != kExitSkipped, said.empty() ? "the script gave no reason" : said);
  require_control(finished.status == kExitFailed,
                  fmt::format("the script exited with {}, not 0, 1 or 77: {}", finished.status,
                              excerpt(finished.err)));
  failure.detail = said.empty() ? "the script exited with 1" : said;
  return failure;
}

}  // namespace

ScriptChecks load_script_checks(const Words& folders) {
  namespace fs = std::filesystem;
  ScriptChecks found;
  for (const std::string& folder : folders) {
    std::error_code error;
    const std::set<fs::path> files(fs::directory_iterator(folder, error), {});
    if (error) throw InputError(with_errno("--checks " + folder, error.value()));
    const std::size_t before = found.checks.size();
    for (const fs::path& file : files) {
      const std::string name = file.stem();
      if (to_lower(file.extension().string()) != ".sh" || name.starts_with('.') ||
          is_directory(file)) {
        continue;
      }
      if (!find_program(file)) {
        found.notes.push_back(file.string() + " is not executable, so it is no check.");
        continue;
      }
      const Script script = read_script(file);
      found.notes.insert(found.notes.end(), script.header.notes.begin(), script.header.notes.end());
      found.checks.push_back({[script](Lab& lab) { return run_script(lab, script); }, name,
                              script.needs, script.header.answer,
                              script.simulation.empty() ? Place::kHost : Place::kSim});
    }
    if (found.checks.size() == before) {
      throw InputError("--checks " + folder + ": it has no executable NAME.sh; see chmod +x");
    }
  }
  return found;
}

}  // namespace perfrig::harness::conformance
