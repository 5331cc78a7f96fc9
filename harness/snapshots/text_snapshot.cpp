#include "harness/snapshots/text_snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "harness/snapshots/limits.h"
#include "harness/snapshots/walk.h"
#include "perfrig/cpumap/cpu_map.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kSnapshotMagic = "perfrig-snapshot";
constexpr std::string_view kSnapshotVersion = "1";
constexpr std::string_view kSnapshotEnd = "end";

// The lines that are neither blank nor comments, trimmed.
class SnapshotLines {
 public:
  explicit SnapshotLines(std::string_view text) : rest_(without_byte_order_mark(text)) {}

  std::optional<std::string_view> next() {
    while (!rest_.empty()) {
      const std::size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
      const std::string_view line = trim(rest_.substr(0, end));
      rest_.remove_prefix(end);
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
      ++number_;
      if (!line.empty() && line.front() != '#') return line;
    }
    return std::nullopt;
  }

  std::size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
};

std::string escape_snapshot_text(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '\\' && special.find(c) == special.npos;
    escaped += plain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return escaped;
}

std::string escape_snapshot_name(std::string_view name) {
  // A text that is cut short within the name must not seem to have its last line.
  return escape_snapshot_text(name, name.starts_with(kSnapshotEnd) ? " #=[]{}e" : " #=[]{}");
}

std::string unescape_snapshot_text(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find('\\')) != text.npos; text.remove_prefix(at + 4)) {
    const auto byte = text.size() >= at + 4 && text[at + 1] == 'x'
                          ? parse_number<unsigned char>(text.substr(at + 2, 2), 16)
                          : std::nullopt;
    if (!byte) throw InputError("a backslash starts an escape such as \\x5c");
    plain.append(text.substr(0, at)).push_back(static_cast<char>(*byte));
  }
  return plain.append(text);
}

// The folders that a section stands for: head + N + tail for each number, or else head alone.
struct SnapshotSection {
  std::string head;
  std::optional<CpuMap> numbers;
  std::string tail;

  std::size_t size() const { return numbers ? numbers->size() : 1; }

  template <typename Visit>
  void for_each(const std::string& name, Visit visit) const {
    if (!numbers) return visit(head + name);
    for (const Cpu n : *numbers) visit(head + std::to_string(number(n)) + tail + name);
  }
};

SnapshotSection parse_snapshot_section(std::string_view line) {
  if (!line.ends_with(']')) throw InputError("expected ']' at the end of the line");
  line = trim(line.substr(1, line.size() - 2));
  if (line.starts_with('/')) line.remove_prefix(1);
  if (line.starts_with("sys/")) line.remove_prefix(4);
  const std::size_t open = line.find('{');
  if (open == line.npos) return {unescape_snapshot_text(line)};
  const std::size_t close = line.find('}', open);
  if (close == line.npos || line.find('{', open + 1) != line.npos) {
    throw InputError("a section may have one list of numbers, as in cpu{0-3,8}");
  }
  CpuMap numbers = CpuMap::parse(line.substr(open + 1, close - open - 1));
  if (numbers.empty()) throw InputError("the list of numbers is empty");
  return {unescape_snapshot_text(line.substr(0, open)), std::move(numbers),
          unescape_snapshot_text(line.substr(close + 1))};
}

// Calls add(section, "", nothing) for each section, and add(section, "/name", text) for each file.
template <typename Add>
void scan_text_snapshot(std::string_view text, Add add) {
  SnapshotLines lines(text);
  lines.next();
  SnapshotSection section;
  try {
    while (const std::optional<std::string_view> line = lines.next()) {
      if (*line == kSnapshotEnd) {
        if (lines.next()) throw InputError("there is text after 'end'");
        return;
      }
      if (line->front() == '[') {
        section = parse_snapshot_section(*line);
        add(section, "", std::nullopt);
        continue;
      }
      const std::size_t equals = line->find('=');
      if (equals == 0 || equals == line->npos) {
        throw InputError("expected '[folder]', 'file = text' or 'end'");
      }
      add(section, "/" + unescape_snapshot_text(trim(line->substr(0, equals))),
          unescape_snapshot_text(trim(line->substr(equals + 1))));
    }
    throw InputError("the last line is not 'end', so the snapshot may be truncated");
  } catch (const InputError& error) {
    const bool cut = lines.number() > 1 && !SnapshotLines(lines).next() &&
                     !std::string_view(error.what()).ends_with("truncated");
    throw InputError(fmt::format("line {}: {}{}", lines.number(), error.what(),
                                 cut ? "; is the snapshot truncated?" : ""));
  }
}

