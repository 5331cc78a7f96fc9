// Made-up times, and what a report says about a run.
#pragma once

#include <random>

#include "harness/cli/sections.h"
#include "harness/compare/strategies/on_sim.h"
#include "harness/compare/strategies/sweep.h"
#include "harness/compare/strategies/trial.h"
#include "harness/results/names.h"
#include "suites/support/support.h"

namespace perfrig::harness {

// Twenty total times on two CPUs of the host, each within `noise` of `typical`.
inline Measurement made_up_times(const std::string& subject, double typical, double noise,
                                 unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> samples(20);
  for (double& sample : samples) {
    sample = typical * (1 + noise * (static_cast<double>(random() % 2001) / 1000 - 1));
  }
  return row_of_samples(
      {.subject = subject, .cpus = 2, .events = 8, .group = 1, .metric = Quantity::kTime}, samples);
}

inline Run simulated_sweep(const Sweep& sweep) {
  Run run;
  for (const Scenario& it : sim_scenarios(sweep, {})) run += measure_on_sim(it, {}, 0);
  return run;
}

inline std::string findings_in(const Run& run) {
  std::string text;
  for (const Paragraph& finding : describe(run).findings) text += finding.text + "\n";
  return text;
}

}  // namespace perfrig::harness
