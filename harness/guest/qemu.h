// QEMU's command line for a guest.
#pragma once

#include <string>
#include <vector>

#include "harness/guest/guest.h"

namespace perfrig::harness {

// Throws Unavailable unless this machine and user can run such a guest.
void require_qemu(const Guest& guest);

// The guest's answers go to standard output, and its console to standard error.
std::vector<std::string> qemu_arguments(const Guest& guest, const std::string& kernel,
                                        const std::string& initramfs, std::size_t initramfs_size);

}  // namespace perfrig::harness
