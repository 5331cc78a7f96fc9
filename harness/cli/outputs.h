// The options for reports that every command but `stat` has, and the two ends of such a command.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/report/document.h"
#include "harness/results/run.h"

namespace perfrig::harness {

struct Outputs {
  // By format: json, html, markdown, junit, csv. "-" is standard output.
  std::map<std::string, std::string> paths;
  // A folder that gets every format.
  std::string folder;
  std::string commit;
};

void add_output_options(CLI::App& command, Outputs& outputs);

// An empty run with this machine's context. Refuses, before any work is done, outputs that clash,
// cannot be written, or would overwrite one of the `inputs`.
Run begin_run(const std::string& command, const Outputs& outputs,
              const std::vector<std::string>& inputs = {});

// Writes the reports asked for, and the terminal's unless one of them goes to standard output.
// Returns the run's exit status.
int finish_run(const Run& run, const Outputs& outputs);

// Calls `measure`. If that throws after it has added figures to `run`, writes the reports first,
// with a failed check that says so.
void keep_what_is_measured(Run& run, const Outputs& outputs, const std::function<void()>& measure);

// The parts of those two, for a command that makes no run of its own. A run file may replace an
// input that is a run. Without a `run`, no run file is written.
void check_outputs(const Outputs& outputs, const std::vector<std::string>& inputs,
                   bool inputs_are_runs = false);
void write_reports(const Run* run, const std::function<Document()>& make_document,
                   const Outputs& outputs);

}  // namespace perfrig::harness
