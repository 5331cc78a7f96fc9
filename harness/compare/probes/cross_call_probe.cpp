#include "harness/compare/probes/cross_call_probe.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// The flags are those of hard and soft interrupts, whose work is not that of the task they land on.
constexpr const char* kOwnCalls = "func.function != sched_ttwu_pending && !(common_flags & 24)";

// A mount that is attached nowhere, and ends with its descriptor.
Descriptor detached_tracefs() {
  const Descriptor context(::fsopen("tracefs", FSOPEN_CLOEXEC));
  if (!context || ::fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) {
    throw Unavailable(with_errno("cannot read tracefs", errno));
  }
  return Descriptor(::fsmount(context.get(), FSMOUNT_CLOEXEC, 0));
}

std::uint64_t cross_call_tracepoint() {
  Descriptor tracefs(::open("/sys/kernel/tracing", O_PATH | O_CLOEXEC));
  if (::faccessat(tracefs.get(), "events", X_OK, 0) != 0) tracefs = detached_tracefs();
  const std::optional<std::string> text =
      try_read_file(fmt::format("/proc/self/fd/{}/events/csd/csd_queue_cpu/id", tracefs.get()));
  const auto id = parse_number<std::uint64_t>(trim(text.value_or("")));
  if (!id) throw Unavailable("this kernel shows no tracepoint csd:csd_queue_cpu");
  return *id;
}

Descriptor open_cross_call_counter(CrossCallProbe::Of whom) {
  perf_event_attr attr{.type = PERF_TYPE_TRACEPOINT, .size = sizeof attr};
  attr.config = cross_call_tracepoint();
  // This thread's own counter then stays off, and its children's copies start when they exec.
  if (whom == CrossCallProbe::Of::kItsPrograms) {
    attr.disabled = attr.inherit = attr.enable_on_exec = 1;
  }
  Descriptor counter(
      static_cast<int>(::syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!counter || ::ioctl(counter.get(), PERF_EVENT_IOC_SET_FILTER, kOwnCalls) != 0) {
    throw Unavailable(with_errno("cannot count csd:csd_queue_cpu", errno));
  }
  return counter;
}

}  // namespace

CrossCallProbe::CrossCallProbe(Of whom) {
  try {
    if (whom == Of::kItsPrograms) not_inherited_ = open_cross_call_counter(Of::kThisThread);
    counter_ = open_cross_call_counter(whom);
  } catch (const Unavailable& error) {
    why_not_ = fmt::format(
        "Cross-CPU calls were not counted: {}. IPIs include other programs', and miss the calls "
        "that an idle CPU takes by polling.",
        error.what());
  }
}

std::optional<std::uint64_t> CrossCallProbe::count() const {
  std::uint64_t calls = 0;
  if (!counter_ || ::read(counter_.get(), &calls, sizeof calls) != sizeof calls) return {};
  return calls;
}

}  // namespace perfrig::harness
