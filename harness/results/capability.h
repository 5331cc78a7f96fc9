// What works on a live machine, as `machine verify` found it.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace perfrig::harness {

// How many events one core PMU counts at once.
struct PmuCounters {
  std::string pmu;
  // A list, of those that were tried.
  std::string cpus;
  int counters = 0;
};

struct Capability {
  enum class Kind { kSoftware, kPmu, kUncore, kSampling, kRdpmc, kTopology };
  enum class State {
    // A check of it passed, and none failed.
    kWorks,
    kWrong,
    kAbsent,
    // Its checks were skipped for another reason, such as this user's rights.
    kUnknown,
  };

  Kind kind = Kind::kSoftware;
  State state = State::kUnknown;
  std::string detail;
  // What would probably bring hardware counters that are absent.
  std::string remedy;
  std::vector<PmuCounters> pmus;
};

constexpr auto spellings(Capability::Kind /*unused*/) {
  return std::array{"software", "pmu", "uncore", "sampling", "rdpmc", "topology"};
}
constexpr auto spellings(Capability::State /*unused*/) {
  return std::array{"works", "wrong", "absent", "unknown"};
}

}  // namespace perfrig::harness
