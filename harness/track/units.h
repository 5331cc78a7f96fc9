// Units such as "ms", "MiB/s" and "ns per op": what they measure, and how one converts to another.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perfrig::harness {

enum class Dimension { kTime, kBytes, kEnergy, kPower, kCount };

// One side of a unit's slash.
struct UnitTerm {
  Dimension dimension = Dimension::kCount;
  // What a count is of, in lower case and without a plural's s; it may be empty.
  std::string thing{};
  // In nanoseconds, bytes, joules, watts or pieces.
  double scale = 1;
};

struct CompoundUnit {
  UnitTerm amount;
  std::optional<UnitTerm> per{};
};

// Any text is a unit: what is not known is a count of that.
CompoundUnit parse_unit(std::string_view unit);

// Nothing if `unit` is not one of time.
std::optional<double> nanoseconds_in(std::string_view unit);

// What turns values in `from` into values in `to`: 1 for the same unit, or if either is empty.
// Nothing if they measure different things.
std::optional<double> unit_factor(std::string_view from, std::string_view to);

}  // namespace perfrig::harness
