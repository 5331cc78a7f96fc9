// A CPU mask as the scheduler takes it. It is sized at run time, since cpu_set_t stops at 1,024.
#pragma once

#include <sched.h>

#include <span>
#include <vector>

#include "perfrig/cpumap/cpu_map.h"

namespace perfrig {

class AffinityMask {
 public:
  explicit AffinityMask(std::span<const Cpu> cpus);
  // No CPU, with room for `bits` of them.
  explicit AffinityMask(std::size_t bits);

  // Allocates only if `cpu` lies past the room that the mask has.
  void set_only(Cpu cpu);

  std::size_t bytes() const { return words_.size() * sizeof(unsigned long); }
  cpu_set_t* get() { return reinterpret_cast<cpu_set_t*>(words_.data()); }
  CpuMap cpus() const;

 private:
  std::vector<unsigned long> words_;
};

}  // namespace perfrig
