// Parses the command line, and runs the command.
#include <fmt/format.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <sstream>

#include "harness/cli/commands.h"
#include "harness/cli/manual.h"
#include "harness/cli/values.h"
#include "harness/results/exit_status.h"
#include "harness/results/steps.h"
#include "harness/system/files.h"
#include "harness/system/interrupt.h"
#include "harness/system/memory.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr const char* kProgramFooter = R"(Examples:
  perfrig compare --html report.html
  perfrig check --perf /usr/bin/perf
  perfrig COMMAND --help

Exit status:
  0   nothing regressed or failed
  1   a regression or a failed check
  2   bad usage or input
  3   the run itself broke
  77  something could not be measured or decided)";

// A write to a closed pipe, or past the limit of file size, then fails as any other does, and
// temporary files are removed. Unlike SIG_IGN, a handler is not passed on to other programs.
void survive_failed_writes() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGPIPE, SIGXFSZ}) ::sigaction(signal, &action, nullptr);
}

void add_printing_flag(CLI::App& app, const char* name, const char* help,
                       std::string (*print)(const CLI::App&)) {
  app.add_flag_callback(
      name, [&app, print] { throw CLI::CallForVersion(std::string(trim(print(app))), 0); }, help);
}

// CLI11 says only that a subcommand is required, even of one that is misspelt.
std::string usage_failure(const CLI::App* app, const CLI::Error& error) {
  std::string path = app->get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    path += " " + app->get_name();
  }
  std::string cause = error.what();
  if (app->get_require_subcommand_min() > 0) {
    std::vector<std::string> names;
    for (const CLI::App* command : app->get_subcommands({})) {
      if (!command->get_group().empty()) names.push_back(command->get_name());
    }
    const std::vector<std::string> typed = app->remaining();
    cause = typed.empty() ? "a command is needed"
                          : "'" + typed[0] + "' is not a command" + suggest(typed[0], names);
    cause += "\nThe commands are " + join(names, ", ") + ".";
  }
  return fmt::format("{0}: {1}\nSee '{0} --help'.\n", path, cause);
}

int dispatch(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "stat") {
    return run_stat_command({argv + 2, argv + argc});
  }
  CLI::App app("Tests and measures Linux perf tooling.", "perfrig");
  use_plain_help(app);
  app.set_version_flag("--version", "perfrig " PERFRIG_VERSION);
  add_printing_flag(app, "--manual", "Print the manual page, as roff", manual_page);
  add_printing_flag(app, "--bash-completion", "Print bash's completion script", bash_completion);
  app.require_subcommand(1);
  app.failure_message(usage_failure);
  survive_failed_writes();
  // A command whose children or workload need other handling sets its own.
  catch_interrupts();
  int status = kExitOk;
  std::span words(argv, static_cast<std::size_t>(argc));
  add_check_command(app, status);
  add_compare_command(app, status);
  add_simulate_command(app, status, words);
  add_machine_command(app, status);
  add_metrics_command(app, status);
  add_track_command(app, status);
  add_bisect_command(app, status, words);
  add_report_command(app, status);
  list_stat_command(app);
  refuse_empty_values(app);
  // Last, since commands inherit a footer.
  app.footer(kProgramFooter);
  try {
    app.parse(static_cast<int>(words.size()), argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream asked_for;
    if (app.exit(error, asked_for) != 0) return kExitBadInput;
    write_file("-", asked_for.str());
  }
  return status;
}

int complain(const std::exception& error) {
  std::fprintf(stderr, "perfrig: %s\n", error.what());
  return exit_status(unfinished_by(error));
}

// Memory can also run out where nothing may throw, as in a destructor or a thread.
void report_lack_of_memory() {
  std::set_new_handler(Activity::throw_out_of_memory);
  static const std::terminate_handler otherwise = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::bad_alloc& error) {
      std::_Exit(complain(error));
    } catch (...) {
    }
    otherwise();
  });
}

}  // namespace
}  // namespace perfrig::harness

int main(int argc, char** argv) {
  using namespace perfrig;
  using namespace perfrig::harness;
  report_lack_of_memory();
  try {
    return dispatch(argc, argv);
  } catch (const std::exception& error) {
    // A reader that has seen enough, as `head` has, needs no message.
    const auto* ours = dynamic_cast<const Error*>(&error);
    return ours != nullptr && ours->code() == EPIPE ? 128 + SIGPIPE : complain(error);
  }
}
