// The files that a served program finds in place of the host's: a snapshot, with what every real
// sysfs has and a snapshot may leave out. It lives in memory, so that nothing can be left on disk.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "harness/sim/sim_machine.h"

namespace perfrig::harness {

struct TreeNode {
  enum class Kind { kHosts, kAbsent, kFile, kFolder, kLink };
  Kind kind = Kind::kHosts;
  // Absolute, with no link or dots on the way.
  std::string path;
  // A file's content, or a link's target.
  std::string text;
};

class MachineTree {
 public:
  // Both must outlive the tree, which follows the machine's online CPUs.
  MachineTree(const Sysfs& sysfs, const SimMachine& machine);

  // `path` is absolute. A link at its end is followed only on request.
  TreeNode find(std::string_view path, bool follow);
  // Sorted.
  std::vector<std::string> list(const std::string& folder) const;
  // The CPU's NUMA node; 0 if the machine names none.
  int node_of(Cpu cpu) const;

 private:
  void add_name(std::string path);
  void add_links();
  void add_files();
  TreeNode node_at(std::string path) const;
  std::optional<std::string> from_twin(const std::string& folder, std::string_view name) const;

  const Sysfs& sysfs_;
  const SimMachine& machine_;
  // Those that `files_` describes.
  CpuMap online_;
  // These are by absolute path, and hide what the snapshot has there.
  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> links_;
  std::map<std::string, std::set<std::string>> names_;
  std::map<Cpu, int> nodes_;
};

// Whether the path lies in a part of /sys that a machine replaces as a whole.
bool is_machines_sysfs(std::string_view path);

// As sysfs and /proc spell a mask, such as "3f,ffffffff", on a machine with those possible CPUs.
std::string mask_text(const CpuMap& cpus, const CpuMap& possible);

}  // namespace perfrig::harness
