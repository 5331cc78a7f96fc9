#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "harness/check/perf/runner.h"
#include "harness/check/perf/user_checks.h"
#include "harness/cli/commands.h"
#include "harness/cli/guest_options.h"
#include "harness/cli/outputs.h"
#include "harness/results/exit_status.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

struct CheckArguments {
  std::vector<std::string> programs;
  std::optional<std::string> before;
  std::optional<std::string> after;
  bool self = false;
  bool list = false;
  bool prepare = false;
  std::vector<std::string> only;
  conformance::Selection selection;
  std::vector<std::string> folders;
  std::optional<std::string> known;
  std::vector<std::string> on;
  std::optional<std::string> baseline;
  double timeout_seconds = 15;
  GuestChoice guests;
  conformance::CheckRequest request;
  Outputs outputs;
};

int list_perf_checks(const CheckArguments& arguments) {
  conformance::Selection selection = arguments.selection;
  selection.scripts = conformance::load_script_checks(arguments.folders).checks;
  Table table{.columns = {{"check"}, {"right answer"}}};
  Table data{.columns = {{"name"}, {"right_answer"}, {"needs"}}};
  for (const auto& check :
       conformance::select_checks(arguments.only, arguments.self, true, selection)) {
    std::vector<std::string> names(check.needs.size());
    std::ranges::transform(check.needs, names.begin(), &conformance::Need::name);
    const std::string needs = join(names, ", ");
    table.rows.push_back(
        {{check.name}, {check.right_answer + (needs.empty() ? "." : ". Needs: " + needs + ".")}});
    data.rows.push_back({{check.name}, {check.right_answer}, {needs}});
  }
  for (const auto& [format, path] : arguments.outputs.paths) {
    if (path.empty() || (format != "json" && format != "junit" && format != "ktap")) continue;
    throw InputError("--list runs nothing, so it has no --" + format + "; use --csv");
  }
  check_outputs(arguments.outputs, {});
  const Document document{.title = "perfrig check",
                          .is_listing = true,
                          .sections = {{"Checks", {table}}},
                          .data = data};
  write_reports(
      nullptr, [&] { return Document(document); }, arguments.outputs);
  return kExitOk;
}

conformance::CheckRequest check_request(const CheckArguments& arguments,
                                        const conformance::PerfChecks& scripts) {
  if (arguments.programs.empty() && !arguments.self && !arguments.before) {
    throw InputError(
        "name what to check: --before PATH --after PATH, --perf PATH, or --self for `perfrig "
        "stat`");
  }
  const bool on_guest = std::ranges::count(arguments.on, "guest") > 0;
  refuse_unused_guest_options(arguments.guests, on_guest);
  if (!arguments.guests.shapes.empty()) {
    throw InputError("--shape: each check chooses its own guest's shape; leave it out");
  }
  conformance::CheckRequest request = arguments.request;
  if (!on_guest && !request.guest_programs.empty()) {
    throw InputError("--guest-program is for guests; add --on guest");
  }
  conformance::Selection selection = arguments.selection;
  selection.scripts = scripts;
  request.further_cases = selection.case_options.count > 0;
  request.some_cases = !selection.case_options.only.empty();
  request.checks = conformance::select_checks(arguments.only, arguments.self, on_guest, selection);
  if (arguments.before) {
    request.subjects = {perf_subject(*arguments.before, "--before"),
                        perf_subject(*arguments.after, "--after")};
    request.first_is_before = true;
  }
  if (arguments.self) request.subjects.push_back(self_subject());
  for (const std::string& path : arguments.programs) {
    request.subjects.push_back(perf_subject(path));
  }
  const bool sane = arguments.timeout_seconds >= 0.1 && arguments.timeout_seconds <= 86400;
  if (!sane) throw InputError("--timeout: give 0.1 to 86400 seconds");
  request.limit = std::chrono::milliseconds(std::llround(arguments.timeout_seconds * 1000));
  if (on_guest) request.guests = arguments.guests;
  if (arguments.baseline) {
    request.baseline = {conformance::load_check_baseline(*arguments.baseline),
                        !arguments.only.empty() || !selection.skip.empty()};
  }
  if (arguments.known) request.known = conformance::load_known_list(*arguments.known);
  return request;
}

int prepare_files(const CheckArguments& arguments) {
  const bool alone = arguments.only.empty() && arguments.programs.empty() && !arguments.self;
  const conformance::CheckRequest request =
      alone ? arguments.request : check_request(arguments, {});
  if (request.checks.size() > 1) throw InputError("--prepare: name one check with --only");
  conformance::prepare_reproducer(request);
  return kExitOk;
}

