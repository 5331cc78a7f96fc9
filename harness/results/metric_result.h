// One of perf's metrics: the events that it needs and, given their counts, its value.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perfrig::harness {

struct MetricResult {
  std::string name;
  std::vector<std::string> events;
  std::optional<double> value;
};

}  // namespace perfrig::harness
