#include "harness/guest/guest_run.h"

#include <fmt/format.h>

#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "harness/results/steps.h"
#include "harness/system/process.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

void run_perfrig_in_guest(const Guest& guest, GuestJob job,
                          const std::function<bool(const StepResult&)>& accept) {
  const std::string self = own_program();
  job.programs.push_back(self);
  for (GuestStep& step : job.steps) step.arguments.insert(step.arguments.begin(), self);
  run_in_guest(guest, job, [&](std::size_t, const StepResult& result) {
    if (accept(result)) return;
    constexpr std::string_view kOwnName = "perfrig: ";
    std::string_view said = trim(result.err);
    if (said.starts_with(kOwnName)) said.remove_prefix(kOwnName.size());
    const std::string message =
        fmt::format("in the guest of {} CPUs: {}", guest.shape.online_cpus(),
                    said.empty() ? fmt::format("status {}", result.status) : said);
    if (result.status == kExitBadInput) throw InputError(message);
    if (result.status == kExitSkipped) throw Unavailable(message);
    throw Error(message);
  });
}

Run results_from_guest(const TaggedGuest& guest, GuestJob job) {
  int number = 0;
  for (GuestStep& step : job.steps) {
    if (step.title.empty()) step.title = "perfrig " + step.arguments.at(0);
    step.fetch = {fmt::format("/perfrig/run-{}.json", ++number)};
    step.arguments.insert(step.arguments.end(), {"--quiet", "--json", step.fetch.front()});
  }
  Run run;
  const auto accept = [&](const StepResult& result) {
    if (result.files.empty()) return false;
    Run inner = parse_run(result.files.begin()->second, "the guest's run file");
    const bool agrees = exit_status(inner) == result.status;
    run.context = inner.context;
    run += seen_from_outside(std::move(inner), guest);
    return agrees;
  };
  run += attempt(
      [&] {
        run_perfrig_in_guest(guest.guest, std::move(job), accept);
        return Results();
      },
      Place::kGuest);
  return run;
}

Results seen_from_outside(Run inner, const TaggedGuest& guest) {
  const GuestShape& shape = guest.guest.shape;
  inner.versions[guest_entry(kGuestKernel, guest.variant)] = inner.context.kernel;
  if (shape.name != std::to_string(shape.present_cpus())) {
    inner.versions[guest_entry("guest shape", guest.variant)] = shape.name;
  }
  const auto move_out = [](Place& on) {
    if (on == Place::kHost) on = Place::kGuest;
  };
  const auto relabel = [&](Key& key) {
    move_out(key.on);
    key.variant.kernel = guest.variant.kernel;
    key.variant.shape = guest.variant.shape;
    key.variant.emulated =
        guest.guest.accelerator == Accelerator::kEmulation && key.metric.is_time();
  };
  for (Measurement& row : inner.measurements) relabel(row.key);
  for (Verdict& verdict : inner.verdicts) relabel(verdict.key);
  std::erase_if(inner.verdicts, [](const Verdict& it) { return it.key.variant.emulated; });
  for (Check& check : inner.checks) move_out(check.on);
  for (BreakEven& point : inner.break_even) move_out(point.on);
  for (Unfinished& part : inner.unfinished) part.on = Place::kGuest;
  for (Attachment& attachment : inner.attachments) {
    attachment.title = guest_entry(attachment.title.c_str(), guest.variant);
    attachment.on = Place::kGuest;
  }
  for (std::string& note : inner.notes) note.insert(0, guest_entry("Guest", guest.variant) + ": ");
  if (std::ranges::any_of(inner.measurements,
                          [](const auto& it) { return it.key.variant.emulated; })) {
    inner.notes.emplace_back(
        "The guests' times are those of an emulator, and are not judged; --accel kvm gives real "
        "ones.");
  }
  return inner;
}

}  // namespace perfrig::harness
