// Calls that name a file. The machine's are answered from its tree; the rest go to the real kernel.
#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "harness/sim/serve/call.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using NodeKind = TreeNode::Kind;

// Where a call has its path, and what that is relative to.
struct PathArgument {
  int folder;
  std::uint64_t address;
};

PathArgument plain_path(const Call& call) { return {AT_FDCWD, call.arguments[0]}; }
PathArgument path_at(const Call& call) { return {call.integer(0), call.arguments[1]}; }

TreeNode find_path(Call& call, int folder, const std::string& path, bool follow) {
  MachineTree& tree = call.state.tree;
  if (path.starts_with('/')) return tree.find(path, follow);
  std::optional<std::string> base = folder == AT_FDCWD ? call.thread.process->folder : std::nullopt;
  if (const ServedDescriptor* open = call.find(folder); open != nullptr && open->file) {
    base = open->file->node.path;
  }
  if (base) {
    // The real kernel cannot follow a way out of a folder that it does not have.
    TreeNode node = tree.find(*base + "/" + path, follow);
    if (node.kind == NodeKind::kHosts) node.kind = NodeKind::kAbsent;
    return node;
  }
  std::error_code error;
  const std::filesystem::path real = std::filesystem::read_symlink(
      folder == AT_FDCWD ? fmt::format("/proc/{}/cwd", call.thread.id) : call.link_to(folder),
      error);
  return real.is_absolute() ? tree.find((real / path).native(), follow) : TreeNode{};
}

// `flags` are AT_*. A path that cannot be read is left for the real kernel to refuse.
TreeNode look_up(Call& call, PathArgument where, int flags = 0) {
  std::optional<std::string> path = where.address == 0 ? "" : call.memory.text(where.address);
  if (!path) return {};
  TreeNode node;
  if (path->empty() && (flags & AT_EMPTY_PATH) != 0 && where.folder == AT_FDCWD) path = ".";
  if (!path->empty()) {
    node = find_path(call, where.folder, *path, (flags & AT_SYMLINK_NOFOLLOW) == 0);
  } else if (const ServedDescriptor* open = call.find(where.folder)) {
    if (open->file && (flags & AT_EMPTY_PATH) != 0) node = open->file->node;
  }
  if (node.kind != NodeKind::kHosts) call.role = CallRole::kOther;
  return node;
}

// The reply to any call on a node that the machine does not have.
std::optional<Reply> unless_present(const TreeNode& node) {
  if (node.kind == NodeKind::kHosts) return kPassToKernel;
  if (node.kind == NodeKind::kAbsent) return Reply(-ENOENT);
  return std::nullopt;
}

// The real /proc/PID/status with the simulated mask, if that is the path and the thread is served.
std::optional<std::string> thread_status(Call& call, std::string_view path) {
  const std::vector<std::string_view> steps = split(path, '/');
  if (!path.starts_with("/proc/") || steps.back() != "status") return std::nullopt;
  const std::string_view owner = steps[steps.size() - 2];
  const pid_t id =
      owner == "self" ? call.thread.process->id
      : owner == "thread-self"
          ? call.thread.id
          : call.state.processes.named_by(call.thread, parse_number<pid_t>(owner).value_or(0));
  CpuMap cpus;
  SimulatedKernel& kernel = call.state.kernel;
  if (call.state.processes.find(id) == nullptr || kernel.get_affinity(id, cpus) != 0) return {};
  const std::optional<std::string> real = try_read_file(fmt::format("/proc/{}/status", id));
  if (!real) return std::nullopt;
  std::vector<std::string> lines;
  for (const std::string_view line : split(*real, '\n')) {
    lines.push_back(line.starts_with("Cpus_allowed:")
                        ? "Cpus_allowed:\t" + mask_text(cpus, kernel.machine().possible)
                    : line.starts_with("Cpus_allowed_list:")
                        ? "Cpus_allowed_list:\t" + cpus.to_string()
                        : std::string(line));
  }
  return join(lines, "\n");
}

