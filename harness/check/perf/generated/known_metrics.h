// The metrics of perf's tables whose right value the oracle knows. They are those whose formulas
// are plain, and the same in each release that has them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/check/perf/generated/events.h"

namespace perfrig::harness::generated {

struct KnownMetric {
  std::string name;
  std::vector<WantedEvent> operands;
  // The printed value, from the operands' counts.
  std::function<double(const std::vector<double>&)> value;
  // The same for `perfrig stat`, which has no tables: {0} stands for the first operand.
  std::string formula;
  // As in a metric file, such as "100%".
  std::string scale_unit;
  // The name by which -M asks for it, if not its own.
  std::string group;
  // The seconds that have passed follow the operands' counts.
  bool is_timed = false;
  // Its threshold, if the oracle knows it: a higher value is marked as bad.
  std::optional<double> most_good;
};

// Those of the kind that the features name; none if that is no kind of metric.
std::vector<KnownMetric> known_metrics(const Features& features, const Build& build,
                                       const EventMaker& maker, std::uint64_t seed);

// A metric file with these metrics, and with those events that perf would find in its tables.
std::string metric_file(const std::vector<KnownMetric>& metrics,
                        const std::vector<WantedEvent>& events);

}  // namespace perfrig::harness::generated
