// Every fuzz target. Its seeds are the paragraphs of fixtures/fuzz/NAME.txt.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "suites/fuzz/file_targets.h"
#include "suites/fuzz/library_targets.h"
#include "suites/fuzz/sim_targets.h"

namespace perfrig::harness::fuzz {

using Target = bool (*)(std::string_view);

inline const std::map<std::string, Target> kTargets{
    {"benchmark", figures},
    {"check_script", check_script},
    {"cpu_list", cpu_list},
    {"events", events},
    {"hyperfine", figures},
    {"known_list", known_list},
    {"mapfile", mapfile},
    {"metrics", metrics},
    {"perf_data", perf_data},
    {"perf_stat", figures},
    {"run_file", run_file},
    {"sim_calls", sim_calls},
    {"sim_options", sim_options},
    {"sim_paths", sim_paths},
    {"snapshot_facts", snapshot_facts},
    {"stat_output", stat_output},
};

}  // namespace perfrig::harness::fuzz