// The machine's CPUs or nodes, if the path is where one of the host's cgroups lists its own.
std::optional<std::string> cpuset_text(Call& call, const std::string& path) {
  constexpr std::string_view kPrefix = "/cpuset.";
  const std::size_t at = path.rfind(kPrefix);
  if (!path.starts_with("/sys/fs/cgroup/") || at == std::string::npos) return std::nullopt;
  const std::string name = path.substr(at + kPrefix.size());
  for (const auto& [noun, folder] : {std::pair{std::string("cpus"), "cpu"}, {"mems", "node"}}) {
    if (name != noun && name != noun + ".effective" && name != "effective_" + noun) continue;
    if (::access(path.c_str(), F_OK) != 0) break;
    return call.state.tree.find(fmt::format("/sys/devices/system/{}/online", folder), true).text;
  }
  return std::nullopt;
}

bool describes_the_hosts_cpus(std::string_view path) {
  return path == "/proc/stat" || path == "/proc/interrupts" || path.starts_with("/dev/cpu/");
}

Reply open_path(Call& call, PathArgument where, int flags) {
  TreeNode node = look_up(call, where, (flags & O_NOFOLLOW) != 0 ? AT_SYMLINK_NOFOLLOW : 0);
  if (node.kind == NodeKind::kHosts) {
    std::optional<std::string> text = thread_status(call, node.path);
    if (!text && (flags & O_ACCMODE) == O_RDONLY) text = cpuset_text(call, node.path);
    if (text) {
      node = {NodeKind::kFile, node.path, std::move(*text)};
    } else if (describes_the_hosts_cpus(node.path)) {
      say_once(call.state.notes, "The program opened " + node.path + ", which is the host's.");
    }
  }
  if (const std::optional<Reply> reply = unless_present(node)) return *reply;
  const bool is_folder = node.kind == NodeKind::kFolder;
  if (!is_folder && (flags & O_DIRECTORY) != 0) return -ENOTDIR;
  if (node.kind == NodeKind::kLink && (flags & O_PATH) == 0) return -ELOOP;
  if ((flags & O_ACCMODE) != O_RDONLY) return is_folder ? -EISDIR : -EACCES;

  ServedDescriptor descriptor{.file = std::make_shared<ServedNode>(ServedNode{node}),
                              .close_on_exec = (flags & O_CLOEXEC) != 0};
  if (node.kind != NodeKind::kFile) return call.give(std::move(descriptor));
  const Descriptor file(::memfd_create("machine", MFD_CLOEXEC));
  if (!file || ::pwrite(file.get(), node.text.data(), node.text.size(), 0) < 0) {
    throw_errno("cannot serve " + node.path);
  }
  return call.give(std::move(descriptor), file.get());
}

Reply open_path_by_openat2(Call& call) {
  const std::optional<std::uint64_t> flags = call.memory.get<std::uint64_t>(call.arguments[2]);
  return flags ? open_path(call, path_at(call), static_cast<int>(*flags)) : kPassToKernel;
}

std::uint16_t mode_of(const TreeNode& node) {
  return node.kind == NodeKind::kFile     ? S_IFREG | 0444
         : node.kind == NodeKind::kFolder ? S_IFDIR | 0555
                                          : S_IFLNK | 0777;
}

std::uint64_t inode_of(const TreeNode& node) { return std::hash<std::string>()(node.path) | 1; }

constexpr int kTreeBlockSize = 4096;

Reply stat_path(Call& call, PathArgument where, std::uint64_t status_at, int flags) {
  const TreeNode node = look_up(call, where, flags);
  if (const std::optional<Reply> reply = unless_present(node)) return *reply;
  struct stat status {};
  status.st_ino = inode_of(node);
  status.st_mode = mode_of(node);
  status.st_nlink = 1;
  status.st_size = std::ssize(node.text);
  status.st_blksize = kTreeBlockSize;
  return call.memory.put(status_at, status) ? 0 : -EFAULT;
}

Reply stat_path_by_statx(Call& call) {
  const TreeNode node = look_up(call, path_at(call), call.integer(2));
  if (const std::optional<Reply> reply = unless_present(node)) return *reply;
  struct statx status {};
  status.stx_mask = STATX_BASIC_STATS;
  status.stx_ino = inode_of(node);
  status.stx_mode = mode_of(node);
  status.stx_nlink = 1;
  status.stx_size = node.text.size();
  status.stx_blksize = kTreeBlockSize;
  return call.memory.put(call.arguments[4], status) ? 0 : -EFAULT;
}

