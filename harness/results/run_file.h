// The run file: a Run as JSON. reports/run.schema.json is its schema.
#pragma once

#include <string>
#include <string_view>

#include "harness/results/names.h"
#include "harness/results/run.h"

namespace perfrig::harness {

std::string to_json(const Run& run);

// Throws InputError, naming `origin` and the place, for anything but a whole run file of a version
// that this program knows.
Run parse_run(std::string_view json, const std::string& origin);
Run load_run(const std::string& path);

// The same, but refuses a run that did not finish: what it lacks would never be judged.
Run load_baseline(const std::string& path);

}  // namespace perfrig::harness
