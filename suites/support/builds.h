// What the suites of `compare --perf` share.
#pragma once

#include <filesystem>
#include <iostream>
#include <map>
#include <string>

#include "harness/results/names.h"
#include "harness/results/row_index.h"
#include "harness/system/files.h"
#include "perfrig/support/text.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {

// The path of a perf that scripts/fetch-perf has fetched; empty if it has not.
inline std::string fetched_perf(const std::string& series) {
  const Finished found =
      run_command({.arguments = {source_path("scripts/fetch-perf"), "--cached", series}});
  return found.ok() ? std::string(trim(found.out)) : "";
}

// A script that does `first` when it is asked to count, and then becomes `perf` with `options`.
inline std::string wrapped_perf(const std::string& path, const std::string& perf,
                                const std::string& first, const std::string& options = "") {
  write_file(path, "#!/bin/sh\nperf=" + shell_words({perf}) +
                       "\n[ \"$1\" = stat ] || exec \"$perf\" \"$@\"\nshift\n" + first +
                       "\nexec \"$perf\" stat " + options + " \"$@\"\n");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

// A subject's calls on events and on affinity in one place, by phase and name.
inline std::map<std::string, double> calls_by_phase(const Results& run, const std::string& subject,
                                                    Place on, int group) {
  std::map<std::string, double> calls;
  for (const auto& [key, value, samples] : run.measurements) {
    if (key.subject != subject || key.on != on || key.group != group ||
        !key.metric.counts_calls() || key.phase == Phase::kStartUp) {
      continue;
    }
    calls[name(key.phase) + " " + name(key.metric)] = value;
  }
  return calls;
}

// Holds the simulator to a guest of `cpus`, for a build that moves and one that does not.
inline void expect_builds_are_predicted(int cpus) {
  constexpr int kEvents = 64;
  // Or the guest's scheduler may move it during a pass, and a second CPU's events become its own.
  const ScratchFolder scratch;
  const std::string still =
      wrapped_perf(scratch / "perf", fetched_perf("7.3"), "taskset -p 1 $$ >/dev/null");
  const Finished done = run_command(
      {.arguments = {perfrig_program(), "compare", "--on", "guest,sim", "--cpus",
                     std::to_string(cpus), "--group", "1,64", "--perf", fetched_perf("7.3"),
                     "--perf", still + " --no-affinity", "--json", "-"},
       .limit = std::chrono::minutes(50)});
  ASSERT_EQ(done.status, 0) << done.err;
  const Run run = run_of(done);
  const RowIndex rows(run);
  for (const int group : {1, kEvents}) {
    SCOPED_TRACE("groups of " + std::to_string(group));
    for (const char* subject : {"perf 7.3", "perf 7.3 --no-affinity"}) {
      const auto seen = calls_by_phase(run, subject, Place::kGuest, group);
      EXPECT_EQ(seen.at("open syscalls:perf_event_open"), cpus * kEvents);
      EXPECT_EQ(seen, calls_by_phase(run, subject, Place::kSim, group)) << subject;
    }
    const auto total = [&](Place on, const Quantity& metric) {
      const Scenario scenario{on, cpus, kEvents, group};
      return rows.value(scenario.key({"perf 7.3 --no-affinity"}, Phase::kTotal, metric)).value();
    };
    const double predicted = total(Place::kSim, Quantity::kIpis);
    // One group sends so few that the guest's own background is over 3% of them.
    const double seen = total(Place::kGuest, group == 1 ? Quantity::kIpis : Quantity::kCrossCalls);
    std::cout << cpus << " CPUs, groups of " << group << ": " << predicted << " predicted, " << seen
              << " seen\n";
    EXPECT_GE(predicted, (cpus - 1) * kEvents);
    EXPECT_NEAR(predicted, seen, 0.03 * seen);
  }
}

}  // namespace perfrig::harness

#define SKIP_WITHOUT_PERF(series)                       \
  if (::perfrig::harness::fetched_perf(series).empty()) \
  GTEST_SKIP() << "there is no perf " << (series) << "; run scripts/fetch-perf " << (series)
