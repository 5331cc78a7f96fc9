// What is derived from the counts: the metrics of -M, and the ratios that perf stat adds unasked.
// Each is worked out from its own aggregate's counts alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/stat/tally.h"

namespace perfrig::harness {

struct StatFigure {
  // Beside a count: "K/sec", "insn per cycle", or a metric's unit and name.
  std::string unit;
  // NaN if it cannot be known.
  double value = 0;
  int decimals = 2;
  // The line that it stands beside; none for a metric without events.
  std::optional<std::size_t> line;
};

class StatFigures {
 public:
  // `setup` and `lines` must outlive it.
  StatFigures(const StatSetup& setup, const std::vector<StatLine>& lines, bool metric_only);

  bool empty() const { return metrics_.empty() && ratios_.empty(); }

  bool has_metric_beside(std::size_t line) const { return has_metric_[line]; }

  // For --metric-only, always the same figures under the same names. Otherwise a ratio that cannot
  // be known is left out.
  std::vector<StatFigure> of(const StatTally& tally, std::size_t aggregate) const;

 private:
  struct Ratio {
    std::size_t line = 0;
    // A line, or else the elapsed time.
    std::optional<std::size_t> divisor;
    double factor = 1;
    std::string unit;
    int decimals = 3;
  };

  std::optional<Ratio> ratio_for(std::size_t line, std::optional<std::size_t> clock) const;
  StatFigure evaluate(const Ratio& ratio, const StatTally& tally, std::size_t aggregate) const;
  const Event& event_of(std::size_t line) const { return setup_.events[lines_[line].events[0]]; }

  const StatSetup& setup_;
  const std::vector<StatLine>& lines_;
  bool metric_only_;
  // One for each of the setup's metrics, without a value.
  std::vector<StatFigure> metrics_;
  std::vector<Ratio> ratios_;
  // By line.
  std::vector<bool> has_metric_;
};

}  // namespace perfrig::harness
