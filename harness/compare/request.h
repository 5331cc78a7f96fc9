// What `perfrig compare` was asked for, and its forms.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/compare/programs/reported.h"
#include "harness/compare/strategies/on_host.h"
#include "harness/compare/strategies/sweep.h"
#include "harness/guest/choice.h"

namespace perfrig::harness {

struct CompareRequest {
  // As named; none asks for the default.
  std::set<Place> places;
  Sweep sweep;
  HostRounds rounds;
  GuestChoice guests;
  // In percent.
  std::optional<double> threshold;
  std::optional<double> error_rate;
  std::vector<std::string> gates;

  // For strategies and builds.
  std::vector<std::string> perfs;
  std::optional<std::string> machine;
  std::optional<std::string> baseline;
  bool strace = false;
  bool break_even = false;
  std::optional<int> untimed;

  // For two commands.
  std::optional<std::string> before;
  std::optional<std::string> after;
  std::optional<double> budget_seconds;
  std::vector<int> allowed_statuses;
  bool reported = false;
  // The rules as typed, and a reader that follows them.
  std::vector<std::string> better;
  FigureReader read_figures;

  bool default_gates = false;
  // The programs and files that they need in a guest, and do not name.
  GuestJob guest_extras;
};

// Each throws InputError before it measures anything. A place that was named and cannot be had is
// unfinished, and does not stop the others.
Results compare_strategies(CompareRequest request);
Results compare_programs(const CompareRequest& request);

}  // namespace perfrig::harness
