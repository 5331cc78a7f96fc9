// The commands. Each adds itself to the command line; its callback does the work and sets `status`.
// Failures are exceptions, which main() turns into a message and an exit status.
#pragma once

#include <CLI/CLI.hpp>
#include <span>

namespace perfrig::harness {

// Takes the gate off the end of `argv`.
void add_bisect_command(CLI::App& app, int& status, std::span<char*>& argv);

void add_check_command(CLI::App& app, int& status);

void add_compare_command(CLI::App& app, int& status);

void add_machine_command(CLI::App& app, int& status);

// Adds `generate` to the machine command.
void add_machine_diff_command(CLI::App& machine, int& status);
void add_machine_generate_command(CLI::App& machine);

void add_metrics_command(CLI::App& app, int& status);

void add_report_command(CLI::App& app, int& status);

// Takes the command that is to be simulated off the end of `argv`.
void add_simulate_command(CLI::App& app, int& status, std::span<char*>& argv);

// `stat` has perf's command line, and reads it itself; `app` has it only for the help, the manual
// and the completion.
CLI::App& list_stat_command(CLI::App& app);
int run_stat_command(std::vector<std::string> arguments);

void add_track_command(CLI::App& app, int& status);

}  // namespace perfrig::harness
