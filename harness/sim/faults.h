// What a user can make go wrong on a simulated machine.
#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "harness/sim/admission.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness {

struct FaultyEvents {
  // If empty, all.
  std::vector<EventCode> events;
  std::optional<Cpu> cpu;

  bool include(const KnownEvent& event, std::optional<Cpu> on,
               const std::vector<SimPmu>& pmus) const;
};

struct RefusedOpen {
  FaultyEvents which;
  int code = 0;
  bool has_happened = false;
};

// These find no counter whenever they are pinned and enabled.
struct PinnedInError {
  FaultyEvents which;
  bool has_happened = false;
};

// Halfway through this step of the clock, counted from 1.
struct GoesOffline {
  Cpu cpu{};
  std::uint64_t step = 1;
};

struct FewDescriptors {
  DescriptorLimit limit;
};

// The user has no privilege, and perf_event_paranoid is this.
struct Unprivileged {
  int paranoid = 2;
};

struct NmiWatchdog {
  bool on = true;
};

// Of every core PMU.
struct NeedsExcludeGuest {};
struct NoExtendedTypes {};

using SimFault = std::variant<RefusedOpen, PinnedInError, GoesOffline, FewDescriptors, Unprivileged,
                              NmiWatchdog, NeedsExcludeGuest, NoExtendedTypes>;

inline constexpr std::string_view kFaultForms =
    "refuse:EVENT[@CPU][=ERRNO], pinned-error:EVENT[@CPU], offline:CPU[@STEP], "
    "descriptors:SOFT[:HARD], paranoid:LEVEL, watchdog:on, watchdog:off, needs-exclude-guest or "
    "no-extended-types";

// One of kFaultForms, where EVENT is as `stat -e` takes it on that machine, or `all`. Throws
// InputError.
SimFault parse_fault(std::string_view text, const Sysfs& sysfs);

}  // namespace perfrig::harness
