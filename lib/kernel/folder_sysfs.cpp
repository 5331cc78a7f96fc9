#include "perfrig/kernel/folder_sysfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig {

FolderSysfs::FolderSysfs(const std::string& root, Links links)
    : root_(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)), links_(links) {}

int FolderSysfs::open_inside(std::string_view path, int flags) const {
  const std::string name(path.empty() ? "." : path);
  flags |= O_RDONLY | O_CLOEXEC;
  if (links_ == Links::kFollow) return ::openat(root_.get(), name.c_str(), flags);
  open_how how{.flags = static_cast<unsigned>(flags), .resolve = RESOLVE_BENEATH};
  long fd = 0;
  // EAGAIN: something was renamed while the kernel followed a "..".
  do {
    fd = ::syscall(SYS_openat2, root_.get(), name.c_str(), &how, sizeof how);
  } while (fd < 0 && errno == EAGAIN);
  if (fd < 0 && errno == ENOSYS) {
    throw Unavailable("reading a snapshot's folder needs Linux 5.6; give a tar archive of it");
  }
  return static_cast<int>(fd);
}

std::optional<std::string> FolderSysfs::read(std::string_view path) const {
  // O_NONBLOCK, so that a named pipe in a copied tree cannot hold the reader.
  const Descriptor file(open_inside(path, O_NONBLOCK));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 4096> block;
  while (text.size() <= kMebibyte) {
    const ssize_t got = ::read(file.get(), block.data(), block.size());
    if (got < 0) return std::nullopt;
    const auto size = static_cast<std::size_t>(got);
    text.append(block.data(), size);
    // A short read is the end, and asking again would be a quarter of all the system calls.
    if (size < block.size()) return std::string(trim(text));
  }
  throw InputError(std::string(path) + " is larger than the limit of 1 MiB");
}

std::vector<std::string> FolderSysfs::list(std::string_view path) const {
  std::vector<std::string> names;
  const int fd = open_inside(path, O_DIRECTORY);
  if (fd < 0) return names;
  DIR* folder = ::fdopendir(fd);
  if (folder == nullptr) {
    ::close(fd);
    return names;
  }
  while (const dirent* entry = ::readdir(folder)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(folder);
  std::sort(names.begin(), names.end());
  return names;
}

std::string live_sysfs_path() {
  const char* path = std::getenv("SYSFS_PATH");
  return path != nullptr && *path != '\0' ? path : "/sys";
}

const Sysfs& live_sysfs() {
  static const FolderSysfs live(live_sysfs_path());
  return live;
}

}  // namespace perfrig
