// A part of a run that was asked for and not done.
#pragma once

#include <optional>
#include <string>

#include "harness/results/check.h"

namespace perfrig::harness {

struct Unfinished {
  // From the mildest to the gravest.
  enum class Cause { kUnavailable, kBadInput, kBroken, kInterrupted };

  Cause cause = Cause::kBroken;
  // What happened, and what to do.
  std::string detail;
  // Absent if it is the command as a whole.
  std::optional<Place> on;
  // The one that interrupted it.
  int signal = 0;

  friend bool operator==(const Unfinished&, const Unfinished&) = default;
};

// Run files, JUnit and histories also show it as the check of this name.
inline constexpr const char* kRunCompleteCheck = "run-complete";
inline constexpr std::string_view kCutShort = "cut short: ";

inline Check as_check(const Unfinished& part, const std::string& command) {
  const bool skipped = part.cause == Unfinished::Cause::kUnavailable;
  return {.name = kRunCompleteCheck,
          .subject = command,
          .result = skipped ? Result::kSkip : Result::kFail,
          .detail = std::string(skipped ? "" : kCutShort) + part.detail,
          .on = part.on.value_or(Place::kHost)};
}

}  // namespace perfrig::harness
