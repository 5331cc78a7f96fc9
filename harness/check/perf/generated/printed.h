// Reads what `stat` printed, in any of its formats, into rows and figures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/check/perf/generated/case.h"
#include "harness/check/perf/generated/findings.h"
#include "harness/system/process.h"

namespace perfrig::harness::generated {

struct PrintedNumber {
  double value = 0;
  // Half of its last digit.
  double rounding = 0;
  std::string text;

  bool is(long double right, long double slack = 0) const;
};

// The intervals from 0, and then what is printed at the end.
using Page = std::size_t;
inline constexpr Page kLastPage = kRounds;

struct PrintedRow {
  enum class State : std::uint8_t { kCounted, kNotCounted, kNotSupported };

  Page page = kLastPage;
  // Such as "S0-D1" or "CPU3". A task of the case is "task 1" or "task 2", whatever its id.
  std::string place;
  std::optional<PrintedNumber> size;
  State state = State::kCounted;
  PrintedNumber count;
  std::string unit;
  std::string event;
  std::optional<PrintedNumber> noise;
  std::optional<PrintedNumber> running;
  std::optional<PrintedNumber> percent;
};

struct PrintedFigure {
  Page page = kLastPage;
  std::string place;
  // Its unit, if it has one, and its name.
  std::string title;
  // Nothing for NaN.
  std::optional<PrintedNumber> value;
  // Such as "good"; only JSON has it.
  std::string threshold;
};

struct Printed {
  std::vector<PrintedRow> rows;
  std::vector<PrintedFigure> figures;
};

// What is malformed becomes a finding, and is read as far as it can be.
Printed read_printed(const Case& made, const Finished& finished, Findings& findings);

}  // namespace perfrig::harness::generated
