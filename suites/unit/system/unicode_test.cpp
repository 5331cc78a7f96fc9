#include "harness/system/unicode.h"

#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(Unicode, WidthIsWhatATerminalShows) {
  EXPECT_EQ(display_width("12.3 µs"), 7);
  EXPECT_EQ(display_width("性能"), 4);
  EXPECT_EQ(display_width("e\u0301"), 1);
}

TEST(Unicode, ControlsAndBrokenBytesAreMadeVisible) {
  EXPECT_EQ(printable("é\x1b[0m\r\n\t\r\u009b\xff\uffff"), "é\\x1b[0m\n\t\\x0d\\x9b\ufffd\ufffd");
  EXPECT_TRUE(is_utf8("é\n\U0001f600"));
  for (const char* broken :
       {"caf\xe9", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    EXPECT_FALSE(is_utf8(broken)) << printable(broken);
  }
}

}  // namespace
}  // namespace perfrig::harness
