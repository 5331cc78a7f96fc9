// The Sysfs seam: a read-only tree of small text files.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig {

// Paths are relative to the tree's root, as in "devices/system/cpu/online".
class Sysfs {
 public:
  virtual ~Sysfs() = default;

  // The file's text without white space and NULs around it, if it can be read.
  virtual std::optional<std::string> read(std::string_view path) const = 0;

  // The sorted names in a folder; none if it is absent.
  virtual std::vector<std::string> list(std::string_view path) const = 0;
};

}  // namespace perfrig