Reply access_path(Call& call, PathArgument where, int mode, int flags = 0) {
  const TreeNode node = look_up(call, where, flags);
  if (const std::optional<Reply> reply = unless_present(node)) return *reply;
  return (mode & ~mode_of(node)) == 0 ? 0 : -EACCES;
}

Reply read_link(Call& call, PathArgument where, std::uint64_t buffer, int size) {
  const TreeNode node = look_up(call, where, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);
  if (const std::optional<Reply> reply = unless_present(node)) return *reply;
  if (node.kind != NodeKind::kLink || size <= 0) return -EINVAL;
  const std::string target = node.text.substr(0, static_cast<std::size_t>(size));
  return call.memory.write(buffer, std::as_bytes(std::span(target))) ? std::ssize(target) : -EFAULT;
}

Reply refuse_attributes(Call& call) {
  return unless_present(look_up(call, plain_path(call))).value_or(-EOPNOTSUPP);
}

// The real kernel would apply such a call to the host's /sys or, if its path is relative, to the
// last real folder that the program was in. `kAt` are the arguments that hold its paths.
template <std::size_t... kAt>
Reply change_paths(Call& call) {
  const bool is_ours =
      (... || (look_up(call, {AT_FDCWD, call.arguments[kAt]}).kind != NodeKind::kHosts));
  return is_ours ? Reply(-EROFS) : kPassToKernel;
}

// The same where a folder comes before each path.
template <std::size_t... kAt>
Reply change_paths_at(Call& call) {
  const auto is_ours = [&](std::size_t at) {
    const PathArgument where{call.integer(at - 1), call.arguments.at(at)};
    return look_up(call, where, AT_EMPTY_PATH).kind != NodeKind::kHosts;
  };
  return (... || is_ours(kAt)) ? Reply(-EROFS) : kPassToKernel;
}

ServedNode* open_folder(Call& call) {
  const ServedDescriptor* open = call.find(call.integer(0));
  if (open == nullptr || !open->file || open->file->node.kind != NodeKind::kFolder) return nullptr;
  call.role = CallRole::kOther;
  return open->file.get();
}

Reply read_folder(Call& call) {
  ServedNode* folder = open_folder(call);
  if (folder == nullptr) return kPassToKernel;
  std::vector<std::string>& names = folder->names;
  if (names.empty()) {
    names = call.state.tree.list(folder->node.path);
    names.insert(names.begin(), {".", ".."});
  }
  constexpr std::size_t kHead = offsetof(dirent64, d_name);
  std::string records;
  std::size_t next = folder->position;
  for (; next < names.size(); ++next) {
    const std::size_t size = (kHead + names[next].size() + 8) / 8 * 8;
    if (records.size() + size > static_cast<unsigned>(call.arguments[2])) break;
    TreeNode node = call.state.tree.find(folder->node.path + "/" + names[next], false);
    if (node.kind == NodeKind::kHosts) node.kind = NodeKind::kFolder;
    const dirent64 head{.d_ino = inode_of(node),
                        .d_off = static_cast<off64_t>(next + 1),
                        .d_reclen = static_cast<unsigned short>(size),
                        .d_type = static_cast<unsigned char>(IFTODT(mode_of(node)))};
    records.append(reinterpret_cast<const char*>(&head), kHead).append(names[next]);
    records.append(size - kHead - names[next].size(), '\0');
  }
  if (records.empty() && next < names.size()) return -EINVAL;
  if (!call.memory.write(call.arguments[1], std::as_bytes(std::span(records)))) return -EFAULT;
  folder->position = next;
  return std::ssize(records);
}

Reply seek_in_folder(Call& call) {
  ServedNode* folder = open_folder(call);
  if (folder == nullptr) return kPassToKernel;
  const auto position = static_cast<std::int64_t>(call.arguments[1]);
  if (position < 0) return -EINVAL;
  folder->position = call.arguments[1];
  return position;
}

Reply enter_folder(Call& call, PathArgument where, int flags = 0) {
  const TreeNode node = look_up(call, where, flags);
  if (node.kind == NodeKind::kAbsent) return -ENOENT;
  std::optional<std::string>& folder = call.thread.process->folder;
  if (node.kind == NodeKind::kHosts) {
    std::error_code error;
    if (node.path.empty() || std::filesystem::is_directory(node.path, error)) folder.reset();
    return kPassToKernel;
  }
  if (node.kind != NodeKind::kFolder) return -ENOTDIR;
  folder = node.path;
  return 0;
}

