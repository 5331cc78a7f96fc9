// Rules for the values of options, so that a slip in a script is refused by its name.
#pragma once

#include <CLI/CLI.hpp>

namespace perfrig::harness {

// An empty value, as from an unset variable, must not pass for an option that was not given. This
// refuses one for every option of `app` and its commands, but for those where it means "none".
void refuse_empty_values(CLI::App& app);

// For transform(): 0 to 1,000, with or without "%". Unlike CLI::Range it refuses NaN.
CLI::Validator percentage();

}  // namespace perfrig::harness
