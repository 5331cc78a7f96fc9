// Rules for the values of options, so that a slip in a script is refused by its name.
#pragma once

#include <CLI/CLI.hpp>
#include <set>
#include <span>

#include "harness/results/names.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

// An empty value, as from an unset variable, must not pass for an option that was not given. This
// refuses one for every option of `app` and its commands, but for those where it means "none".
void refuse_empty_values(CLI::App& app);

// For transform(): 0 to 1,000, with or without "%". Unlike CLI::Range it refuses NaN.
CLI::Validator percentage();

// If `argv` is of that command: the words after its options, or after "--". They are taken off
// `argv`, since CLI11 would split a word such as [a,b], and drop or refuse others.
std::vector<std::string> take_trailing_words(const CLI::App& command, std::span<char*>& argv);

// An option that takes a list of an enum's words, in any letter case.
template <typename Enum>
CLI::Option* add_words(CLI::App& command, const char* option, std::set<Enum>& values,
                       const char* help) {
  const auto all = spellings(Enum{});
  const std::vector<std::string> words(all.begin(), all.end());
  const auto take = [&values, words](const std::vector<std::string>& given) {
    for (const std::string& word : given)
      values.insert(static_cast<Enum>(std::ranges::find(words, word) - words.begin()));
  };
  return command.add_option_function<std::vector<std::string>>(option, take, help)
      ->delimiter(',')
      ->type_name(join(words, ","))
      ->transform(CLI::IsMember(words, CLI::ignore_case).description(""));
}

}  // namespace perfrig::harness
