#include "suites/support/runs.h"

#include <fmt/format.h>

#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "suites/support/support.h"

namespace perfrig::harness {

Run run_of(const Finished& finished) {
  return parse_run(finished.out, fmt::format("the output of a command that exited with {} and said "
                                             "\"{}\"",
                                             finished.status, finished.err));
}

std::string schema_errors(const std::string& json) {
  std::string schema = read_file(source_path("reports/run.schema.json"), kMebibyte);
  const std::string open = R"("properties":)";
  const std::string closed = R"("additionalProperties": false, )" + open;
  for (std::size_t at = 0; (at = schema.find(open, at)) != std::string::npos; at += closed.size()) {
    schema.replace(at, open.size(), closed);
  }
  const ScratchFolder scratch;
  write_file(scratch / "schema.json", schema);
  // The system's Python, since that is where the python3-jsonschema package is.
  const Finished validator = run_command(
      {.arguments = {"/usr/bin/python3", "-W", "ignore", "-m", "jsonschema", "--error-format",
                     "{error.json_path}: {error.message}\n", scratch / "schema.json"},
       .input = json,
       .limit = std::chrono::seconds(200)});
  return validator.ok() ? "" : "invalid: " + validator.err.substr(0, 2000);
}

}  // namespace perfrig::harness
