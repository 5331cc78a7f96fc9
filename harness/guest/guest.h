// Runs commands as root on a real kernel in QEMU. The guest has no disk and no network, needs no
// privilege on the host, and leaves no process or file behind however the caller leaves.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/guest/shape.h"

namespace perfrig::harness {

enum class Accelerator { kEmulation, kKvm };

enum class GuestArchitecture {
  kAmd64,
  kArm64,
#ifdef __aarch64__
  kNative = kArm64,
#else
  kNative = kAmd64,
#endif
};

struct Guest {
  GuestShape shape = plain_shape(2);
  // An image's path, or a series of Debian's such as "6.1". Empty for the shape's default.
  std::string kernel;
  Accelerator accelerator = Accelerator::kEmulation;
  // The programs of a foreign guest must be static, and one of them must be named busybox.
  GuestArchitecture architecture = GuestArchitecture::kNative;
  // For the boot and for each step, in place of their own limits; 0 leaves those.
  std::chrono::seconds limit{};
};

struct GuestStep {
  // For progress and messages.
  std::string title;
  // The first is looked up among the job's programs, as they are spelt there, and then in BusyBox.
  std::vector<std::string> arguments;
  // Files that the step writes, to bring back.
  std::vector<std::string> fetch;
  // A step that takes longer counts as a hang of the guest.
  std::chrono::seconds limit = std::chrono::minutes(10);
};

// Programs and files have the same paths in the guest as on the host, and every step starts in
// the host's current folder.
struct GuestJob {
  // Paths, or names in PATH. Each comes with its libraries.
  std::vector<std::string> programs;
  // Files, or folders with all that is in them.
  std::vector<std::string> files;
  std::vector<GuestStep> steps;
};

struct StepResult {
  int status = 0;
  std::string out;
  std::string err;
  // Those of `fetch` that exist, by path.
  std::map<std::string, std::string> files;
};

// Boots the guest and calls `on_step` as each step ends, with the step's position. Throws
// Unavailable without QEMU, BusyBox or a kernel; InputError for a program, file or kernel that
// cannot be used; Error, with the console's last lines, for a panic or a hang; and Interrupted.
void run_in_guest(const Guest& guest, const GuestJob& job,
                  const std::function<void(std::size_t, StepResult)>& on_step);

}  // namespace perfrig::harness
