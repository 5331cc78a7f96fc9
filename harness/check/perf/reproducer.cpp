#include "harness/check/perf/reproducer.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "harness/check/perf/lab.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

bool is_plain_text(std::string_view content) {
  return std::ranges::all_of(content, [](char byte) { return byte == '\n' || byte >= ' '; });
}

}  // namespace

std::string Reproducer::portable(const std::string& word) const {
  if (word == subject_.program) return "\"$PERF\"";
  if (word == own_program()) return "perfrig";
  const std::size_t at = word.find(folder_);
  if (at == std::string::npos) {
    // An option's = needs no quotes.
    const std::size_t value = word.starts_with("--") ? word.find('=') + 1 : 0;
    if (value == 0 || value == word.size()) return shell_words({word});
    return shell_words({word.substr(0, value - 1)}) + "=" + shell_words({word.substr(value)});
  }
  const std::string rest = word.substr(at + folder_.size());
  return (at == 0 ? "" : portable(word.substr(0, at))) + "\"$PWD\"" +
         (rest.empty() ? "" : portable(rest));
}

std::string Reproducer::ran(const RunStep& step) {
  Words parts;
  for (const auto& [name, value] : step.variables) parts.push_back(name + "=" + portable(value));
  for (const std::string& word : step.words) parts.push_back(portable(word));
  std::string text = join(parts, " ");
  if (step.tries > 1) {
    text = fmt::format(
        "for _ in $(seq {}); do {} 2>/dev/null; echo \"status $?\"; done | sort | uniq -c",
        step.tries, text);
    if (!lines_.empty() && lines_.back().text == text) return text;
  } else if (step.shows_status) {
    text += "; echo \"status $?\"";
  }
  lines_.push_back({text, step.made_files ? Role::kMakesFiles : Role::kShows});
  return text;
}

bool Reproducer::wrote(const std::string& path, std::string_view content) {
  constexpr std::size_t kLongestInline = 400;
  if (contains(path, "/") || content.size() > kLongestInline || !is_plain_text(content)) {
    lines_.push_back({"", Role::kNeedsPreparing});
    return true;
  }
  const bool whole_lines = content.ends_with('\n');
  Words parts{whole_lines ? R"(printf '%s\n')" : "printf %s"};
  for (const std::string_view line :
       whole_lines ? split(content.substr(0, content.size() - 1), '\n') : std::vector{content}) {
    parts.push_back(portable(std::string(line)));
  }
  parts.push_back(">" + portable(path));
  if (content.starts_with("#!")) parts.push_back("&& chmod +x " + portable(path));
  lines_.push_back({join(parts, " "), Role::kMakesFiles});
  return false;
}

void Reproducer::read(const std::string& path, std::string_view content) {
  const char* program = content.starts_with("PERFILE2") ? "\"$PERF\" script --header -I -i "
                        : is_plain_text(content)        ? "cat "
                                                        : "ls -l ";
  lines_.push_back({program + portable(path), Role::kShows});
}

std::string Reproducer::steps() const {
  // A wrong answer is often wrong only beside the one before it.
  constexpr std::size_t kLastShown = 2;
  Words kept;
  bool prepared = false;
  for (const Line& line : std::views::reverse(lines_)) {
    if (line.role == Role::kNeedsPreparing) {
      prepared = true;
    } else if (line.role == Role::kMakesFiles ||
               (kept.size() < kLastShown && std::ranges::count(kept, line.text) == 0)) {
      kept.push_back(line.text);
    }
  }
  if (kept.empty()) return "";
  if (prepared) {
    kept.push_back(fmt::format("perfrig check --prepare --only {} {}", shell_words({check_}),
                               subject_.self ? "--self" : "--perf \"$PERF\""));
  } else if (contains(join(kept, "\n"), "/workload")) {
    kept.emplace_back("perfrig check --prepare");
  }
  return join({kept.rbegin(), kept.rend()}, "\n");
}

std::string whole_reproducer(const Subject& subject, const std::string& steps) {
  if (steps.empty()) return "";
  std::string programs = fmt::format("PERF=${{PERF:-{}}}", shell_words({subject.program}));
  const std::filesystem::path own = own_program();
  std::error_code absent;
  if (contains(steps, "perfrig") &&
      !std::filesystem::equivalent(own, find_program("perfrig").value_or(""), absent)) {
    programs += fmt::format(" PATH={}:$PATH", shell_words({own.parent_path()}));
  }
  return fmt::format(
      "(\n{}; case $PERF in [!/]*/*) PERF=$PWD/$PERF; esac\n"
      "cd \"$(mktemp -d)\" && export HOME=\"$PWD\" LANG=C LC_ALL= || exit\n{}\n)",
      programs, trim(steps));
}

}  // namespace perfrig::harness::conformance
