#include "harness/check/perf/script_header.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/system/csv.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

void require_unix_text(std::string_view text, const std::string& origin) {
  const std::string_view first_line = text.substr(0, text.find('\n'));
  const bool has_mark = text.starts_with(kByteOrderMark) || text.starts_with("\xFF\xFE") ||
                        text.starts_with("\xFE\xFF");
  if (has_mark || text.find("\r\n") != std::string_view::npos) {
    throw InputError(origin +
                     ": a shell cannot run a script with Windows line ends or a byte order mark; "
                     "convert it with dos2unix");
  }
  if (first_line.find('\r') != std::string_view::npos) {
    throw InputError(origin +
                     ": a shell cannot run a script whose lines end in a carriage return; convert "
                     "it with mac2unix");
  }
}

struct ScriptSetting {
  // In lower case; empty for another comment.
  std::string key;
  std::string value;
};

ScriptSetting setting_in(std::string_view comment) {
  comment.remove_prefix(1);
  const std::size_t colon = comment.find(':');
  if (colon == std::string_view::npos) return {};
  std::string key = to_lower(with_plain_spaces(comment.substr(0, colon)));
  if (key != "answer" && key != "needs" && key != "machine") return {};
  return {key, with_plain_spaces(comment.substr(colon + 1))};
}

void apply_setting(ScriptHeader& header, ScriptSetting setting, const std::string& place) {
  std::string& value = setting.value;
  if (setting.key == "answer") {
    if (value.ends_with('.')) value.pop_back();
    if (!value.empty()) header.answer = value;
  } else if (setting.key == "needs") {
    std::ranges::replace(value, ';', ',');
    for (const std::string_view item : split(value, ',')) {
      if (!trim(item).empty()) header.needs.emplace_back(trim(item));
    }
  } else if (value.empty()) {
    throw InputError(place + ": a check names one machine, or has no such line");
  } else {
    header.machine = value;
  }
}

}  // namespace

ScriptHeader parse_script_header(std::string_view text, const std::string& origin) {
  require_unix_text(text, origin);
  ScriptHeader header;
  bool has_command = false;
  std::size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line);
    if (!line.starts_with('#')) {
      has_command = has_command || !line.empty();
      continue;
    }
    const ScriptSetting setting = setting_in(line);
    if (setting.key.empty()) continue;
    const std::string place = fmt::format("{}, line {}", origin, number);
    if (!has_command) {
      apply_setting(header, setting, place);
    } else if (header.notes.empty()) {
      header.notes.push_back(fmt::format(
          "{}: '# {}:' has no effect after the first command; move it up.", place, setting.key));
    }
  }
  if (!has_command) throw InputError(origin + ": it has no command, so it would always pass");
  return header;
}

}  // namespace perfrig::harness::conformance
