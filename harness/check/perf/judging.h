// The ways in which a check ends, and the words that it ends with.
#pragma once

#include <string>
#include <string_view>

#include "perfrig/support/error.h"

namespace perfrig::harness::conformance {

// A pass: the right answer as it was seen, and what the control gave instead.
struct Evidence {
  std::string seen;
  std::string control;
};

// A failure that no load can explain: the subject hung, crashed or refused to run.
class Broke : public Error {
 public:
  using Error::Error;
};

// A failure: the subject gave a wrong answer.
class Mismatch : public Broke {
 public:
  Mismatch(const std::string& expected, const std::string& seen)
      : Broke("expected " + expected + ", got " + seen) {}
};

// A skip.
class Lacking : public Error {
 public:
  // The machine includes the user's rights, and the other programs installed.
  enum class Who { kMachine, kBuild };
  Lacking(Who who, const std::string& reason)
      : Error(std::string(who == Who::kBuild ? kBuildLacks : "") + reason) {}

  // Opens the reason for each skip that is the build's doing.
  static constexpr std::string_view kBuildLacks = "this build has no ";
};

inline void expect(bool right, const std::string& expected, const std::string& seen) {
  if (!right) throw Mismatch(expected, seen);
}

// Whether `value` is within `tolerance`, a fraction, of `right`.
bool near(double value, double right, double tolerance);

bool contains(std::string_view text, std::string_view part);

// The start of a subject's output, quoted, on one line and in printable ASCII.
std::string excerpt(std::string_view output);

// Such as "104 ms".
std::string in_ms(double nanoseconds);

}  // namespace perfrig::harness::conformance
