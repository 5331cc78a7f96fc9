// A Sysfs that is a folder on disk, such as /sys. Nothing is cached.
#pragma once

#include <string>

#include "perfrig/kernel/sysfs.h"
#include "perfrig/support/descriptor.h"

namespace perfrig {

class FolderSysfs final : public Sysfs {
 public:
  enum class Links {
    kFollow,
    // What a link leads to outside the folder is absent. Needs Linux 5.6.
    kStayInside,
  };

  // `root` holds devices/. If it cannot be opened, the tree is empty.
  explicit FolderSysfs(const std::string& root, Links links = Links::kFollow);

  std::optional<std::string> read(std::string_view path) const override;
  std::vector<std::string> list(std::string_view path) const override;

 private:
  int open_inside(std::string_view path, int flags) const;

  Descriptor root_;
  Links links_;
};

// The folder that SYSFS_PATH names, as for perf, or else /sys.
std::string live_sysfs_path();

// This machine's tree: live_sysfs_path() as it was at the first call.
const Sysfs& live_sysfs();

}  // namespace perfrig
