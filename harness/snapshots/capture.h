// Copies a machine's topology and PMUs, and nothing that tells one machine from another of its
// kind.
#pragma once

#include <string>

#include "perfrig/kernel/memory_sysfs.h"

namespace perfrig::harness {

// Takes only files that it knows by name, so that what a new kernel adds, such as a serial number,
// stays out. Links are replaced by what they lead to.
MemorySysfs capture_machine(const Sysfs& sysfs);

// Writes a tar archive if `path` is named like one, sys/ in it if it is a folder or ends in a
// slash, and otherwise text; "-" is standard output. Throws InputError for a folder that has a
// sys/. What it leaves when it is killed is refused as a snapshot.
void save_snapshot(const MemorySysfs& tree, const std::string& path);

}  // namespace perfrig::harness
