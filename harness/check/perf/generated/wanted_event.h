// An event of a case: how the command spells it, and what that must mean.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/sim/sim_pmu.h"

namespace perfrig::harness::generated {

// What an event is on one PMU.
struct Part {
  // Null if the machine has none for it.
  const SimPmu* pmu = nullptr;
  // It may be opened as any of these.
  std::vector<EventCode> codes;
  // Where it can count.
  CpuMap cpus;
  // Parts with the same number must have one leader on each CPU.
  std::optional<int> group;

  bool is_uncore() const { return pmu != nullptr && pmu->kind == SimPmu::Kind::kUncore; }
};

// An event that has a rule of its own.
enum class Trait : std::uint8_t {
  kNone,
  kPerPackage,
  kSnapshot,
  kPercore,
  kTopdown,
  kCpuTerm,
  // The case's fault strikes it.
  kVictim,
};

struct WantedEvent {
  // As -e has it, without modifiers.
  std::string text;
  // What the name of its rows must contain. The first is the text without its PMU.
  std::vector<std::string> keys;
  // From the term name=.
  std::string given_name;
  // For an event of perf's tables, the terms that it stands for.
  std::string definition;
  std::vector<Part> parts;
  std::string unit;
  double scale = 1;
  Trait trait = Trait::kNone;
  std::string modifiers;
  bool in_braces = false;
  // -e does not name it: a metric or perf's defaults bring it in, any number of times.
  bool implied = false;

  bool is_uncore() const { return parts.front().is_uncore(); }
  std::string spelt(const std::string& letters) const {
    return text + (letters.empty() || text.ends_with('/') ? "" : ":") + letters;
  }
};

}  // namespace perfrig::harness::generated
