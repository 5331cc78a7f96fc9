// The values of `--set`, found again under any spelling of an event's name.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "perfrig/metrics/resolve.h"

namespace perfrig::harness {

class GivenCounts {
 public:
  // Throws InputError for a malformed setting, and for two that contradict each other.
  explicit GivenCounts(const std::vector<std::string>& settings);

  // Such as "#num_packages", in lower case.
  const std::map<std::string, double>& literals() const { return literals_; }

  bool has_count(const std::string& event) const;

  // The count is NaN if none was given. Marks the event's settings as used.
  MetricInput take(const std::string& event);

  // The events, as they were typed, that take() was never asked for.
  std::vector<std::string> unused() const;

 private:
  struct Given {
    std::string typed;
    std::optional<double> count;
    std::optional<double> sources;
    std::optional<double> sites;
    bool used = false;
  };

  void add(const std::string& setting);

  std::map<std::string, double> literals_;
  // By event_name_key().
  std::map<std::string, Given> events_;
};

}  // namespace perfrig::harness
