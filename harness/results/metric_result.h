// One of perf's metrics: the events that it needs and, given their counts, its value.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perfrig::harness {

struct MetricResult {
  std::string name;
  std::vector<std::string> events;
  // With its ScaleUnit's factor applied. Absent if a count is missing, or the result is NaN.
  std::optional<double> value;
  std::string unit;
  // Absent if it has no threshold, or the threshold cannot be known.
  std::optional<bool> past_threshold;
  // The events and literals for want of which an evaluated metric has no value.
  std::vector<std::string> missing;
  // It needs no count, or was given some. Without a value and with nothing missing, it is NaN.
  bool evaluated = false;
  // From an item such as "IPC:k".
  std::string modifiers;
  std::string pmu;
  // Its constraint keeps its events from forming a group on this machine.
  bool ungrouped = false;
  std::vector<std::string> groups;
  std::string description;
  std::string file;
};

}  // namespace perfrig::harness
