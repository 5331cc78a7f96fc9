#include "harness/snapshots/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "harness/snapshots/archive.h"
#include "harness/snapshots/built_in.h"
#include "harness/snapshots/platform_facts.h"
#include "harness/system/memory.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

std::unique_ptr<Sysfs> open_snapshot_folder(const std::string& path) {
  const auto tree = [](const std::string& root) {
    return std::make_unique<FolderSysfs>(root, FolderSysfs::Links::kStayInside);
  };
  const std::unique_ptr<Sysfs> top = tree(path);
  // `above` is empty, or ends in a slash.
  const auto with_proc = [&](const std::string& above) {
    const auto proc = [&](const std::string& file) -> std::optional<std::string> {
      try {
        return top->read(join({above, "proc/", file}, ""));
      } catch (const InputError&) {
        // The cpuinfo of a very large machine is past the limit, and the rest is of use without it.
        return std::nullopt;
      }
    };
    return with_facts(tree(path + "/" + above + "sys"), facts_from_proc(proc));
  };
  // Asking `top` first keeps a link called sys from leading to this machine's.
  if (!top->list("sys").empty() && describes_a_machine(*tree(path + "/sys"))) {
    return with_proc("");
  }
  if (describes_a_machine(*top)) return tree(path);
  // The folder into which an archive with a top folder was unpacked.
  std::vector<std::string> roots;
  for (const std::string& name : top->list("")) {
    const std::string root = name + "/sys";
    if (!top->list(root).empty() && describes_a_machine(*tree(join({path, root}, "/")))) {
      roots.push_back(root);
    }
  }
  const std::string& root = the_only_root(roots);
  return with_proc(root.substr(0, root.rfind("sys")));
}

}  // namespace

bool describes_a_machine(const Sysfs& sysfs) {
  if (sysfs.read(kUnfinishedMark)) throw InputError("the capture was cut short; capture again");
  return !sysfs.list(kCpuFolder).empty() || !sysfs.list(kPmuFolder).empty();
}

std::unique_ptr<Sysfs> open_snapshot(const std::string& path) {
  const Activity reading("reading the snapshot " + path);
  const Descriptor file(path == "-" ? ::dup(STDIN_FILENO)
                                    : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) {
    const int code = errno;
    std::string hint;
    if (code == ENOENT && path.find_first_of("./") == path.npos) {
      if (auto tree = built_in_machine(path))
        return std::make_unique<MemorySysfs>(*std::move(tree));
      std::vector<std::string> names;
      for (const BuiltInMachine& machine : built_in_machines()) names.emplace_back(machine.name);
      hint = "; the built-in machines are " + join(names, ", ");
    }
    throw InputError(with_errno("cannot read the snapshot " + path, code) + hint, code);
  }
  try {
    if (S_ISDIR(status.st_mode)) return open_snapshot_folder(path);
    return std::make_unique<MemorySysfs>(read_snapshot_file(file.get()));
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what(), error.code());
  }
}

}  // namespace perfrig::harness
