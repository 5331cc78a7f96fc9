// Charts, as the markup of a Figure. They take their colours from the page's style sheet, and keep
// their text's size at any width. All strings are plain text. Points that are not finite are left
// out.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/report/document.h"

namespace perfrig::harness {

enum class AxisScale {
  kLinear,
  // Zero and less are drawn at a place of their own, labelled 0.
  kLog,
  // Values are seconds since 1970, UTC.
  kDate,
};

struct Axis {
  std::string title;
  AxisScale scale = AxisScale::kLinear;
  // Spells a tick, as format_duration does. By default a short number or a date.
  std::function<std::string(double)> label;
};

enum class Marker { kNone, kCircle, kSquare, kDiamond, kRing };

struct ChartPoint {
  double x = 0;
  double y = 0;
  // Of y.
  std::optional<std::array<double, 2>> interval;
  std::string tooltip;
};

struct ChartSeries {
  // In the legend, unless it is empty.
  std::string name;
  std::vector<ChartPoint> points;
  bool line = true;
  bool dashed = false;
  Marker marker = Marker::kNone;
  // A place in the palette of eight; by default the series' own place in the chart.
  std::optional<std::size_t> colour;
};

// A labelled vertical line.
// NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it misreads stable_sort's buffer.
struct ChartMark {
  double x = 0;
  std::string label;
  Tone tone = Tone::kMuted;
  std::string tooltip;
};

struct XyChart {
  Axis x;
  Axis y;
  std::vector<ChartSeries> series;
  std::vector<ChartMark> marks;
  // Of the plot, in CSS pixels.
  int height = 260;
};

std::string draw_chart(const XyChart& chart);

struct CategoryValue {
  // Values with the same series share a colour and a place in the legend.
  std::string series;
  double value = 0;
  std::optional<std::array<double, 2>> interval;
  // Written beside the value.
  std::string label;
  std::string tooltip;
  // As in ChartSeries; by default in order of first appearance.
  std::optional<std::size_t> colour;
};

struct ChartCategory {
  std::string name;
  std::vector<CategoryValue> values;
};

// Under each category's name, a row for each value, along one horizontal axis.
struct CategoryChart {
  Axis axis;
  std::vector<ChartCategory> categories;
  std::vector<ChartMark> marks;
};

std::string draw_chart(const CategoryChart& chart);

}  // namespace perfrig::harness
