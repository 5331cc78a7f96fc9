// Snapshots that are one file. They are read in memory; nothing is unpacked to disk.
#pragma once

#include <string>
#include <vector>

#include "perfrig/kernel/memory_sysfs.h"

namespace perfrig::harness {

// Reads a tar or zip archive or a text snapshot, compressed or not. Throws InputError.
MemorySysfs read_snapshot_file(int fd);

// Given the places in a snapshot that hold a machine, the one to use. Throws InputError unless
// there is exactly one.
const std::string& the_only_root(const std::vector<std::string>& roots);

// Whether a file of this name is a tar archive: .tar, .tar.gz, .tgz, .tar.bz2, .tar.xz, .tar.zst.
bool is_archive_name(const std::string& name);

// A tar archive of sys/, compressed as such a `name` says. `tree` must have no loop of links.
std::string snapshot_archive(const Sysfs& tree, const std::string& name);

}  // namespace perfrig::harness
