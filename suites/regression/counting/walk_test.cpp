// Each event is counted on exactly its own CPUs, whatever the maps look like.
#include "suites/regression/counting/scene.h"

namespace perfrig::harness {
namespace {

using Walk = testing::TestWithParam<std::string>;
FOR_EVERY_STRATEGY(Walk);

TEST(CpuMapMerge, EventListKeepsTheUnionOfItsEventsMaps) {
  Scene scene("0-7");
  Counters counters =
      scene.start(singles({software_event(0, CpuMap::of({4, 2, 1})),
                           software_event(1, CpuMap::of({4, 5, 7})), software_event(2, CpuMap{})}),
                  "naive");
  std::vector<int> cpus;
  for (const Site& site : counters.read().sites()) cpus.push_back(number(*site.cpu));
  EXPECT_THAT(cpus, ElementsAre(1, 2, 4, 5, 7));
  EXPECT_EQ(counters.status(2).state, State::kNotCounted);
}

TEST_P(Walk, OnlineCpusWithHolesAreOpenedAsListed) {
  EXPECT_THAT(Scene("0-11,16-27").count(singles({software_event(0)}), GetParam()),
              ElementsAre("0-11,16-27"));
}

TEST_P(Walk, PossibleCpusThatAreNotOnlineAreLeftAlone) {
  Scene scene({.online = CpuMap::first(4), .possible = CpuMap::first(128)});
  EXPECT_THAT(scene.count(singles({software_event(0, CpuMap::first(128))}), GetParam()),
              ElementsAre("0-3"));
  EXPECT_EQ(scene.made(Call::kOpen), 4);
}

TEST_P(Walk, CpuNumberIsNotTakenForItsIndex) {
  EXPECT_THAT(Scene("0-15").count(singles({software_event(0, CpuMap::of({0, 8})),
                                           software_event(1, CpuMap::parse("4-7"))}),
                                  GetParam()),
              ElementsAre("0,8", "4-7"));
}

TEST_P(Walk, FirstEventIsNotVisitedOnACpuThatItLacks) {
  Scene scene("0-1");
  EXPECT_THAT(
      scene.count(singles({software_event(0, CpuMap::of({1})), software_event(1)}), GetParam()),
      ElementsAre("1", "0-1"));
  EXPECT_EQ(scene.made(Call::kOpen), 3);
}

TEST_P(Walk, SkippedEventDoesNotShiftLaterDescriptors) {
  EXPECT_THAT(
      Scene("0-3").count(
          one_group({software_event(0), software_event(1, CpuMap::of({1, 3})), software_event(2)}),
          GetParam()),
      ElementsAre("0-3", "1,3", "0-3"));
}

TEST_P(Walk, EmptyListTakesNoSteps) {
  Scene scene("0-3");
  EXPECT_THAT(scene.count({}, GetParam()), testing::IsEmpty());
  EXPECT_THAT(scene.calls, testing::IsEmpty());
}

TEST_P(Walk, ToolEventNeverReachesTheKernel) {
  EXPECT_THAT(Scene("0-1").count(one_group({{.tool = ToolEvent::kDuration}, software_event(1)}),
                                 GetParam()),
              ElementsAre("", "0-1"));
}

TEST_P(Walk, TaskEventOfAPmuWithACpuListIsOpenedOnceAThreadWithoutAMove) {
  Scene scene("0-7");
  scene.target = {.threads = {41, 43, 41}};
  EXPECT_THAT(scene.count(singles({software_event(0, CpuMap::parse("0-3"))}), GetParam()),
              ElementsAre("41,43"));
  EXPECT_EQ(scene.made(Call::kOpen), 2);
  EXPECT_EQ(scene.tally[Syscall::kSetAffinity], 0);
}

TEST_P(Walk, UncoreEventBesideATaskCountsOnItsOwnCpus) {
  Scene scene("0-7");
  scene.target = {.threads = {41}};
  Event uncore = software_event(1, CpuMap::of({0, 4}));
  uncore.needs_cpu = true;
  EXPECT_THAT(scene.count(singles({software_event(0), uncore}), GetParam()),
              ElementsAre("41", "0,4"));
}

TEST_P(Walk, CountersThatStartOnExecWaitForIt) {
  Scene scene("0-1");
  scene.target = {.threads = {41}, .inherit = true, .enable_on_exec = true};
  Counters counters = scene.start(singles(software_events(2)), GetParam());
  scene.kernel.run_for(std::chrono::milliseconds(5));
  scene.kernel.exec(41);
  scene.kernel.run_for(std::chrono::milliseconds(10));
  counters.disable();
  scene.kernel.run_for(std::chrono::milliseconds(5));
  EXPECT_THAT(Scene::counted(counters), ElementsAre("41", "41"));
}

TEST_P(Walk, CountersOpenedEnabledNeedNoEnable) {
  Scene scene("0-1");
  Counters counters = scene.open(singles(software_events(2)), scene.target,
                                 {.strategy = GetParam(), .open_enabled = true});
  scene.kernel.run_for(std::chrono::milliseconds(10));
  EXPECT_THAT(Scene::counted(counters), ElementsAre("0-1", "0-1"));
}

TEST(Scaling, RunningTimeOfZeroIsNotCounted) {
  EXPECT_EQ(scaled({.value = 5, .enabled = 100, .running = 0}), std::nullopt);
  EXPECT_EQ(scaled({.value = 0, .enabled = 100, .running = 100}), 0);
}

TEST(Scaling, ProductPast64BitsIsExact) {
  constexpr std::uint64_t kHour = 3'600'000'000'000;
  EXPECT_EQ(scaled({.value = (1ULL << 60) + 1, .enabled = 3 * kHour, .running = kHour}),
            (3ULL << 60) + 3);
  EXPECT_EQ(scaled({.value = 1ULL << 63, .enabled = 3, .running = 1}), UINT64_MAX);
}

}  // namespace
}  // namespace perfrig::harness
