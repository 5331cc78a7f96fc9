#include "harness/guest/answers.h"

#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(GuestAnswers, StepIsGivenOnlyOnceAllOfItHasArrived) {
  const std::vector<GuestStep> steps{{.fetch = {"a", "b"}}, {}};
  const std::string first = "booted 0\nout 9\nstatus 1\nerr 0\nabsent 0\nfile 2\n\n\nstatus 2\n77";
  const std::string stream = first + "out 0\nerr 1\n!status 1\n0";
  GuestAnswers answers(steps);
  std::map<std::size_t, StepResult> by_length;
  for (std::size_t length = 0; length <= stream.size(); ++length) {
    EXPECT_FALSE(answers.complete());
    if (auto result = answers.next(stream.substr(0, length))) by_length[length] = *result;
  }
  EXPECT_TRUE(answers.complete());
  ASSERT_EQ(by_length.size(), 2U);
  EXPECT_EQ(by_length[first.size()].out, "status 1\n");
  EXPECT_EQ(by_length[first.size()].status, 77);
  EXPECT_THAT(by_length[first.size()].files, testing::ElementsAre(testing::Pair("b", "\n\n")));
  EXPECT_EQ(by_length[stream.size()].err, "!");
}

TEST(GuestAnswers, StrayTextIsAnErrorAndNoResult) {
  const std::vector<GuestStep> steps{{.fetch = {"a"}}};
  for (const char* stream : {"[ 0.1] Linux version\n", "out 0\n", "booted 0\nstatus 1\n0",
                             "booted 0\nabsent 0\nstatus 1\nx", "booted -1\n"}) {
    EXPECT_THROW(GuestAnswers(steps).next(stream), Error) << stream;
  }
}

}  // namespace
}  // namespace perfrig::harness
