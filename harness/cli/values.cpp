#include "harness/cli/values.h"

#include <cmath>

#include "harness/system/unicode.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

void refuse_empty_values(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    const std::string name = option->get_name();
    if (name == "--commit" || name == "--prefix" || name == "--offline") continue;
    option->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
  }
  for (CLI::App* command : app.get_subcommands({})) refuse_empty_values(*command);
}

CLI::Validator percentage() {
  const auto read = [](std::string& text) -> std::string {
    if (text.ends_with('%')) text.pop_back();
    const double percent = parse_number<double>(text).value_or(NAN);
    if (percent >= 0 && percent <= 1000) return "";
    return quote_input(text) + " is not a percentage from 0 to 1000, such as 2.5";
  };
  return {read, ""};
}

}  // namespace perfrig::harness
