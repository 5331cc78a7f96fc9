#include "perfrig/kernel/memory_sysfs.h"

#include <algorithm>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

// Takes the first name off `path`. It is empty between two slashes.
std::string_view take_name(std::string_view& path) {
  const std::size_t slash = std::min(path.find('/'), path.size());
  const std::string_view name = path.substr(0, slash);
  path.remove_prefix(std::min(slash + 1, path.size()));
  return name;
}

}  // namespace

MemorySysfs::MemorySysfs(
    std::initializer_list<std::pair<std::string_view, std::string_view>> files) {
  for (const auto& [path, text] : files) set(path, text);
}

MemorySysfs::Node& MemorySysfs::make(std::string_view path, Node::Kind kind) {
  std::size_t at = 0;
  std::size_t depth = 0;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view name = take_name(rest);
    if (name.empty() || name == ".") continue;
    if (name == "..") throw InputError("a path may not contain '..'");
    if (++depth > kDeepest) {
      throw InputError("a path may be at most " + std::to_string(kDeepest) + " folders deep");
    }
    nodes_[at].kind = Node::Kind::kFolder;
    auto& children = nodes_[at].children;
    const auto place = children.lower_bound(name);
    if (place != children.end() && place->first == name) {
      at = place->second;
    } else {
      at = children.emplace_hint(place, name, nodes_.size())->second;
      nodes_.emplace_back();
    }
  }
  // What has something in it stays a folder, and so does the root.
  if (at != 0 && nodes_[at].children.empty()) nodes_[at].kind = kind;
  return nodes_[at];
}

const std::string* MemorySysfs::keep(std::string_view text) {
  if (const auto found = texts_.find(text); found != texts_.end()) return found->second.get();
  const auto kept = std::make_shared<const std::string>(text);
  texts_.emplace(*kept, kept);
  return kept.get();
}

void MemorySysfs::set(std::string_view path, std::string_view text) {
  make(path, Node::Kind::kFile).text = keep(trim(text));
}

void MemorySysfs::add_folder(std::string_view path) { make(path, Node::Kind::kFolder); }

void MemorySysfs::link(std::string_view path, std::string_view target) {
  make(path, Node::Kind::kLink).text = keep(target);
}

void MemorySysfs::remove(std::string_view path) {
  const std::size_t name = path.rfind('/') + 1;
  if (const auto parent = find(path.substr(0, name))) {
    nodes_[*parent].children.erase(std::string(path.substr(name)));
  }
}

bool MemorySysfs::walk(std::vector<std::size_t>& trail, std::string_view path,
                       int& links_left) const {
  while (!path.empty()) {
    const std::string_view name = take_name(path);
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      if (trail.size() == 1) return false;
      trail.pop_back();
      continue;
    }
    const auto& children = nodes_[trail.back()].children;
    const auto child = children.find(name);
    if (child == children.end()) return false;
    const Node& node = nodes_[child->second];
    if (node.kind != Node::Kind::kLink) {
      trail.push_back(child->second);
      continue;
    }
    std::string_view target = *node.text;
    if (target.starts_with("/sys/")) {
      trail.resize(1);
      target.remove_prefix(5);
    }
    if (--links_left < 0 || target.starts_with('/')) return false;
    if (!walk(trail, target, links_left)) return false;
  }
  return true;
}

std::optional<std::size_t> MemorySysfs::find(std::string_view path) const {
  std::vector<std::size_t> trail;
  trail.reserve(16);
  trail.push_back(0);
  // More than any real path needs; it ends a loop of links.
  int links_left = 8;
  if (!walk(trail, path, links_left)) return std::nullopt;
  return trail.back();
}

std::optional<std::string> MemorySysfs::read(std::string_view path) const {
  const std::optional<std::size_t> at = find(path);
  if (!at || nodes_[*at].kind != Node::Kind::kFile) return std::nullopt;
  return *nodes_[*at].text;
}

std::vector<std::string> MemorySysfs::list(std::string_view path) const {
  std::vector<std::string> names;
  if (const std::optional<std::size_t> at = find(path)) {
    for (const auto& child : nodes_[*at].children) names.push_back(child.first);
  }
  return names;
}

}  // namespace perfrig
