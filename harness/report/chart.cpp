// Positions are percentages, and the plot has no view box: it stretches with the page while its
// text and markers do not.
#include "harness/report/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>
#include <sstream>

#include "harness/report/chart_axis.h"
#include "harness/report/text_format.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness {
namespace {

using SvgAttributes = std::initializer_list<std::pair<const char*, std::string>>;

pugi::xml_node chart_node(pugi::xml_node parent, const char* tag, SvgAttributes attributes,
                          const std::string& text = "") {
  pugi::xml_node node = parent.append_child(tag);
  for (const auto& [name, value] : attributes) node.append_attribute(name) = value.c_str();
  if (!text.empty()) node.text() = printable(text).c_str();
  return node;
}

std::string svg_percent(double percent) { return fmt::format("{:.2f}%", percent); }

std::string series_class(std::size_t colour) { return fmt::format("series s{}", colour % 8); }

void add_tooltip(pugi::xml_node node, const std::string& tooltip) {
  if (!tooltip.empty()) chart_node(node, "title", {}, tooltip);
}

void add_svg_line(pugi::xml_node parent, const std::string& style,
                  const std::array<std::string, 4>& ends) {
  chart_node(
      parent, "line",
      {{"class", style}, {"x1", ends[0]}, {"y1", ends[1]}, {"x2", ends[2]}, {"y2", ends[3]}});
}

// A marker that is `kNone` is still there to hold a tooltip.
void add_marker(pugi::xml_node parent, Marker marker, const std::string& x, const std::string& y,
                const std::string& tooltip = "") {
  if (marker == Marker::kNone && tooltip.empty()) return;
  pugi::xml_node shape;
  if (marker == Marker::kSquare || marker == Marker::kDiamond) {
    const char* outline = marker == Marker::kSquare ? "M-4-4h8v8h-8z" : "M0-6l6 6-6 6-6-6z";
    shape = chart_node(chart_node(parent, "svg", {{"x", x}, {"y", y}}), "path",
                       {{"class", "dot"}, {"d", outline}});
  } else {
    const char* style = marker == Marker::kRing   ? "ring"
                        : marker == Marker::kNone ? "hover"
                                                  : "dot";
    const char* radius = marker == Marker::kCircle ? "3.5" : "6";
    shape = chart_node(parent, "circle", {{"class", style}, {"cx", x}, {"cy", y}, {"r", radius}});
  }
  add_tooltip(shape, tooltip);
}

// The legend, the plot and the axes' titles, with the horizontal axis drawn.
class ChartCanvas {
 public:
  ChartCanvas(const std::string& kind, const std::string& y_title, int height) {
    root_ = chart_node(xml_, "div", {{"class", "chart " + kind}});
    legend_ = chart_node(root_, "div", {{"class", "legend"}});
    if (!y_title.empty()) chart_node(root_, "div", {{"class", "y-title"}}, y_title);
    plot_ = chart_node(chart_node(root_, "div", {{"class", "plot"}}), "svg",
                       {{"role", "img"}, {"width", "100%"}, {"height", std::to_string(height)}});
  }

  pugi::xml_node plot() const { return plot_; }

  void add_legend(const ChartSeries& series, std::size_t colour) {
    if (series.name.empty()) return;
    const pugi::xml_node entry = chart_node(legend_, "span", {});
    const pugi::xml_node sample = chart_node(
        entry, "svg", {{"class", series_class(colour)}, {"width", "24"}, {"height", "12"}});
    if (series.line)
      add_svg_line(sample, series.dashed ? "line dashed" : "line", {"0", "6", "24", "6"});
    add_marker(sample, series.marker, "12", "6");
    chart_node(entry, "span", {}, series.name);
  }

  void add_x_axis(const FittedAxis& axis, const std::string& title) {
    // A narrow page hides every second label if all would not fit.
    constexpr std::size_t kLettersThatFit = 30;
    std::size_t letters = 0;
    for (const AxisTick& tick : axis.ticks()) letters += tick.label.size() + 1;
    bool second = false;
    for (const AxisTick& tick : axis.ticks()) {
      const std::string x = svg_percent(axis.percent(tick.value));
      add_svg_line(plot_, "grid", {x, "0", x, "100%"});
      const char* style = second && letters > kLettersThatFit ? "x-tick spare" : "x-tick";
      chart_node(plot_, "text", {{"class", style}, {"x", x}, {"y", "100%"}, {"dy", "18"}},
                 tick.label);
      second = !second;
    }
    if (!title.empty()) chart_node(root_, "div", {{"class", "x-title"}}, title);
  }

  void add_y_axis(const FittedAxis& axis) {
    for (const AxisTick& tick : axis.ticks()) {
      const std::string y = svg_percent(100 - axis.percent(tick.value));
      add_svg_line(plot_, "grid", {"0", y, "100%", y});
      chart_node(plot_, "text", {{"class", "y-tick"}, {"x", "-8"}, {"y", y}, {"dy", "4"}},
                 tick.label);
    }
  }

  void add_marks(const std::vector<ChartMark>& marks, const FittedAxis& axis) {
    int row = 0;
    for (const ChartMark& mark : marks) {
      if (!std::isfinite(mark.x)) continue;
      const double percent = axis.percent(mark.x);
      const std::string x = svg_percent(percent);
      const pugi::xml_node group =
          chart_node(plot_, "g", {{"class", std::string("mark ") + css_class(mark.tone)}});
      add_tooltip(group, mark.tooltip);
      add_svg_line(group, "dashed", {x, "0", x, "100%"});
      // Labels take three rows in turn, so that neighbours do not collide.
      chart_node(group, "text",
                 {{"x", x},
                  {"y", std::to_string(11 + 14 * (row++ % 3))},
                  {"dx", percent > 70 ? "-4" : "4"},
                  {"text-anchor", percent > 70 ? "end" : "start"}},
                 mark.label);
    }
  }

