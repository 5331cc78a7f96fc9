#include "harness/report/chart.h"

#include <cmath>

#include "harness/report/chart_axis.h"
#include "harness/report/text_format.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> tick_labels(const Axis& axis, const std::vector<double>& values) {
  const FittedAxis fitted(axis, values);
  std::vector<std::string> labels;
  for (const AxisTick& tick : fitted.ticks()) labels.push_back(tick.label);
  return labels;
}

TEST(ChartAxis, TicksAreRoundAndCoverTheValues) {
  EXPECT_THAT(tick_labels({}, {1020, 1390}), ElementsAre("1k", "1.1k", "1.2k", "1.3k", "1.4k"));
  EXPECT_THAT(tick_labels({}, {1308670, 1308673}),
              ElementsAre("1308670", "1308671", "1308672", "1308673"));
  EXPECT_THAT(tick_labels({.scale = AxisScale::kLog, .label = format_duration}, {210, 900}),
              ElementsAre("200 ns", "500 ns", "1.00 µs"));
  EXPECT_THAT(tick_labels({.scale = AxisScale::kDate}, {1772589600, 1772589600 + 86400}),
              ElementsAre("2026-03-04", "2026-03-05"));
}

TEST(ChartAxis, ZeroHasAPlaceOnALogarithmicAxis) {
  const Axis axis{.scale = AxisScale::kLog};
  EXPECT_THAT(tick_labels(axis, {0, 2, 1000}), ElementsAre("0", "1", "10", "100", "1k"));
  const FittedAxis fitted(axis, {0, 2, 1000});
  EXPECT_EQ(fitted.percent(0), 0);
  EXPECT_GT(fitted.percent(1), 5);
  EXPECT_NEAR(fitted.percent(100) - fitted.percent(10), fitted.percent(10) - fitted.percent(1),
              1e-9);
  EXPECT_DOUBLE_EQ(fitted.percent(1000), 100);
}

TEST(ChartAxis, AnyValuesGiveAPlaceOnThePlot) {
  for (const AxisScale scale : {AxisScale::kLinear, AxisScale::kLog, AxisScale::kDate}) {
    for (const std::vector<double>& values : std::vector<std::vector<double>>{
             {}, {0}, {-5}, {5, 5}, {NAN, INFINITY}, {-1.7e308, 1.7e308}, {5e-324}, {1.7e308}}) {
      const FittedAxis axis({.scale = scale}, values);
      EXPECT_LE(axis.ticks().size(), 13);
      for (const double value : values) {
        EXPECT_THAT(axis.percent(value), testing::AllOf(testing::Ge(0), testing::Le(100)));
      }
    }
  }
}

TEST(Chart, PutsPointsIntervalsAndMarksWhereTheAxesSay) {
  const std::string svg = draw_chart(XyChart{
      .x = {"across"},
      .y = {"up"},
      .series = {{.name = "<script>",
                  .points = {{0, 0}, {NAN, 3}, {5, 4, {{2, 10}}, "tip & more"}},
                  .dashed = true,
                  .marker = Marker::kCircle},
                 {.points = {{10, 10}}, .line = false, .marker = Marker::kDiamond, .colour = 13}},
      .marks = {{8, "step", Tone::kBad}}});
  EXPECT_THAT(svg, HasSubstr(R"(class="line dashed" points="0.00,100.00 50.00,60.00 ")"));
  EXPECT_THAT(svg, HasSubstr(R"("interval" x1="50.00%" y1="80.00%" x2="50.00%" y2="0.00%")"));
  EXPECT_THAT(svg, HasSubstr(R"(cx="50.00%" cy="60.00%" r="3.5"><title>tip &amp; more</title>)"));
  EXPECT_THAT(svg, HasSubstr(R"(<g class="series s5">)"));
  EXPECT_THAT(svg, HasSubstr(R"(<g class="mark bad"><line class="dashed" x1="80.00%")"));
  EXPECT_THAT(svg, HasSubstr("<span>&lt;script&gt;</span>"));
  EXPECT_THAT(svg, Not(HasSubstr("nan")));
}

TEST(Chart, ASeriesKeepsItsColourAcrossCategories) {
  const CategoryChart chart{.categories = {{"open", {{"a", 10}, {"b", 4, {{2, 6}}, "4 µs"}}},
                                           {"read", {{"b", 0}, {"a", NAN}}}}};
  EXPECT_THAT(draw_chart(chart),
              HasSubstr(R"(<g class="series s1"><line class="leader" x1="0" y1="86" x2="0.00%")"));
  EXPECT_THAT(draw_chart(chart), HasSubstr(R"("interval" x1="20.00%" y1="47" x2="60.00%")"));
}

}  // namespace
}  // namespace perfrig::harness
