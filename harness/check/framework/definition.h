// How every check is declared and run. `Given` is what the checks of one kind work on: a Lab with a
// perf in it, a machine's sysfs, or a live kernel.
#pragma once

#include "harness/check/framework/judgement.h"
#include "harness/results/results.h"
#include "harness/system/interrupt.h"

namespace perfrig::harness {

template <typename... Given>
struct CheckDefinition {
  struct Need {
    std::string_view name;
    // Skips the check if the need is not met.
    void (*require)(Given...);
    // The shape of the guest that alone meets it, if there is one.
    std::string_view guest;
  };

  std::function<Judgement(Given...)> body;
  std::string name;
  std::vector<Need> needs;
  // Also the detail of a pass that gives none.
  std::string right_answer;
  Place on = Place::kHost;

  // What it throws is not the subject's doing, and leaves the run unfinished.
  Judgement judge(Given... given) const {
    return judgement_of([&] {
      for (const Need& need : needs) need.require(given...);
      return body(given...);
    });
  }

  // One Check, and its attachment if it has one.
  Results results(const std::string& subject, const Judgement& judgement) const {
    Results found{.checks = {{.name = name,
                              .subject = subject,
                              .result = judgement.result,
                              .detail = judgement.detail.empty() ? right_answer : judgement.detail,
                              .on = on,
                              .reproduce = judgement.reproduce,
                              .cause = judgement.cause,
                              .symptoms = judgement.symptoms,
                              .case_set = judgement.case_set}}};
    if (!judgement.attachment.empty()) {
      found.attachments.push_back({"All of " + name, judgement.attachment, true});
    }
    return found;
  }
};

}  // namespace perfrig::harness

// Opens the definition of a check's body, as GoogleTest's TEST does, and appends the check to
// `list`: a vector that the same file defines. The other arguments are the name, the needs in
// braces, and the right answer.
#define PERFRIG_CHECK(parameters, list, ...) \
  PERFRIG_CHECK_AS(PERFRIG_CHECK_JOIN(list, __LINE__), parameters, list, __VA_ARGS__)
#define PERFRIG_CHECK_AS(body, parameters, list, ...)                                          \
  Judgement body parameters;                                                                   \
  const bool PERFRIG_CHECK_JOIN(body, listed) = ((list).push_back({body, __VA_ARGS__}), true); \
  Judgement body parameters
#define PERFRIG_CHECK_JOIN(front, back) PERFRIG_CHECK_JOIN_EXPANDED(front, back)
#define PERFRIG_CHECK_JOIN_EXPANDED(front, back) front##_##back
