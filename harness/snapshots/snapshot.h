// Opens a dump of a machine's sysfs, in any of the forms that docs/machines.md describes.
#pragma once

#include <memory>
#include <string>

#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness {

// Where a snapshot keeps what sysfs does not say. docs/simulated-kernel.md lists the files.
inline const std::string kFactsFolder = "perfrig";

// A file that a folder holds while it is being written.
inline constexpr const char* kUnfinishedMark = "perfrig-unfinished";

// `path` is a folder that holds sys/, a tar archive of one, or a text snapshot; "-" is standard
// input. Where there is no such file, it may name a built-in machine. No link leads out of it.
// Throws InputError, naming the path, if it is damaged or too large, or has neither CPUs nor PMUs.
std::unique_ptr<Sysfs> open_snapshot(const std::string& path);

// Whether the tree has CPUs or PMUs. Throws InputError if it is an unfinished capture.
bool describes_a_machine(const Sysfs& sysfs);

}  // namespace perfrig::harness
