// How fast each event counts. docs/simulated-kernel.md gives the rule.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/sim/admission.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness {

// A user's own rate for one event, on each PMU that has it.
struct SimRate {
  std::vector<EventCode> events;
  // On every CPU and in every thread.
  std::uint64_t per_second = 0;
};

// "EVENT=PER_SECOND", such as "instructions=3e9", where EVENT is as `stat -e` takes it on that
// machine. Throws InputError.
SimRate parse_rate(std::string_view text, const Sysfs& sysfs);

// Which part of the machine's work an event counts.
enum class Modes : std::uint8_t { kNeither, kUser, kKernel, kBoth };

// What an event counts in a second, as a function of its place.
struct Rate {
  std::uint64_t base = 0;
  std::uint64_t stride = 0;
  Modes modes = Modes::kBoth;
  // If it is a topdown event, the rest describes the slots that it has a share of.
  Role share = Role::kOther;

  std::uint64_t at(std::uint64_t place) const;
};

// `value` × `thousandths` / 1000, without overflow on the way.
constexpr std::uint64_t thousandths_of(std::uint64_t value, std::uint64_t thousandths) {
  return value / 1000 * thousandths + value % 1000 * thousandths / 1000;
}

// `whose` numbers a thread or cgroup from 1, and is 0 for a whole CPU. `steps` have passed.
constexpr std::uint64_t place_of(Cpu cpu, std::uint64_t whose, std::uint64_t steps) {
  return static_cast<std::uint64_t>(number(cpu)) + 7 * whose + 41 * steps;
}

Rate rate_of(const KnownEvent& event, Modes modes, const std::vector<SimPmu>& pmus,
             const std::vector<SimRate>& own);

}  // namespace perfrig::harness
