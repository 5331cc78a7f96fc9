// The options for reports that every command but `stat` has, and the frame around its work.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/report/outputs.h"
#include "harness/results/steps.h"

namespace perfrig::harness {

void add_output_options(CLI::App& command, Outputs& outputs);

struct Job {
  // Such as "machine verify".
  std::string command;
  // No report may overwrite one of these.
  std::vector<std::string> inputs;
  std::uint64_t seed = 0;
  Step work;
  // For a run that is about another machine than this: where the work leaves its kernel and kind.
  const Context* elsewhere = nullptr;
};

// Does the work, writes the reports however it ends, and gives the status that it earned. From the
// start of the work, no output holds an earlier run's verdict.
int run_and_report(const Job& job, const Outputs& outputs);

// Writes the reports of `earned`. A failure to write does not hide a regression.
int report_with_status(int earned, const Run* run, const std::function<Document()>& make_document,
                       const Outputs& outputs);

}  // namespace perfrig::harness
