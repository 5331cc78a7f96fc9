// What the quick and the nightly tests of `compare --on guest` share.
#pragma once

#include <algorithm>

#include "harness/results/run_file.h"
#include "suites/support/support.h"

namespace perfrig::harness {

// Of the plain case. Throws if the run has no such row.
inline double ipis_of(const Run& run, const std::string& subject, Place on, int cpus,
                      const std::string& phase) {
  for (const auto& [key, value, samples] : run.measurements) {
    if (key.subject == subject && key.on == on && key.cpus == cpus && name(key.phase) == phase &&
        key.metric == Quantity::kIpis && key.variant == Variant()) {
      return value;
    }
  }
  throw std::out_of_range("no IPIs of " + subject + " in " + phase);
}

// Within 3%, or 3 for each CPU if that is more.
inline void expect_naive_is_predicted(const Run& run, int cpus) {
  for (const char* phase : {"enable", "read", "disable", "close"}) {
    const double real = ipis_of(run, "naive", Place::kGuest, cpus, phase);
    EXPECT_NEAR(ipis_of(run, "naive", Place::kSim, cpus, phase), real,
                std::max(0.03 * real, 3.0 * cpus))
        << phase << " on " << cpus << " CPUs";
  }
}

}  // namespace perfrig::harness
