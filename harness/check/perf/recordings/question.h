// A check that runs one command on the made-up profile, and knows every line of the answer.
#pragma once

#include "harness/check/perf/recordings/profile.h"
#include "harness/check/perf/recordings/topics.h"

namespace perfrig::harness::conformance::recordings {

using Lines = std::vector<std::string>;

// Lines are compared word by word, without the strokes that draw a call graph. A word that ends in
// * may go on in any way, and a last word ... for any rest.
struct Answer {
  Lines lines;
  // Only the lines that hold one of these count. If there is none, all but comments do.
  Words only;
  bool in_any_order = false;
  // Where it is, if not on standard output: a file, or kMessages.
  std::string place;
};

inline const std::string kMessages = "standard error";

struct Question {
  std::string name;
  std::string right_answer;
  // Of ProfileTrait.
  unsigned traits;
  // The option in question comes last; without it, the answer must differ.
  Words options;
  Answer (*answer)(const Samples& all);
  // Files that the options name.
  std::map<std::string, std::string> files;
};

PerfChecks checks_of(const Words& command, const std::vector<std::vector<Question>>& topics);

// Fails the check unless `output` has the answer's lines and no others.
void expect_answer(const Answer& answer, std::string_view output);

// The same as Lab::perf, but the check is skipped if perf says that it lacks an option, a sort key
// or a field that came after Linux 5.4. Any other is a defect if it is missing.
Finished run_perf(Lab& lab, const Words& arguments, const Launch& launch = {});

template <typename Range, typename Format>
Lines each(const Range& range, const Format& format) {
  Lines lines;
  for (const auto& item : range) lines.push_back(format(item));
  return lines;
}

}  // namespace perfrig::harness::conformance::recordings
