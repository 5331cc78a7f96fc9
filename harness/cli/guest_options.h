// The options of every command that takes --on guest.
#pragma once

#include <CLI/CLI.hpp>

#include "harness/guest/choice.h"

namespace perfrig::harness {

void add_guest_options(CLI::App& command, GuestChoice& choice);

// Throws InputError if any of them was given to a command that boots no guest.
void refuse_unused_guest_options(const GuestChoice& choice, bool on_guest);

}  // namespace perfrig::harness
