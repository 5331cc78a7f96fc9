// Parses the command line, and is the one place where a failure becomes a message and a status.
#include <fmt/core.h>

#include <cstdio>

#include "harness/cli/commands.h"
#include "harness/results/exit_status.h"
#include "harness/system/interrupt.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

int dispatch(int argc, char** argv) {
  CLI::App app("Tests and measures Linux perf tooling.", "perfrig");
  app.set_version_flag("--version", "perfrig " PERFRIG_VERSION);
  app.require_subcommand(1);
  // A command whose children or workload need other handling sets its own.
  catch_interrupts();
  int status = kExitOk;
  add_machine_command(app, status);
  add_metrics_command(app, status);
  add_report_command(app, status);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitOk : kExitBadInput;
  }
  return status;
}

int complain(const std::exception& error, int status) {
  std::fprintf(stderr, "perfrig: %s\n", error.what());
  return status;
}

}  // namespace
}  // namespace perfrig::harness

int main(int argc, char** argv) {
  using namespace perfrig;
  using namespace perfrig::harness;
  try {
    return dispatch(argc, argv);
  } catch (const Interrupted& error) {
    return complain(error, 128 + error.signal());
  } catch (const InputError& error) {
    return complain(error, kExitBadInput);
  } catch (const Unavailable& error) {
    return complain(error, kExitSkipped);
  } catch (const std::exception& error) {
    return complain(error, kExitBroken);
  }
}
