// The text form of a snapshot, made to be read in a review. docs/machines.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "perfrig/kernel/memory_sysfs.h"

namespace perfrig::harness {

// Throws InputError unless `start` is how a text snapshot of a known version begins.
void expect_text_snapshot(std::string_view start);

// Throws InputError, naming the line.
MemorySysfs parse_text_snapshot(std::string_view text);

// What CPUs have in common is written once. `tree` must have no loop of links.
std::string snapshot_text(const Sysfs& tree);

}  // namespace perfrig::harness
