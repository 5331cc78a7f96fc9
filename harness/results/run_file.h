// The run file: a Run as JSON. reports/run.schema.json is its schema.
#pragma once

#include <string>
#include <string_view>

#include "harness/results/run.h"

namespace perfrig::harness {

std::string to_json(const Run& run);

// Throws InputError, naming `origin` and the place, for anything but a whole run file of a version
// that this program knows.
Run parse_run(std::string_view json, const std::string& origin);
Run load_run(const std::string& path);

// The run file's spelling of each value.
std::string_view name(Source source);
std::string_view name(Outcome outcome);
std::string_view name(Result result);
std::string_view name(ChangeState state);
std::string_view name(ChangeKind kind);
std::string_view name(Better better);

// Every field of the key, as "naive read ipis on sim, cpus 94, events 640, group 1, idle".
std::string name(const Key& key);

}  // namespace perfrig::harness
