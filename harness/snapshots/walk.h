// Visits all of a tree.
#pragma once

#include <optional>
#include <string>

#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness {

// Calls visit(path, text) for each file under `folder`, and with no text for each empty folder.
template <typename Visit>
void walk_tree(const Sysfs& tree, const Visit& visit, const std::string& folder = "") {
  const std::vector<std::string> names = tree.list(folder);
  if (names.empty() && !folder.empty()) visit(folder, tree.read(folder));
  const std::string prefix = folder.empty() ? "" : folder + "/";
  for (const std::string& name : names) walk_tree(tree, visit, prefix + name);
}

}  // namespace perfrig::harness
