#include "harness/snapshots/generator.h"

#include <fmt/format.h>

#include <cstdint>
#include <vector>

#include "harness/system/memory.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

class MachineGenerator {
 public:
  MachineGenerator(const MachineShape& shape, int cpus)
      : shape_(shape), cpus_(cpus), all_cores_(cpus / shape.threads) {}

  MemorySysfs generate() && {
    const CpuMap present = CpuMap::first(static_cast<std::size_t>(cpus_));
    tree_.set(kCpuFolder + "/possible", present.to_string());
    tree_.set(kCpuFolder + "/present", present.to_string());
    tree_.set(kCpuFolder + "/online", subtract(present, shape_.offline).to_string());
    tree_.set(kCpuFolder + "/smt/active", shape_.threads > 1 ? "1" : "0");
    tree_.set(kPmuFolder + "/software/type", "1");
    for (const Cpu cpu : intersect(present, shape_.offline)) {
      tree_.set(cpu_folder(cpu) + "/online", "0");
    }
    for (int package = 0; package < shape_.packages; ++package) add_package(package);
    return std::move(tree_);
  }

 private:
  // A unit, numbered across the machine, and its online CPUs as sysfs spells them.
  struct Spelt {
    int index;
    std::string cpus;
  };

  CpuMap cpus_of_cores(int first, int count) const {
    std::vector<Cpu> cpus;
    for (int core = first; core < first + count; ++core) {
      for (int thread = 0; thread < shape_.threads; ++thread) {
        cpus.push_back(Cpu{shape_.adjacent_threads ? core * shape_.threads + thread
                                                   : thread * all_cores_ + core});
      }
    }
    return subtract(CpuMap(std::move(cpus)), shape_.offline);
  }

  Spelt spell(int index, int cores_each) const {
    const CpuMap cpus = cpus_of_cores(index * cores_each, cores_each);
    if (!shape_.masks) return {index, cpus.to_string()};
    std::vector<std::uint32_t> bits(static_cast<std::size_t>(cpus_ + 31) / 32);
    for (const Cpu cpu : cpus) {
      bits[static_cast<std::size_t>(number(cpu) / 32)] |= 1U << (number(cpu) % 32);
    }
    std::string mask;
    for (std::size_t word = bits.size(); word-- > 0;) {
      mask += fmt::format("{}{:08x}", mask.empty() ? "" : ",", bits[word]);
    }
    return {index, mask};
  }

  void add_package(int index) {
    const Spelt package = spell(index, shape_.dies * shape_.cores);
    for (int d = index * shape_.dies; d < (index + 1) * shape_.dies; ++d) {
      const Spelt die = spell(d, shape_.cores);
      tree_.set(fmt::format("{}/node{}/{}", kNodeFolder, d, shape_.masks ? "cpumap" : "cpulist"),
                die.cpus);
      for (int c = d * shape_.cores; c < (d + 1) * shape_.cores; ++c) {
        const Spelt core = spell(c, 1);
        for (const Cpu cpu : cpus_of_cores(c, 1)) add_cpu(cpu_folder(cpu), package, die, core);
      }
    }
  }

  void add_cpu(const std::string& folder, const Spelt& package, const Spelt& die,
               const Spelt& core) {
    const std::string topology = folder + "/topology/";
    const char* list = shape_.masks ? "" : "_list";
    tree_.set(topology + "physical_package_id", std::to_string(package.index));
    tree_.set(topology + "core_siblings" + list, package.cpus);
    tree_.set(topology + "die_id", std::to_string(die.index % shape_.dies));
    tree_.set(topology + "die_cpus" + list, die.cpus);
    tree_.set(topology + "core_id", std::to_string(core.index % (shape_.dies * shape_.cores)));
    tree_.set(topology + "thread_siblings" + list, core.cpus);
    add_cache(folder + "/cache/index0/", "1", "Data", "32K", core);
    add_cache(folder + "/cache/index1/", "1", "Instruction", "32K", core);
    add_cache(folder + "/cache/index2/", "2", "Unified", "256K", core);
    add_cache(folder + "/cache/index3/", "3", "Unified", "10240K", die);
  }

  void add_cache(const std::string& folder, const char* level, const char* type, const char* size,
                 const Spelt& users) {
    tree_.set(folder + "level", level);
    tree_.set(folder + "type", type);
    tree_.set(folder + "size", size);
    tree_.set(folder + "id", std::to_string(users.index));
    tree_.set(folder + (shape_.masks ? "shared_cpu_map" : "shared_cpu_list"), users.cpus);
  }

  const MachineShape& shape_;
  int cpus_;
  int all_cores_;
  MemorySysfs tree_;
};

}  // namespace

MemorySysfs generate_machine(const MachineShape& shape) {
  // With more, the tree would be past a snapshot's limits.
  const int most = shape.masks ? 8192 : 16384;
  std::int64_t cpus = 1;
  for (const int count : {shape.packages, shape.dies, shape.cores, shape.threads}) {
    cpus *= count;
    if (cpus < 1 || cpus > most) {
      throw InputError(fmt::format("a generated machine has 1 to {} CPUs", most));
    }
  }
  if (CpuMap::first(static_cast<std::size_t>(cpus)).is_subset_of(shape.offline)) {
    throw InputError("a generated machine needs a CPU that is not offline");
  }
  const Activity generating(fmt::format("generating a machine of {} CPUs", cpus));
  return MachineGenerator(shape, static_cast<int>(cpus)).generate();
}

}  // namespace perfrig::harness
