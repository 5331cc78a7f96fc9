// Runs a command's steps so that a failure costs none of the results before it.
#pragma once

#include <algorithm>
#include <exception>
#include <functional>
#include <optional>

#include "harness/results/results.h"

namespace perfrig::harness {

using Step = std::function<Results()>;

// The one place where an exception's type becomes a cause, and so an exit status.
Unfinished unfinished_by(const std::exception& error);

// What `step` returns, or else an unfinished part for what it throws. Such parts are said to be
// `on` that place.
Results attempt(const Step& step, std::optional<Place> on = {});

// Whether a part is unfinished for that cause or a graver one.
inline bool ended_by(const Results& results, Unfinished::Cause cause) {
  return std::ranges::any_of(results.unfinished,
                             [&](const Unfinished& part) { return part.cause >= cause; });
}

// Whether going on is pointless: the user interrupted, or has to correct the command.
inline bool must_stop(const Results& results) {
  return ended_by(results, Unfinished::Cause::kInterrupted) ||
         std::ranges::count(results.unfinished, Unfinished::Cause::kBadInput, &Unfinished::cause);
}

// Joins `step`'s results for each item, up to the first that does not finish.
Results run_in_turn(auto&& items, const auto& step) {
  Results results;
  for (auto&& item : items) {
    results += attempt([&] { return step(item); });
    if (!results.unfinished.empty()) break;
  }
  return results;
}

// The same for items that do not depend on one another, such as places: one that is unavailable or
// breaks does not stop the others.
Results run_each(auto&& items, const auto& step) {
  Results results;
  for (auto&& item : items) {
    results += attempt([&] { return step(item); });
    if (must_stop(results)) break;
  }
  return results;
}

}  // namespace perfrig::harness
