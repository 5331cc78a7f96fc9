// Rules for the values of options, so that a slip in a script is refused and never opens a gate.
#pragma once

#include <CLI/CLI.hpp>

namespace perfrig::harness {

// CLI11 takes an empty value for an option that was not given, so `--baseline "$unset"` would be
// no gate at all. This refuses one for every option of `app` and its commands, but for those where
// it means "none".
void refuse_empty_values(CLI::App& app);

// For transform(): 0 to 1,000, with or without "%". Unlike CLI::Range it refuses NaN.
CLI::Validator percentage();

}  // namespace perfrig::harness
