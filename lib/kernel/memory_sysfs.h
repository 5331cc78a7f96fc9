// A Sysfs that lives in memory. No link and no ".." leads out of it.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "perfrig/kernel/sysfs.h"

namespace perfrig {

class MemorySysfs final : public Sysfs {
 public:
  // The most folders that a path may have.
  static constexpr std::size_t kDeepest = 64;

  MemorySysfs() = default;
  // Paths and their texts.
  MemorySysfs(std::initializer_list<std::pair<std::string_view, std::string_view>> files);

  // These three make the folders on the way, and follow no link. They throw InputError for a path
  // that has a ".." or is too deep.
  void set(std::string_view path, std::string_view text);
  void add_folder(std::string_view path);
  // `target` is relative to the link's folder, or starts with "/sys/".
  void link(std::string_view path, std::string_view target);

  // Removes a file, or a folder with all in it, if it is there.
  void remove(std::string_view path);

  // How many files, folders and links have been made.
  std::size_t size() const { return nodes_.size() - 1; }

  std::optional<std::string> read(std::string_view path) const override;
  std::vector<std::string> list(std::string_view path) const override;

 private:
  struct Node {
    enum class Kind { kFolder, kFile, kLink };
    Kind kind = Kind::kFolder;
    // A file's text or a link's target.
    const std::string* text = nullptr;
    // Positions in nodes_.
    std::map<std::string, std::size_t, std::less<>> children;
  };

  Node& make(std::string_view path, Node::Kind kind);
  const std::string* keep(std::string_view text);
  // Extends `trail`, the nodes from the root to where the walk stands, along `path`.
  bool walk(std::vector<std::size_t>& trail, std::string_view path, int& links_left) const;
  std::optional<std::size_t> find(std::string_view path) const;

  // The first is the root.
  std::vector<Node> nodes_{1};
  // Each text once: every CPU of a package has the same long masks. Copies of the tree share them.
  std::unordered_map<std::string_view, std::shared_ptr<const std::string>> texts_;
};

}  // namespace perfrig
