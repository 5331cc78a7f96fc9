// Which event a row is of, and whether its name is one that says so.
#pragma once

#include <string>
#include <vector>

#include "harness/check/perf/generated/case.h"

namespace perfrig::harness::generated {

struct RowOwner {
  const WantedEvent* event = nullptr;
  // The part whose PMU the name has, if it has one.
  const Part* part = nullptr;
};

// The events that fit the name best: several if the command names one twice, in its order.
std::vector<RowOwner> owners_of(const Case& made, const std::string& name);

// Releases differ in how they add a PMU or a modifier to what was typed. This takes each way.
bool is_right_name(const Case& made, const RowOwner& owner, const std::string& name);

// Whether `word` stands in `text` with no more of a name on either side, in any letter case.
bool has_word(std::string_view text, std::string_view word);

}  // namespace perfrig::harness::generated
