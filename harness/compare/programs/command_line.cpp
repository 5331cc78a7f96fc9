#include "harness/compare/programs/command_line.h"

#include "harness/system/process.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

bool starts_with_assignment(std::string_view text) {
  const std::size_t end =
      text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789");
  return end != 0 && end != std::string_view::npos && text[end] == '=' &&
         !contains("0123456789", text[0]);
}

class CommandSplitter {
 public:
  explicit CommandSplitter(std::string_view text) : text_(text) {}

  CommandLine split() {
    while (skip_to_word()) {
      const bool assigns = line_.words.empty() && starts_with_assignment(text_.substr(at_));
      (assigns ? line_.assignments : line_.words).push_back(word());
    }
    if (line_.words.empty()) throw ParseError("command", text_, at_, "expected a program");
    return line_;
  }

 private:
  static constexpr std::string_view kBlanks = " \t\r\n";

  bool at_end() const { return at_ >= text_.size(); }

  bool skip_continuation() {
    if (!text_.substr(at_).starts_with("\\\n")) return false;
    at_ += 2;
    return true;
  }

  bool skip_to_word() {
    while (!at_end()) {
      if (skip_continuation()) continue;
      if (text_[at_] == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (contains(kBlanks, text_[at_])) {
        ++at_;
      } else {
        return true;
      }
    }
    return false;
  }

  void notice(char c, std::string_view syntax) {
    if (!line_.shell_syntax && contains(syntax, c)) line_.shell_syntax = c;
  }

  std::string word() {
    std::string word;
    notice(text_[at_], "~");
    while (!at_end() && !contains(kBlanks, text_[at_])) {
      if (skip_continuation()) continue;
      const char c = text_[at_++];
      if (c == '\'' || c == '"') {
        word += quoted(c);
      } else if (c == '\\' && !at_end()) {
        word += text_[at_++];
      } else {
        notice(c, "|&;<>$`*");
        word += c;
      }
    }
    return word;
  }

  std::string quoted(char quote) {
    const std::size_t opening = at_ - 1;
    std::string content;
    while (!at_end()) {
      if (quote == '"' && skip_continuation()) continue;
      const char c = text_[at_++];
      if (c == quote) return content;
      const bool escapes = quote == '"' && c == '\\' && !at_end() && contains("\"\\$`", text_[at_]);
      content += escapes ? text_[at_++] : c;
    }
    throw ParseError("command", text_, opening, "this quote is never closed");
  }

  std::string_view text_;
  std::size_t at_ = 0;
  CommandLine line_;
};

}  // namespace

CommandLine parse_command_line(std::string_view text) { return CommandSplitter(text).split(); }

CommandLine with_cpu_list(CommandLine line, const CpuMap& cpus) {
  constexpr std::string_view kMark = "{cpus}";
  const std::string list = cpus.to_string();
  for (std::vector<std::string>* words : {&line.assignments, &line.words}) {
    for (std::string& word : *words) {
      for (auto at = word.find(kMark); at != std::string::npos; at = word.find(kMark, at)) {
        word.replace(at, kMark.size(), list);
      }
    }
  }
  return line;
}

CommandLine found_in_assigned_path(CommandLine line) {
  constexpr std::string_view kPrefix = "PATH=";
  std::optional<std::string> path;
  for (const std::string& assignment : line.assignments) {
    if (assignment.starts_with(kPrefix)) path = assignment.substr(kPrefix.size());
  }
  std::string& program = line.words.front();
  if (!path || contains(program, '/')) return line;
  const std::optional<std::string> found = find_program(program, *path);
  if (!found) throw InputError("cannot run " + program + ": it is not in PATH=" + *path);
  program = *found;
  return line;
}

}  // namespace perfrig::harness
