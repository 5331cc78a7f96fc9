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

std::vector<std::string> take_trailing_words(const CLI::App& command, std::span<char*>& argv) {
  if (argv.size() < 2 || argv[1] != command.get_name()) return {};
  const auto is_dashes = [&](std::size_t at) { return std::string_view(argv[at]) == "--"; };
  std::size_t end = 2;
  while (end < argv.size() && argv[end][0] == '-' && !is_dashes(end)) {
    const CLI::Option* option = command.get_option_no_throw(argv[end]);
    end += option != nullptr && option->get_items_expected_min() > 0 ? 2 : 1;
  }
  if (end >= argv.size()) return {};
  const std::span<char*> words = argv.subspan(is_dashes(end) ? end + 1 : end);
  argv = argv.first(end);
  return {words.begin(), words.end()};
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
