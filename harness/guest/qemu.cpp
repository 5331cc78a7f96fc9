#include "harness/guest/qemu.h"

#include <fmt/format.h>
#include <unistd.h>

#include "harness/system/process.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

struct QemuBoard {
  const char* program;
  const char* package;
  const char* machine;
  const char* emulated_cpu;
  // The device for the answers, and the guest's names for the console and for it.
  const char* serial_device;
  const char* console;
  const char* port;
};

QemuBoard board_of(const Guest& guest) {
  if (guest.architecture == GuestArchitecture::kArm64) {
    return {"qemu-system-aarch64",
            "qemu-system-arm",
            "virt,gic-version=3",
            "cortex-a57,pmu=on",
            "pci-serial",
            "ttyAMA0",
            "ttyS0"};
  }
  return {"qemu-system-x86_64", "qemu-system-x86", "pc",   "Nehalem",
          "isa-serial,index=1", "ttyS0",           "ttyS1"};
}

std::string cpu_model(const Guest& guest) {
  const bool kvm = guest.accelerator == Accelerator::kKvm;
  std::string model = guest.shape.model;
  if (model.empty()) model = kvm ? "host" : board_of(guest).emulated_cpu;
  if (kvm || guest.architecture != GuestArchitecture::kAmd64) return model;
  // No warning for each feature that the emulator lacks, which would bury a failure's cause.
  model += ",check=off";
  // Dies make 0x1f the highest CPUID leaf, and that leaf answers for every unknown one. QEMU 10
  // aborts if such a question comes with a large subleaf, as one does early in each boot.
  if (guest.shape.dies > 1) model += ",min-level=0x20";
  return model;
}

std::string kernel_arguments(const Guest& guest) {
  const QemuBoard board = board_of(guest);
  std::string line = fmt::format(
      "console={} PERFRIG_PORT={} quiet panic=-1 oops=panic cryptomgr.notests no_timer_check",
      board.console, board.port);
  if (guest.accelerator == Accelerator::kEmulation) {
    // The CPUs take turns on one thread, which every watchdog mistakes for a fault. Mitigations
    // would only slow the emulator.
    line += " tsc=reliable nowatchdog rcupdate.rcu_cpu_stall_suppress=1 mitigations=off";
  }
  if (guest.shape.online > 0) line += fmt::format(" maxcpus={}", guest.shape.online);
  if (guest.shape.possible > 0) line += fmt::format(" possible_cpus={}", guest.shape.possible);
  return line;
}

}  // namespace

void require_qemu(const Guest& guest) {
  const QemuBoard board = board_of(guest);
  if (!find_program(board.program)) {
    throw Unavailable(fmt::format("cannot start a guest: {} is not in PATH; install Debian's {}",
                                  board.program, board.package));
  }
  if (guest.accelerator == Accelerator::kKvm && ::access("/dev/kvm", R_OK | W_OK) != 0) {
    throw Unavailable(with_errno("cannot use /dev/kvm", errno) +
                      "; join the group kvm, or leave out --accel kvm");
  }
}

std::vector<std::string> qemu_arguments(const Guest& guest, const std::string& kernel,
                                        const std::string& initramfs, std::size_t initramfs_size) {
  const QemuBoard board = board_of(guest);
  const GuestShape& shape = guest.shape;
  const bool kvm = guest.accelerator == Accelerator::kKvm;
  // The files are in memory twice while they are unpacked, and may fill only half of it.
  const std::size_t memory_mib =
      1024 + 8 * static_cast<std::size_t>(shape.present_cpus()) + 4 * (initramfs_size / kMebibyte);

  std::vector<std::string> arguments{board.program, "-nodefaults", "-no-user-config", "-no-reboot"};
  const auto add = [&](const char* option, const std::string& value) {
    arguments.insert(arguments.end(), {option, value});
  };
  add("-display", "none");
  add("-machine", board.machine);
  // With a thread for each CPU, about one boot in eight panics or hangs.
  add("-accel", kvm ? "kvm" : "tcg,thread=single");
  add("-cpu", cpu_model(guest));
  add("-smp", fmt::format("{},sockets={},dies={},cores={},threads={}", shape.present_cpus(),
                          shape.sockets, shape.dies, shape.cores, shape.threads));
  add("-m", std::to_string(memory_mib));
  if (shape.memory_node) {
    for (const int node : {0, 1}) {
      add("-object", fmt::format("memory-backend-ram,id=ram{},size={}M", node, memory_mib / 2));
    }
    add("-numa", fmt::format("node,memdev=ram0,cpus=0-{}", shape.present_cpus() - 1));
    add("-numa", "node,memdev=ram1");
  }
  add("-serial", "file:/dev/stderr");
  add("-chardev", "file,id=answers,path=/dev/stdout");
  add("-device", fmt::format("{},chardev=answers", board.serial_device));
  add("-kernel", kernel);
  add("-initrd", initramfs);
  add("-append", kernel_arguments(guest));
  return arguments;
}

}  // namespace perfrig::harness
