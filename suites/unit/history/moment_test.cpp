#include "harness/system/moment.h"

#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

std::string respelt(const std::string& text, DateOrder order = DateOrder::kUnknown) {
  const std::optional<Moment> moment = parse_moment(text, order);
  return moment ? to_string(*moment) : "refused";
}

TEST(Moments, EverySpellingOfADayIsThatDay) {
  for (const char* text : {"2026-03-14", "2026/3/14", "2026.03.14", "20260314", "14.03.2026",
                           "14/03/26", "3/14/2026", "14 Mar 2026", "14-MAR-26", "March 14, 2026",
                           "Sat, 14 March 2026", " 2026-03-14 ", "14mar2026", "2026 Mar. 14"}) {
    EXPECT_EQ(respelt(text), "2026-03-14") << text;
  }
}

TEST(Moments, TimesAreBroughtToUtc) {
  for (const char* text :
       {"2026-03-14T23:30:00Z", "2026-03-14 23:30", "2026-03-15T01:30:00+02:00",
        "2026-03-14 18:00:00 -0530", "2026-03-14T23:30:00.250 UTC", "3/14/2026 11:30:00 PM",
        "2026/03/14-23:30:00", "1773531000", "15.3.26 1:30 GMT+2", "20260315T05:00+5:30"}) {
    EXPECT_EQ(respelt(text), "2026-03-14T23:30:00Z") << text;
  }
}

TEST(Moments, WhatCommonCommandsPrintIsRead) {
  for (const char* text : {"Sat Mar 14 23:30:00 UTC 2026",
                           "Sun Mar 15 00:30:00 CET 2026",
                           "Sat Mar 14 04:30:00 PM PDT 2026",
                           "Sat 14 Mar 2026 07:30:00 PM EDT",
                           "Sun Mar 15 03:30:00 +04 2026",
                           "Sat Mar 14 23:30:00 2026",
                           "Sun Mar 15 00:30:00 2026 +0100",
                           "Sun, 15 Mar 2026 00:30:00 +0100",
                           "Sat, 14 Mar 2026 23:30:00 GMT",
                           "2026-03-15 00:30:00 +0100",
                           "2026-03-14T23:30:00,123456789+00:00",
                           "2026-03-15T05+05:30",
                           "2026-03-15 00:30:00.5 +0100 CET",
                           "Sun Mar 15 2026 00:30:00 GMT+0100 (Central European Standard Time)",
                           "1773531000 +0100",
                           "@1773531000",
                           "1773531000.25",
                           "1773531000123",
                           "1773531000123456789",
                           "20260314T233000Z",
                           "20260314233000",
                           "20260314-2330",
                           "2026-03-14_23-30-00"}) {
    EXPECT_EQ(respelt(text), "2026-03-14T23:30:00Z") << text;
  }
  EXPECT_EQ(respelt("Wed Mar  4 02:00:00 2026"), "2026-03-04T02:00:00Z");
}

TEST(Moments, DayAndMonthAreNeverGuessed) {
  EXPECT_EQ(respelt("03/04/2026"), "refused");
  EXPECT_EQ(respelt("03/04/2026", DateOrder::kDayFirst), "2026-04-03");
  EXPECT_EQ(respelt("03/04/2026", DateOrder::kMonthFirst), "2026-03-04");
  EXPECT_EQ(respelt("04/04/2026"), "2026-04-04");
}

TEST(Moments, WhatIsNoDateIsRefused) {
  for (const char* text :
       {"", "2026-02-30", "2026-13-01", "2026-03", "46095", "2026-03-14T25:00", "2026-03-14 noon",
        "2026-03-14 10:00 XYZT", "2026-03-14 13:00 pm", "2026-03-14T10:00+99", "1969-12-31",
        "14 marraskuuta 2026", "2026314", "14/3/202", "2026-03-45", "2026-03-14 10:75"}) {
    EXPECT_EQ(respelt(text), "refused") << text;
  }
}

}  // namespace
}  // namespace perfrig::harness
