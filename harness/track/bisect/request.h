// What `perfrig bisect` is asked, and its work.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/report/document.h"
#include "harness/results/run.h"
#include "harness/track/request.h"

namespace perfrig::harness {

struct BisectRequest {
  // Revisions, or else an alert of `history`.
  std::optional<std::string> good;
  std::optional<std::string> bad;
  std::optional<std::string> alert;
  TrackRequest history;

  std::string repo = ".";
  // For `sh -c`, in the commit's folder; may be empty.
  std::string build;
  std::chrono::milliseconds build_limit = std::chrono::hours(2);
  std::vector<std::string> gate;
  // Forget what an unfinished run of the same request measured.
  bool restart = false;

  // Draws a gate's run, whose sections this layer does not know.
  std::function<Document(const Run&)> describe;
  // Gets a line for each step.
  std::function<void(const std::string&)> tell;
};

// Throws InputError before it builds anything. Later trouble leaves the bisection unfinished, and
// the same request then goes on from there.
Results find_culprit(const BisectRequest& request);

}  // namespace perfrig::harness
