#include "harness/stat/formats.h"

#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

StatPage sample_page(const std::string& place = "S0") {
  return {.rows = {{.place = place,
                    .cpus = 2,
                    .count = {StatCell::State::kCounted, 1500000, 400, 100, 2, 0.125},
                    .event = "task-clock",
                    .unit = "msec",
                    .scale = 1e-6,
                    .figures = {{"CPUs utilized", 0.5, 3}, {"ipc", NAN}}}},
          .subject = "'true'",
          .elapsed = {.value = 3e6}};
}

TEST(StatFormats, CsvHasPerfsColumnsAndFurtherFiguresStayInTheirs) {
  StatPage page = sample_page();
  EXPECT_EQ(stat_page_as_csv(page, {.runs = 3, .separator = ";"}),
            "1.50;msec;task-clock;12.50%;100;25.00;0.500;CPUs utilized\n;;;;;;nan;ipc\n");
  const StatOptions options{
      .interval = std::chrono::seconds(1), .breakdown = StatBreakdown::kSocket, .separator = ","};
  EXPECT_THAT(stat_page_as_csv(page, options), testing::StartsWith("summary,S0,2,1.50,"));
  page.time = std::chrono::milliseconds(1002);
  EXPECT_EQ(stat_page_as_csv(page, options),
            "1.002000000,S0,2,1.50,msec,task-clock,100,25.00,0.500,CPUs utilized\n"
            "1.002000000,S0,2,,,,,,nan,ipc\n");
}

TEST(StatFormats, JsonHasPerfsKeys) {
  StatPage page = sample_page();
  page.time = std::chrono::milliseconds(100);
  EXPECT_EQ(stat_page_as_json(page, {.runs = 2, .breakdown = StatBreakdown::kSocket}),
            R"({"interval" : 0.100000000, "socket" : "S0", "aggregate-number" : 2, )"
            R"("counter-value" : "1.500000", "unit" : "msec", "event" : "task-clock", )"
            R"("variance" : 12.50, "event-runtime" : 100, "pcnt-running" : 25.00, )"
            R"("metric-value" : "0.500000", "metric-unit" : "CPUs utilized"})"
            "\n"
            R"({"interval" : 0.100000000, "socket" : "S0", "aggregate-number" : 2, )"
            R"("metric-value" : "nan", "metric-unit" : "ipc"})"
            "\n");
}

TEST(StatFormats, MetricOnlyHasAColumnForEachFigureAndOneHeader) {
  StatPage page = sample_page("CPU3");
  const StatOptions options{
      .breakdown = StatBreakdown::kCpu, .metric_only = true, .separator = ","};
  EXPECT_EQ(stat_page_as_json(page, options),
            "{\"cpu\" : \"3\", \"CPUs utilized\" : \"0.500\", \"ipc\" : \"nan\"}\n");
  page.time = std::chrono::seconds(2);
  EXPECT_EQ(stat_page_as_csv(page, options),
            "time,cpu,CPUs utilized,ipc,\n2.000000000,CPU3,0.500,nan,\n");
  EXPECT_EQ(stat_page_as_text(page, options),
            "#           time cpu  CPUs utilized           ipc\n"
            "     2.000000000 CPU3         0.500           nan\n");
  page.first = false;
  EXPECT_EQ(stat_page_as_csv(page, options), "2.000000000,CPU3,0.500,nan,\n");
}

TEST(StatFormats, TextShowsNoiseAndTheShareOfTimeRun) {
  StatPage page = sample_page();
  page.runs = 3;
  const std::string text = stat_page_as_text(page, {});
  EXPECT_THAT(text, HasSubstr(" Performance counter stats for 'true' (3 runs):\n"));
  EXPECT_THAT(text,
              testing::ContainsRegex(
                  R"(1.50 msec task-clock +# +0.500 CPUs utilized +\( \+- 12.50% \) \(25.00%\))"));
  EXPECT_THAT(text, HasSubstr("0.003000000 +- 0.000000000 seconds time elapsed"));
}

TEST(StatFormats, NameStaysTextInEveryFormat) {
  const StatPage page = sample_page("=a\"b,\n\x1b\xff");
  const StatOptions options{.breakdown = StatBreakdown::kThread, .separator = ","};
  EXPECT_THAT(stat_page_as_csv(page, options), HasSubstr("\"'=a\"\"b,\n\x1b\xff\",1.50,"));
  EXPECT_THAT(stat_page_as_json(page, options), HasSubstr("\"=a\\\"b,\\n\\u001b\xef\xbf\xbd\""));
  EXPECT_THAT(stat_page_as_text(page, options), HasSubstr("=a\"b,??\xff "));
}

TEST(StatFormats, LargestCountKeepsEveryDigit) {
  EXPECT_EQ(stat_count_text({.count = {StatCell::State::kCounted, UINT64_MAX}}),
            "18446744073709551615");
}

}  // namespace
}  // namespace perfrig::harness
