#include "harness/guest/guest.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "harness/guest/answers.h"
#include "harness/guest/initramfs.h"
#include "harness/guest/kernel_image.h"
#include "harness/guest/qemu.h"
#include "harness/system/interrupt.h"
#include "harness/system/process.h"
#include "harness/system/progress.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using StepHandler = std::function<void(std::size_t, StepResult)>;

// Follows one guest through its stages: the boot, and then each step.
class GuestWatch {
 public:
  GuestWatch(const Guest& guest, const GuestJob& job, const StepHandler& on_step)
      : guest_(guest), job_(job), on_step_(on_step), answers_(job.steps) {}
  GuestWatch(const GuestWatch&) = delete;
  GuestWatch& operator=(const GuestWatch&) = delete;
  ~GuestWatch() { show_progress(""); }

  // Takes what QEMU has written so far, and says whether there is more to wait for.
  bool follow(const Finished& qemu) {
    constexpr std::size_t kConsoleKept = 64 * std::size_t{1024};
    console_ = qemu.err.substr(qemu.err.size() - std::min(qemu.err.size(), kConsoleKept));
    const auto stage_before = std::pair(answers_.booted(), answers_.steps_done());
    while (std::optional<StepResult> result = answers_.next(qemu.out)) {
      on_step_(answers_.steps_done() - 1, std::move(*result));
    }
    if (answers_.complete()) return false;
    if (stage_before != std::pair(answers_.booted(), answers_.steps_done()))
      stage_start_ = qemu.wall;
    const auto taken = std::chrono::duration_cast<std::chrono::seconds>(qemu.wall - stage_start_);
    if (taken >= limit()) {
      throw Error(describe(fmt::format("did not answer within {} s", limit().count()),
                           "; if it is only slow, raise --guest-limit"));
    }
    show_progress(fmt::format("guest of {} CPUs, {} s: {}", guest_.shape.online_cpus(),
                              taken.count(), stage()));
    return true;
  }

  bool panicked_in_boot() const {
    return !answers_.booted() && console_.find(kPanic) != std::string::npos;
  }

  // For a QEMU that ended before the last step did. After a panic its status is 0.
  [[noreturn]] void throw_early_end(const Finished& qemu) const {
    const std::size_t panic = console_.find(kPanic);
    if (panic != std::string::npos) {
      const std::string_view line = split(std::string_view(console_).substr(panic), '\n').front();
      throw Error(describe("panicked", fmt::format(": {}", trim(line))));
    }
    if (qemu.status == 0) throw Error(describe("stopped", ""));
    throw Error(describe("ended", fmt::format(": QEMU's exit status is {}", qemu.status)));
  }

  std::string describe(std::string_view event, std::string_view more) const {
    constexpr std::size_t kLinesShown = 20;
    std::vector<std::string> lines;
    for (const std::string_view line : split(console_, '\n')) {
      if (!trim(line).empty()) lines.emplace_back(trim(line));
    }
    if (lines.size() > kLinesShown) lines.erase(lines.begin(), lines.end() - kLinesShown);
    return fmt::format("the guest of {} CPUs {} during {}{}\n{}", guest_.shape.online_cpus(), event,
                       stage(), more,
                       lines.empty() ? "Its console is empty."
                                     : "The last lines of its console:\n  " + join(lines, "\n  "));
  }

 private:
  static constexpr std::string_view kPanic = "Kernel panic";

  std::string stage() const {
    if (!answers_.booted()) return "its boot";
    const GuestStep& step = job_.steps[answers_.steps_done()];
    return fmt::format("step {} of {} ({})", answers_.steps_done() + 1, job_.steps.size(),
                       step.title.empty() ? step.arguments.front() : step.title);
  }

  std::chrono::seconds limit() const {
    if (guest_.limit.count() > 0) return guest_.limit;
    if (answers_.booted()) return job_.steps[answers_.steps_done()].limit;
    // Some thirty times what an idle host needs.
    return std::chrono::seconds(120 + 10 * guest_.shape.online_cpus());
  }

  const Guest& guest_;
  const GuestJob& job_;
  const StepHandler& on_step_;
  GuestAnswers answers_;
  std::string console_;
  std::chrono::nanoseconds stage_start_{};
};

}  // namespace

void run_in_guest(const Guest& guest, const GuestJob& job, const StepHandler& on_step) {
  require_qemu(guest);
  const std::string kernel = kernel_image(guest);
  const Initramfs initramfs = build_initramfs(job);
  const int fd = initramfs.file.get();
  const std::vector<std::string> arguments =
      qemu_arguments(guest, kernel, fmt::format("/dev/fd/{}", fd), initramfs.size);
  // The emulator breaks a sound kernel's boot once in some hundreds. A kernel of the user's own is
  // under test, so its first panic counts.
  int boots_left = guest.accelerator == Accelerator::kEmulation && kernel != guest.kernel ? 2 : 1;
  for (;;) {
    GuestWatch watch(guest, job, on_step);
    try {
      const Finished qemu =
          run_command({.arguments = arguments,
                       // Each stage has a limit of its own.
                       .limit = std::chrono::years(1),
                       .before_exec = [fd] { ::fcntl(fd, F_SETFD, 0); },
                       .watch = [&](const Finished& so_far) { return watch.follow(so_far); }});
      if (!watch.follow(qemu)) return;
      if (--boots_left == 0 || !watch.panicked_in_boot()) watch.throw_early_end(qemu);
    } catch (const Interrupted& interrupted) {
      throw Interrupted(interrupted.signal(), watch.describe("was interrupted", ""));
    }
    show_progress("");
    std::fputs("perfrig: the emulated guest panicked during its boot; booting it again\n", stderr);
  }
}

}  // namespace perfrig::harness
