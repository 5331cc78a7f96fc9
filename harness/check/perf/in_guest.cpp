#include "harness/check/perf/in_guest.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/guest/guest_run.h"
#include "harness/system/interrupt.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

Words subject_options(const Subject& subject) {
  return subject.self ? Words{"--self"} : Words{"--perf", subject.program};
}

// The guest's files go with it, so the way to see a failure again is another guest.
std::string guest_reproduction(const CheckRequest& request, const Subject& subject,
                               const std::string& name) {
  Words words =
      Words{own_program(), "check", "--on", "guest", "--only", name} + subject_options(subject);
  for (const std::string& program : request.guest_programs) {
    words = words + Words{"--guest-program", find_program(program).value_or(program)};
  }
  for (const std::string& kernel : request.guests->kernels)
    words = words + Words{"--kernel", kernel};
  return shell_words(words);
}

// One row for each subject and name, in that order.
std::vector<Check> rows_from_guest(const CheckRequest& request, std::string_view shape,
                                   const Words& names, Run& run) {
  GuestChoice choice = *request.guests;
  choice.shapes = {std::string(shape)};
  // An emulated CPU is many times slower.
  const auto limit = std::chrono::ceil<std::chrono::seconds>(request.limit * 8);
  const Words arguments{"check", "--only", join(names, ","), "--timeout",
                        std::to_string(limit.count())};
  GuestJob job{.programs = request.guest_programs};
  for (const Subject& subject : request.subjects) {
    GuestStep& step = job.steps.emplace_back();
    step.title = subject.name;
    step.arguments = arguments + subject_options(subject);
    // A subject that hangs in every check must not be taken for a guest that hangs.
    step.limit += limit * std::ssize(names);
    if (!subject.self) job.programs.push_back(subject.program);
  }
  const std::size_t count = request.subjects.size() * names.size();
  Run inner = results_from_guest({chosen_guest(choice)}, job);
  if (!inner.unfinished.empty()) {
    const Unfinished& part = inner.unfinished.front();
    if (part.cause == Unfinished::Cause::kBadInput) throw InputError(part.detail);
    throw_if_interrupted();
    if (part.cause != Unfinished::Cause::kUnavailable) throw Error(part.detail);
    return std::vector<Check>(count, {.result = Result::kSkip, .detail = part.detail});
  }
  run.versions[fmt::format("guest kernel ({})", shape)] = inner.context.kernel;
  if (inner.checks.size() != count) {
    throw Error(fmt::format("the guest ran {} of {} checks", inner.checks.size(), count));
  }
  return std::move(inner.checks);
}

}  // namespace

GuestRows check_in_guests(const CheckRequest& request, Run& run) {
  std::map<std::string_view, std::vector<std::string_view>> by_shape;
  for (const PerfCheck& check : request.checks) {
    if (!check.guest.empty()) by_shape[check.guest].push_back(check.name);
  }
  GuestRows rows;
  for (const auto& [shape, names] : by_shape) {
    std::vector<Check> found =
        rows_from_guest(request, shape, Words(names.begin(), names.end()), run);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const std::size_t place = i / names.size();
      const std::string_view name = names[i % names.size()];
      Check& row = rows[{place, name}] = std::move(found[i]);
      row.name = name;
      row.subject = request.subjects[place].name;
      row.on = Place::kGuest;
      if (row.result == Result::kFail) {
        row.reproduce = guest_reproduction(request, request.subjects[place], row.name);
      }
    }
  }
  return rows;
}

}  // namespace perfrig::harness::conformance
