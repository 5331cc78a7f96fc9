#include "harness/cli/guest_options.h"

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

void add_guest_options(CLI::App& command, GuestChoice& choice) {
  constexpr const char* kGroup = "Guests";
  command
      .add_option("--shape", choice.shapes,
                  "The guest's machine: " + join(shape_names(), ", ") +
                      ", a number of CPUs, or sockets=N,dies=N,cores=N,threads=N")
      ->type_name("GUEST")
      ->allow_extra_args(false)
      ->group(kGroup);
  command
      .add_option("--kernel", choice.kernels,
                  "A kernel image, or a series of Debian's to fetch (default: 6.12)")
      ->type_name("PATH|SERIES")
      ->allow_extra_args(false)
      ->group(kGroup);
  command
      .add_option_function<std::string>(
          "--accel",
          [&choice](const std::string& name) {
            choice.accelerator = name == "kvm" ? Accelerator::kKvm : Accelerator::kEmulation;
          },
          "tcg emulates (the default); only with kvm are a guest's times judged")
      ->transform(CLI::IsMember({"tcg", "kvm"}, CLI::ignore_case))
      ->group(kGroup);
  command
      .add_option("--guest-limit", choice.limit_seconds,
                  "How long the boot or one step may take before the guest counts as hung")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 1'000'000))
      ->group(kGroup);
}

void refuse_unused_guest_options(const GuestChoice& choice, bool on_guest) {
  if (!on_guest && !choice.empty()) {
    throw InputError("--shape, --kernel, --accel and --guest-limit are for guests; add --on guest");
  }
}

}  // namespace perfrig::harness
