#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "harness/check/perf/runner.h"
#include "harness/cli/commands.h"
#include "harness/cli/guest_options.h"
#include "harness/cli/outputs.h"
#include "harness/results/exit_status.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

struct CheckArguments {
  std::vector<std::string> programs;
  bool self = false;
  bool list = false;
  std::vector<std::string> only;
  std::vector<std::string> on;
  std::optional<std::string> baseline;
  double timeout_seconds = 15;
  GuestChoice guests;
  conformance::CheckRequest request;
  Outputs outputs;
};

int list_perf_checks(const CheckArguments& arguments) {
  Table table{.columns = {{"check"}, {"right answer"}}};
  Table data{.columns = {{"name"}, {"right_answer"}, {"needs"}}};
  for (const auto& check : conformance::select_checks(arguments.only, arguments.self, true)) {
    std::vector<std::string> names(check.needs.size());
    std::ranges::transform(check.needs, names.begin(), &conformance::Need::name);
    const std::string needs = join(names, ", ");
    table.rows.push_back(
        {{check.name}, {fmt::format("{}. Needs: {}.", check.right_answer, needs)}});
    data.rows.push_back({{check.name}, {check.right_answer}, {needs}});
  }
  for (const auto& [format, path] : arguments.outputs.paths) {
    if (path.empty() || (format != "json" && format != "junit")) continue;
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

conformance::CheckRequest check_request(const CheckArguments& arguments) {
  if (arguments.programs.empty() && !arguments.self) {
    throw InputError("name what to check: --perf PATH, or --self for `perfrig stat`");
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
  request.checks = conformance::select_checks(arguments.only, arguments.self, on_guest);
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
                        !arguments.only.empty()};
  }
  return request;
}

int run_check_command(const CheckArguments& arguments) {
  if (arguments.list) return list_perf_checks(arguments);
  std::vector<std::string> inputs = arguments.programs;
  inputs.push_back(arguments.baseline.value_or(""));
  const auto work = [&] { return conformance::run_perf_checks(check_request(arguments)); };
  return run_and_report({.command = "check", .inputs = inputs, .work = work}, arguments.outputs);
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
  command.add_flag("--self", arguments->self, "Check `perfrig stat` instead")->excludes(perf);
  command.add_flag("--list", arguments->list, "Describe the checks, and run none");
  command.add_option("--only", arguments->only, "Run only these checks")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--baseline", arguments->baseline,
                  "An earlier run's --json; the failures that it has too do not give status 1")
      ->type_name("RUN.json");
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
      "  perfrig check --perf /usr/bin/perf --json known.json\n"
      "  perfrig check --perf new/perf --baseline known.json\n"
      "  perfrig check --perf old/perf --perf new/perf --on guest --html upgrade.html");
  command.callback([arguments, &status] { status = run_check_command(*arguments); });
}

}  // namespace perfrig::harness