  std::string markup() const {
    std::ostringstream text;
    root_.print(text, "", pugi::format_raw | pugi::format_no_empty_element_tags);
    return text.str();
  }

 private:
  pugi::xml_document xml_;
  pugi::xml_node root_;
  pugi::xml_node legend_;
  pugi::xml_node plot_;
};

void add_xy_series(pugi::xml_node group, const ChartSeries& series, const FittedAxis& x_axis,
                   const FittedAxis& y_axis) {
  // A polyline takes no percentages, so it alone has a view box.
  pugi::xml_node stretched =
      chart_node(group, "svg", {{"viewBox", "0 0 100 100"}, {"preserveAspectRatio", "none"}});
  const auto height = [&](double value) { return 100 - y_axis.percent(value); };
  std::string corners;
  for (const ChartPoint& point : series.points) {
    if (!std::isfinite(point.x) || !std::isfinite(point.y)) continue;
    corners += fmt::format("{:.2f},{:.2f} ", x_axis.percent(point.x), height(point.y));
    const std::string x = svg_percent(x_axis.percent(point.x));
    if (point.interval) {
      const auto [low, high] = *point.interval;
      add_svg_line(group, "interval", {x, svg_percent(height(low)), x, svg_percent(height(high))});
    }
    add_marker(group, series.marker, x, svg_percent(height(point.y)), point.tooltip);
  }
  if (series.line) {
    chart_node(stretched, "polyline",
               {{"class", series.dashed ? "line dashed" : "line"}, {"points", corners}});
  }
}

void add_category_value(pugi::xml_node group, const CategoryValue& value, const FittedAxis& axis,
                        int middle) {
  const std::string y = std::to_string(middle);
  const double percent = axis.percent(value.value);
  double right = percent;
  add_tooltip(group, value.tooltip);
  add_svg_line(group, "leader", {"0", y, svg_percent(percent), y});
  if (value.interval) {
    const auto [low, high] = *value.interval;
    right = std::max(right, axis.percent(high));
    add_svg_line(group, "interval",
                 {svg_percent(axis.percent(low)), y, svg_percent(axis.percent(high)), y});
  }
  add_marker(group, Marker::kCircle, svg_percent(percent), y);
  chart_node(group, "text",
             {{"class", "value"}, {"x", svg_percent(right)}, {"y", y}, {"dx", "8"}, {"dy", "4"}},
             value.label);
}

void include_value(std::vector<double>& values, double value,
                   const std::optional<std::array<double, 2>>& interval) {
  values.push_back(value);
  if (interval) append(values, *interval);
}

std::vector<double> marked_values(const std::vector<ChartMark>& marks) {
  std::vector<double> values(marks.size());
  std::ranges::transform(marks, values.begin(), &ChartMark::x);
  return values;
}

}  // namespace

std::string draw_chart(const XyChart& chart) {
  std::vector<double> xs = marked_values(chart.marks);
  std::vector<double> ys;
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      xs.push_back(point.x);
      include_value(ys, point.y, point.interval);
    }
  }
  const FittedAxis x_axis(chart.x, std::move(xs));
  const FittedAxis y_axis(chart.y, std::move(ys));
  ChartCanvas canvas("xy", chart.y.title, chart.height);
  canvas.add_x_axis(x_axis, chart.x.title);
  canvas.add_y_axis(y_axis);
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const ChartSeries& series = chart.series[i];
    const std::size_t colour = series.colour.value_or(i);
    canvas.add_legend(series, colour);
    add_xy_series(chart_node(canvas.plot(), "g", {{"class", series_class(colour)}}), series, x_axis,
                  y_axis);
  }
  canvas.add_marks(chart.marks, x_axis);
  return canvas.markup();
}

std::string draw_chart(const CategoryChart& chart) {
  constexpr int kNameHeight = 24;
  constexpr int kRowHeight = 15;
  std::vector<double> values = marked_values(chart.marks);
  int height = kRowHeight / 2;
  for (const ChartCategory& category : chart.categories) {
    height += kNameHeight + kRowHeight * static_cast<int>(category.values.size());
    for (const CategoryValue& it : category.values) include_value(values, it.value, it.interval);
  }
  const FittedAxis axis(chart.axis, std::move(values));
  ChartCanvas canvas("categories", "", height);
  canvas.add_x_axis(axis, chart.axis.title);
  canvas.add_marks(chart.marks, axis);

  std::vector<std::string> names;
  int y = 0;
  for (const ChartCategory& category : chart.categories) {
    const std::string top = std::to_string(y + kRowHeight / 3);
    if (y > 0) add_svg_line(canvas.plot(), "grid", {"0", top, "100%", top});
    y += kNameHeight;
    chart_node(canvas.plot(), "text", {{"class", "category"}, {"y", std::to_string(y - 4)}},
               category.name);
    for (const CategoryValue& value : category.values) {
      y += kRowHeight;
      const auto place =
          static_cast<std::size_t>(std::ranges::find(names, value.series) - names.begin());
      const std::size_t colour = value.colour.value_or(place);
      if (place == names.size()) {
        names.push_back(value.series);
        canvas.add_legend({.name = value.series, .line = false, .marker = Marker::kCircle}, colour);
      }
      if (!std::isfinite(value.value)) continue;
      add_category_value(chart_node(canvas.plot(), "g", {{"class", series_class(colour)}}), value,
                         axis, y - kRowHeight / 2);
    }
  }
  return canvas.markup();
}

}  // namespace perfrig::harness
