// The verbs of `perfrig track` that fill, empty and export a history, and what all its verbs share.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "harness/cli/outputs.h"

namespace perfrig::harness {

// `db` takes --db, before the verb or after it. It must live as long as `track`.
void add_db_option(CLI::App& command, std::string& db);
CLI::App& add_track_verb(CLI::App& track, std::string& db, const char* name, const char* help,
                         const std::string& example);

// For a verb whose CSV report is empty. Its --csv is easily taken for a file to read.
int run_without_rows(const std::string& verb, const std::vector<std::string>& inputs,
                     const Outputs& outputs, const Step& work);

void add_track_add(CLI::App& track, std::string& db, int& status);
void add_track_upkeep(CLI::App& track, std::string& db, int& status);

}  // namespace perfrig::harness
