#include "harness/results/steps.h"

#include "harness/system/interrupt.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {

Unfinished unfinished_by(const std::exception& error) {
  using enum Unfinished::Cause;
  if (const auto* interrupt = dynamic_cast<const Interrupted*>(&error)) {
    return {.cause = kInterrupted, .detail = error.what(), .signal = interrupt->signal()};
  }
  if (dynamic_cast<const InputError*>(&error) != nullptr) return {kBadInput, error.what()};
  if (dynamic_cast<const Unavailable*>(&error) != nullptr) return {kUnavailable, error.what()};
  return {kBroken, error.what()};
}

Results attempt(const Step& step, std::optional<Place> on) {
  Results results;
  try {
    results = step();
  } catch (const std::exception& error) {
    results.unfinished = {unfinished_by(error)};
  }
  for (Unfinished& part : results.unfinished) {
    if (on) part.on = on;
  }
  return results;
}

}  // namespace perfrig::harness