int run_check_command(const CheckArguments& arguments) {
  if (arguments.list) return list_perf_checks(arguments);
  if (arguments.prepare) return prepare_files(arguments);
  std::vector<std::string> inputs = arguments.programs;
  for (const auto* path :
       {&arguments.before, &arguments.after, &arguments.baseline, &arguments.known}) {
    inputs.push_back(path->value_or(""));
  }
  Outputs outputs = arguments.outputs;
  outputs.others["write-known"] = arguments.request.new_known_path;
  const auto work = [&] {
    const conformance::ScriptChecks scripts = conformance::load_script_checks(arguments.folders);
    Results results = conformance::run_perf_checks(check_request(arguments, scripts.checks));
    results += {.notes = scripts.notes};
    return results;
  };
  return run_and_report({.command = "check", .inputs = inputs, .work = work}, outputs);
}

}  // namespace

void add_check_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<CheckArguments>();
  CLI::App& command = *app.add_subcommand("check", "Check that a perf binary gives right answers");
  CLI::Option* perf =
      command
          .add_option("--perf", arguments->programs,
                      "A perf binary or a wrapper script; give the old and then the new to compare")
          ->type_name("PATH")
          ->allow_extra_args(false);
  CLI::Option* self =
      command.add_flag("--self", arguments->self, "Check `perfrig stat` instead")->excludes(perf);
  CLI::Option* before =
      command.add_option("--before", arguments->before, "The perf without a patch")
          ->type_name("PATH")
          ->excludes(perf, self);
  before->needs(command
                    .add_option("--after", arguments->after,
                                "The perf with it; only what it does worse gives status 1")
                    ->type_name("PATH")
                    ->needs(before));
  command.add_flag("--list", arguments->list, "Describe the checks, and run none");
  command.add_option("--only", arguments->only, "Run only these checks; * and ? are wildcards")
      ->type_name("GLOBS")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--skip", arguments->selection.skip, "Leave out these checks")
      ->type_name("GLOBS")
      ->delimiter(',')
      ->allow_extra_args(false);
  generated::CaseOptions& case_options = arguments->selection.case_options;
  CLI::Option* generate =
      command.add_option("--generate", case_options.count, "Run this many generated cases more")
          ->check(CLI::Range(std::size_t{0}, generated::CaseOptions::kMost).description(""))
          ->type_name("N");
  command.add_option("--seed", case_options.seed, "Which ones (default: 1)")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N")
      ->needs(generate);
  command.add_option("--cases", case_options.only, "Run only the generated cases of these numbers")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--checks", arguments->folders, "Also run each executable NAME.sh there")
      ->type_name("FOLDER")
      ->allow_extra_args(false);
  command
      .add_option("--baseline", arguments->baseline,
                  "An earlier run's --json; the symptoms that it has too do not give status 1")
      ->type_name("RUN.json")
      ->excludes(before);
  command
      .add_option("--known", arguments->known,
                  "A list of failures that do not give status 1; `upstream` is perfrig's own")
      ->type_name("FILE");
  command
      .add_option("--write-known", arguments->request.new_known_path,
                  "Write that list with this run's failures, keeping the reasons of --known")
      ->type_name("PATH")
      ->excludes("--cases");
  command.add_flag("--prepare", arguments->prepare,
                   "For reproducers: write the workload here, and the files that --only makes up");
  arguments->request.jobs = std::clamp<std::size_t>(allowed_cpus().size(), 2, 4);
  command
      .add_option("--jobs", arguments->request.jobs,
                  "How many checks run at once (default: one a CPU, from 2 to 4)")
      ->type_name("N")
      ->check(CLI::Range(1, 64).description(""));
  command
      .add_option("--on", arguments->on, "guest adds the checks of dies, hotplug and wide masks")
      ->transform(CLI::IsMember({"host", "guest"}, CLI::ignore_case))
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--timeout", arguments->timeout_seconds,
                  "When one command counts as hung (default: 15; eight times that in a guest)")
      ->type_name("SECONDS");
  command
      .add_option("--keep", arguments->request.folder,
                  "Where the failed checks' files are kept (default: TMPDIR)")
      ->type_name("FOLDER");
  add_guest_options(command, arguments->guests);
  command.get_option("--shape")->group("");
  command
      .add_option("--guest-program", arguments->request.guest_programs,
                  "A program that the wrapper script runs, to take into the guest")
      ->type_name("PATH")
      ->allow_extra_args(false)
      ->group("Guests");
  add_output_options(command, arguments->outputs);
  command.footer(
      "Examples:\n"
      "  perfrig check --before old/perf --after new/perf\n"
      "  perfrig check --perf /usr/bin/perf --known upstream --skip 'json-*'\n"
      "  perfrig check --perf old/perf --perf new/perf --on guest --html upgrade.html");
  command.callback([arguments, &status] { status = run_check_command(*arguments); });
}

}  // namespace perfrig::harness
