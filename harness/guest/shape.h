// The machine that a guest sees: its CPUs, and the oddities that real machines have.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness {

struct GuestShape {
  // One byte of APIC id, less the broadcast address: all that QEMU emulates.
  static constexpr int kMostCpus = 255;

  // What parse_shape() reads back; it has no comma, so that it can be a variant's tag.
  std::string name;
  int sockets = 1;
  // In each socket, die and core.
  int dies = 1;
  int cores = 1;
  int threads = 1;
  // The CPUs that the kernel starts, if not all.
  int online = 0;
  // The CPUs that the kernel makes room for, if more than there are.
  int possible = 0;
  // A second NUMA node, with memory and no CPU.
  bool memory_node = false;
  // QEMU's CPU model, if the shape depends on one.
  std::string model;

  int present_cpus() const { return sockets * dies * cores * threads; }
  int online_cpus() const { return online > 0 ? online : present_cpus(); }
};

// One socket of `cpus` cores. Throws InputError if no guest can have that many.
GuestShape plain_shape(int cpus);

// One of shape_names(), a number of CPUs, "sockets=2,dies=2,cores=2,threads=2" with any of the
// four left out, or the same as "2x2x2x2". Throws InputError.
GuestShape parse_shape(std::string_view text);

std::vector<std::string> shape_names();

}  // namespace perfrig::harness
