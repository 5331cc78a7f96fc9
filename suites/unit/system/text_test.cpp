#include "perfrig/support/text.h"

#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(Text, SplitKeepsEmptyFieldsAndWordsDoesNot) {
  EXPECT_THAT(split("a,,b,", ','), testing::ElementsAre("a", "", "b", ""));
  EXPECT_THAT(words(" a \t b\n"), testing::ElementsAre("a", "b"));
  EXPECT_EQ(join({"", "b"}, "+"), "+b");
}

TEST(Text, NumberMustBeTheWholeTextAndFit) {
  EXPECT_EQ(parse_number<int>("ff", 16), 255);
  EXPECT_EQ(parse_number<double>("1.5"), 1.5);
  EXPECT_EQ(parse_number<int>("1x"), std::nullopt);
  EXPECT_EQ(parse_number<int>("99999999999"), std::nullopt);
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  EXPECT_EQ(suggest("Cycels", {"cs", "cycles"}), "; did you mean 'cycles'?");
  EXPECT_EQ(suggest("elephant", {"cs", "cycles"}), "");
}

}  // namespace
}  // namespace perfrig::harness
