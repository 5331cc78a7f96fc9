#include "harness/guest/guest_run.h"

#include <fmt/core.h>

#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "harness/results/variant.h"
#include "harness/system/process.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr const char* kGuestRunFile = "/perfrig/run.json";

void merge_figures(Run& run, Run& inner, const TaggedGuest& guest) {
  const auto is_emulated_time = [&](const Key& key) {
    return guest.guest.accelerator == Accelerator::kEmulation && key.metric.ends_with("_ns");
  };
  const auto relabel = [&](Key& key) {
    if (key.on == Source::kHost) key.on = Source::kGuest;
    key.variant = with_tag(key.variant, guest.variant);
    if (is_emulated_time(key)) key.variant = with_tag(key.variant, kEmulatedTag);
  };
  for (Measurement& measurement : inner.measurements) {
    if (is_emulated_time(measurement.key)) {
      add_note_once(run,
                    "The guests' times are those of an emulator, and are not judged; --accel kvm "
                    "gives real ones.");
    }
    relabel(measurement.key);
    run.measurements.push_back(std::move(measurement));
  }
  for (Verdict& verdict : inner.verdicts) {
    if (is_emulated_time(verdict.key)) continue;
    relabel(verdict.key);
    run.verdicts.push_back(std::move(verdict));
  }
}

}  // namespace

void run_perfrig_in_guest(const Guest& guest, GuestJob job,
                          const std::function<bool(const StepResult&)>& accept) {
  const std::string self = own_program();
  job.programs.push_back(self);
  for (GuestStep& step : job.steps) step.arguments.insert(step.arguments.begin(), self);
  run_in_guest(guest, job, [&](std::size_t, const StepResult& result) {
    if (accept(result)) return;
    std::string_view reason = trim(result.err);
    if (constexpr std::string_view kPrefix = "perfrig: "; reason.starts_with(kPrefix)) {
      reason.remove_prefix(kPrefix.size());
    }
    const std::string message =
        fmt::format("in the guest of {} CPUs: {}", guest.shape.online_cpus(),
                    reason.empty() ? fmt::format("perfrig ended with status {}", result.status)
                                   : std::string(reason));
    if (result.status == kExitBadInput) throw InputError(message);
    if (result.status == kExitSkipped) throw Unavailable(message);
    throw Error(message);
  });
}

GuestEnding add_guest_runs(Run& run, const TaggedGuest& guest, GuestJob job) {
  for (GuestStep& step : job.steps) {
    if (step.title.empty()) step.title = "perfrig " + step.arguments.at(0);
    step.arguments.insert(step.arguments.end(), {"--json", kGuestRunFile});
    step.fetch = {kGuestRunFile};
  }
  GuestEnding ending;
  run_perfrig_in_guest(guest.guest, std::move(job), [&](const StepResult& result) {
    const auto file = result.files.find(kGuestRunFile);
    if (file == result.files.end()) return false;
    Run inner = parse_run(file->second, "the guest's run file");
    ending = {inner.context, result.status};
    merge_guest_run(run, std::move(inner), guest);
    // A failed check or an inconclusive gate is in the run file, and speaks for itself.
    return result.status == kExitOk || result.status == kExitFailed ||
           result.status == kExitSkipped;
  });
  return ending;
}

void merge_guest_run(Run& run, Run inner, const TaggedGuest& guest) {
  const GuestShape& shape = guest.guest.shape;
  const std::string tags = guest.variant.empty() ? "" : " (" + guest.variant + ")";
  const std::string origin = fmt::format("Guest of {} CPUs{}: ", shape.online_cpus(), tags);
  run.context.versions.merge(inner.context.versions);
  run.context.versions["guest kernel" + tags] = inner.context.kernel;
  if (shape.name != std::to_string(shape.present_cpus())) {
    run.context.versions["guest shape" + tags] = shape.name;
  }
  merge_figures(run, inner, guest);
  for (Check& check : inner.checks) {
    if (check.on == Source::kHost) check.on = Source::kGuest;
    run.checks.push_back(std::move(check));
  }
  if (inner.machine) run.machine = inner.machine;
  for (Attachment& attachment : inner.attachments) {
    // A title names its cell as the guest saw it.
    if (const std::size_t source = attachment.title.find("(host,"); source != std::string::npos) {
      attachment.title.replace(source, std::string_view("(host").size(), "(guest");
    }
    attachment.title.insert(0, origin);
    run.attachments.push_back(std::move(attachment));
  }
  for (const std::string& note : inner.notes) add_note_once(run, origin + note);
}

}  // namespace perfrig::harness
