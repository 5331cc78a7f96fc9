// The checks that name a guest: one boot for each shape.
#include <fmt/format.h>

#include "harness/check/perf/runner.h"
#include "harness/guest/guest_run.h"
#include "harness/results/steps.h"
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

GuestJob guest_job(const CheckRequest& request, const PerfChecks& checks) {
  // An emulated CPU is many times slower.
  const auto limit = std::chrono::ceil<std::chrono::seconds>(request.limit * 8);
  GuestJob job{.programs = request.guest_programs};
  GuestStep& step = job.steps.emplace_back();
  step.arguments = {"check", "--timeout", std::to_string(limit.count())};
  for (const PerfCheck& check : checks)
    step.arguments = step.arguments + Words{"--only", check.name};
  for (const Subject& subject : request.subjects) {
    step.arguments = step.arguments + subject_options(subject);
    // A subject that hangs in every check must not be taken for a guest that hangs.
    step.limit += limit * std::ssize(checks);
    if (!subject.self) job.programs.push_back(subject.program);
  }
  return job;
}

}  // namespace

Results check_in_guest(const CheckRequest& request, const PerfChecks& checks) {
  GuestChoice choice = *request.guests;
  const std::string& shape = choice.shapes.emplace_back(guest_of(checks.front()));
  const Run inner = results_from_guest({chosen_guest(choice)}, guest_job(request, checks));
  Results results{.checks = inner.checks, .unfinished = inner.unfinished};
  if (!inner.context.kernel.empty()) {
    results.versions[fmt::format("{} ({})", kGuestKernel, shape)] = inner.context.kernel;
  }
  const std::size_t count = request.subjects.size() * checks.size();
  if (inner.checks.size() != count) {
    if (inner.unfinished.empty()) throw Error("the guest left out some of its checks");
    const std::string reason(split(inner.unfinished.front().detail, '\n').front());
    if (!must_stop(results)) results.checks.resize(count, {.detail = reason, .on = Place::kGuest});
  }
  // The guest has its own names for the subjects, so its rows go by position.
  for (std::size_t i = 0; i < results.checks.size(); ++i) {
    const Subject& subject = request.subjects[i / checks.size()];
    Check& row = results.checks[i];
    row.name = checks[i % checks.size()].name;
    row.subject = subject.name;
    if (row.result == Result::kFail) row.reproduce = guest_reproduction(request, subject, row.name);
    for (Symptom& symptom : row.symptoms) symptom.reproduce = row.reproduce;
  }
  return results;
}

}  // namespace perfrig::harness::conformance