Reply name_current_folder(Call& call) {
  const std::optional<std::string>& folder = call.thread.process->folder;
  if (!folder) return kPassToKernel;
  const std::span name(folder->c_str(), folder->size() + 1);
  if (name.size() > call.arguments[1]) return -ERANGE;
  return call.memory.write(call.arguments[0], std::as_bytes(name)) ? std::ssize(name) : -EFAULT;
}

}  // namespace

std::vector<Route> file_calls() {
  return {
      {{"open"}, [](Call& c) { return open_path(c, plain_path(c), c.integer(1)); }},
      {{"creat"}, [](Call& c) { return open_path(c, plain_path(c), O_WRONLY); }},
      {{"openat"}, [](Call& c) { return open_path(c, path_at(c), c.integer(2)); }},
      {{"openat2"}, open_path_by_openat2},
      {{"stat"}, [](Call& c) { return stat_path(c, plain_path(c), c.arguments[1], 0); }},
      {{"lstat"},
       [](Call& c) { return stat_path(c, plain_path(c), c.arguments[1], AT_SYMLINK_NOFOLLOW); }},
      {{"fstat"},
       [](Call& c) {
         return stat_path(c, {c.integer(0), 0}, c.arguments[1], AT_EMPTY_PATH);
       }},
      {{"newfstatat"},
       [](Call& c) { return stat_path(c, path_at(c), c.arguments[2], c.integer(3)); }},
      {{"statx"}, stat_path_by_statx},
      {{"access"}, [](Call& c) { return access_path(c, plain_path(c), c.integer(1)); }},
      {{"faccessat"}, [](Call& c) { return access_path(c, path_at(c), c.integer(2)); }},
      {{"faccessat2"},
       [](Call& c) { return access_path(c, path_at(c), c.integer(2), c.integer(3)); }},
      {{"readlink"},
       [](Call& c) { return read_link(c, plain_path(c), c.arguments[1], c.integer(2)); }},
      {{"readlinkat"},
       [](Call& c) { return read_link(c, path_at(c), c.arguments[2], c.integer(3)); }},
      {{"getxattr"}, refuse_attributes},
      {{"lgetxattr"}, refuse_attributes},
      {{"listxattr"}, refuse_attributes},
      {{"llistxattr"}, refuse_attributes},
      {{"chmod"}, change_paths<0>},
      {{"chown"}, change_paths<0>},
      {{"lchown"}, change_paths<0>},
      {{"lremovexattr"}, change_paths<0>},
      {{"lsetxattr"}, change_paths<0>},
      {{"mkdir"}, change_paths<0>},
      {{"mknod"}, change_paths<0>},
      {{"removexattr"}, change_paths<0>},
      {{"rmdir"}, change_paths<0>},
      {{"setxattr"}, change_paths<0>},
      {{"truncate"}, change_paths<0>},
      {{"unlink"}, change_paths<0>},
      {{"utime"}, change_paths<0>},
      {{"utimes"}, change_paths<0>},
      {{"link"}, change_paths<0, 1>},
      {{"rename"}, change_paths<0, 1>},
      {{"symlink"}, change_paths<1>},
      {{"fchmodat"}, change_paths_at<1>},
      {{"fchownat"}, change_paths_at<1>},
      {{"futimesat"}, change_paths_at<1>},
      {{"mkdirat"}, change_paths_at<1>},
      {{"mknodat"}, change_paths_at<1>},
      {{"unlinkat"}, change_paths_at<1>},
      {{"utimensat"}, change_paths_at<1>},
      {{"linkat"}, change_paths_at<1, 3>},
      {{"renameat"}, change_paths_at<1, 3>},
      {{"renameat2"}, change_paths_at<1, 3>},
      {{"symlinkat"}, change_paths_at<2>},
      {{"getdents64"}, read_folder},
      {{"lseek", 2, kWholeInt, SEEK_SET}, seek_in_folder},
      {{"chdir"}, [](Call& c) { return enter_folder(c, plain_path(c)); }},
      {{"fchdir"},
       [](Call& c) {
         return enter_folder(c, {c.integer(0), 0}, AT_EMPTY_PATH);
       }},
      {{"getcwd"}, name_current_folder},
  };
}

}  // namespace perfrig::harness
