// Finds the kernel that a guest boots.
#pragma once

#include <string>

#include "harness/guest/guest.h"

namespace perfrig::harness {

// Throws InputError if a value for Guest::kernel names an image that cannot be read.
void require_usable_kernel(const std::string& kernel);

// The path of the user's image, or of Debian's in the cache, which is fetched on first use. Throws
// InputError for an image that cannot be read, and Unavailable if none can be fetched.
std::string kernel_image(const Guest& guest);

}  // namespace perfrig::harness
