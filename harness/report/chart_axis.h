// Where an axis puts a value, and its ticks.
#pragma once

#include <string>
#include <vector>

#include "harness/report/chart.h"

namespace perfrig::harness {

struct AxisTick {
  double value = 0;
  std::string label;
};

class FittedAxis {
 public:
  // Wide enough for every finite value.
  FittedAxis(const Axis& axis, std::vector<double> values);

  // From 0 at the axis' start to 100 at its end.
  double percent(double value) const;
  const std::vector<AxisTick>& ticks() const { return ticks_; }

 private:
  std::vector<double> fit_linear(double least, double most);
  std::vector<double> fit_log(double least, double most, bool with_zero);

  bool log_;
  // On a log axis, these are logarithms.
  double low_ = 0;
  double high_ = 1;
  std::vector<AxisTick> ticks_;
};

}  // namespace perfrig::harness