// A path, with the number of its CPU cut out if it has one.
struct PerCpuPath {
  std::optional<Cpu> cpu;
  std::string rest;
};

PerCpuPath cut_out_cpu(const std::string& path) {
  const std::string head = kCpuFolder + "/cpu";
  if (!path.starts_with(head)) return {std::nullopt, path};
  const std::size_t end = std::min(path.find('/', head.size()), path.size());
  const std::optional<int> n = parse_number<int>(path.substr(head.size(), end - head.size()));
  if (!n || *n < 0) return {std::nullopt, path};
  return {Cpu{*n}, path.substr(end)};
}

// A folder, and its line for one file; no line for a folder that is empty.
std::pair<std::string, std::string> snapshot_line(const std::string& path,
                                                  const std::optional<std::string>& text) {
  if (!text) return {escape_snapshot_name(path), ""};
  const std::size_t name = path.rfind('/') + 1;
  return {escape_snapshot_name(path.substr(0, name == 0 ? 0 : name - 1)),
          fmt::format("{} ={}{}\n", escape_snapshot_name(path.substr(name)),
                      text->empty() ? "" : " ", escape_snapshot_text(*text, ""))};
}

}  // namespace

void expect_text_snapshot(std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw InputError("the file is UTF-16; save it as UTF-8");
  }
  const std::string first = to_lower(SnapshotLines(start).next().value_or("").substr(0, 80));
  const std::vector<std::string_view> header = words(first);
  if (header.size() != 2 || header[0] != kSnapshotMagic) {
    throw InputError(fmt::format(
        "not a machine snapshot: expected a folder that holds sys/, a tar archive of one, or text "
        "that starts with '{} {}'",
        kSnapshotMagic, kSnapshotVersion));
  }
  if (header[1] != kSnapshotVersion) {
    throw InputError(fmt::format("the snapshot has version {}, and this perfrig reads version {}",
                                 escape_snapshot_text(header[1], ""), kSnapshotVersion));
  }
}

MemorySysfs parse_text_snapshot(std::string_view text) {
  expect_text_snapshot(text);
  // Measured first, so that a short text that expands to too much is refused at no cost.
  SnapshotBudget budget;
  scan_text_snapshot(text, [&](const SnapshotSection& section, const std::string& name,
                               const std::optional<std::string>& content) {
    const std::string& below = content ? name : section.tail;
    const auto entries = static_cast<std::size_t>(std::ranges::count(below, '/'));
    budget.spend(
        section.size() * std::max<std::size_t>(entries, 1),
        section.head.size() + section.tail.size() + name.size() + (content ? content->size() : 0));
  });
  MemorySysfs tree;
  scan_text_snapshot(text, [&](const SnapshotSection& section, const std::string& name,
                               const std::optional<std::string>& content) {
    section.for_each(name, [&](const std::string& path) {
      content ? tree.set(path, *content) : tree.add_folder(path);
    });
    SnapshotBudget().spend(tree.size(), 0);
  });
  return tree;
}

std::string snapshot_text(const Sysfs& tree) {
  std::map<std::string, std::string> plain;
  std::map<std::pair<std::string, std::string>, std::vector<Cpu>> per_cpu;
  walk_tree(tree, [&](const std::string& path, const std::optional<std::string>& text) {
    const auto [cpu, rest] = cut_out_cpu(path);
    const auto line = snapshot_line(rest, text);
    if (cpu) {
      per_cpu[line].push_back(*cpu);
    } else {
      plain[line.first] += line.second;
    }
  });
  // In each folder, what many CPUs share comes before what few do.
  std::map<std::tuple<std::string, std::ptrdiff_t, CpuMap>, std::string> shared;
  for (const auto& [line, cpus] : per_cpu) {
    shared[{line.first, -std::ssize(cpus), CpuMap(cpus)}] += line.second;
  }
  std::string text = fmt::format("{} {}\n", kSnapshotMagic, kSnapshotVersion);
  for (const auto& [folder, lines] : plain) text += fmt::format("\n[{}]\n{}", folder, lines);
  for (const auto& [key, lines] : shared) {
    const auto& [folder, rank, cpus] = key;
    const std::string numbers = cpus.size() == 1 ? cpus.to_string() : "{" + cpus.to_string() + "}";
    text += fmt::format("\n[{}/cpu{}{}]\n{}", kCpuFolder, numbers, folder, lines);
  }
  return text + fmt::format("\n{}\n", kSnapshotEnd);
}

}  // namespace perfrig::harness
