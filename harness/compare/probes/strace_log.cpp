#include "harness/compare/probes/strace_log.h"

#include <algorithm>
#include <utility>

#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kCallNameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_?";

bool take_log_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view first_log_word(std::string_view text) { return text.substr(0, text.find(' ')); }

// Removes the thread's id, with which every line starts.
pid_t take_log_pid(std::string_view& line) {
  const std::string_view word = first_log_word(line);
  line = trim(line.substr(word.size()));
  return parse_number<pid_t>(word).value_or(0);
}

// The position of the quote that ends the string which opens at `at`.
std::size_t end_of_log_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return at;
}

// Splits `text` at its outermost commas, up to the bracket that closes it, and gives what follows.
std::string_view split_log_list(std::string_view text, std::vector<std::string>& items) {
  std::size_t start = 0;
  std::size_t at = 0;
  for (int depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      at = end_of_log_string(text, at);
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if (c == ')' || c == ']' || c == '}') {
      if (--depth < 0) break;
    } else if (c == ',' && depth == 0) {
      items.emplace_back(trim(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  const std::string_view last = trim(text.substr(start, at - start));
  if (!last.empty()) items.emplace_back(last);
  return text.substr(std::min(at + 1, text.size()));
}

// `text` is all that follows the call's opening bracket.
void complete_traced_call(TracedCall& call, std::string_view text) {
  std::string_view rest = trim(split_log_list(text, call.arguments));
  if (!take_log_prefix(rest, "= ")) return;
  const std::string_view value = first_log_word(rest);
  call.result = strace_number(value);
  rest = trim(rest.substr(value.size()));
  if (rest.starts_with('E')) call.error = first_log_word(rest);
}

class StraceLogReader {
 public:
  void add(std::string_view line) {
    ++line_;
    const pid_t pid = take_log_pid(line);
    if (take_log_prefix(line, "+++ ")) {
      end_thread(pid, line);
    } else if (take_log_prefix(line, "<... ")) {
      resume(pid, line);
    } else {
      enter(pid, line);
    }
  }

  StraceLog finish() {
    while (!unfinished_.empty()) leave(unfinished_.begin()->first, "");
    return std::move(log_);
  }

 private:
  struct Unfinished {
    std::size_t index = 0;
    std::string text;
  };

  void enter(pid_t pid, std::string_view line) {
    const std::size_t bracket = line.find_first_not_of(kCallNameCharacters);
    if (bracket == 0 || bracket == kNowhere || line[bracket] != '(') return;
    leave(pid, "");
    log_.calls.push_back({.pid = pid,
                          .name = std::string(line.substr(0, bracket)),
                          .first_line = line_,
                          .last_line = line_});
    line.remove_prefix(bracket + 1);
    // "<unfinished ...>", "<detached ...>" or "<pid changed to 12 ...>".
    if (line.ends_with(" ...>")) {
      unfinished_[pid] = {log_.calls.size() - 1, std::string(line.substr(0, line.rfind('<')))};
    } else {
      complete_traced_call(log_.calls.back(), line);
    }
  }

  void resume(pid_t pid, std::string_view line) {
    line.remove_prefix(line.find('>') + 1);
    line = trim(line);
    take_log_prefix(line, "<unfinished ...>");
    leave(pid, line);
  }

  void leave(pid_t pid, std::string_view rest) {
    const auto entry = unfinished_.extract(pid);
    if (!entry) return;
    TracedCall& call = log_.calls[entry.mapped().index];
    call.last_line = line_;
    complete_traced_call(call, std::string(trim(entry.mapped().text)).append(rest));
  }

  void end_thread(pid_t pid, std::string_view line) {
    leave(pid, "");
    if (!take_log_prefix(line, "superseded by execve in pid ")) return;
    // A thread that calls execve returns from it under its leader's id.
    auto entry = unfinished_.extract(take_log_pid(line));
    if (entry) unfinished_[pid] = std::move(entry.mapped());
  }

  StraceLog log_;
  std::map<pid_t, Unfinished> unfinished_;
  std::size_t line_ = 0;
};

}  // namespace

StraceLog parse_strace_log(std::string_view text) {
  StraceLogReader reader;
  for (const std::string_view line : split(text, '\n')) reader.add(trim(line));
  return reader.finish();
}

SyscallCounts count_calls(const StraceLog& log) {
  SyscallCounts counts;
  for (const TracedCall& call : log.calls) {
    if (call.returned()) ++counts[call.name];
  }
  return counts;
}

std::optional<std::int64_t> strace_number(std::string_view text) {
  text = text.substr(0, text.find_first_of(" <"));
  if (text.starts_with('-')) return parse_number<std::int64_t>(text);
  const int base = take_log_prefix(text, "0x") ? 16 : text.starts_with('0') ? 8 : 10;
  const auto value = parse_number<std::uint64_t>(text, base);
  if (!value) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

}  // namespace perfrig::harness
