// Group read, weak groups and hidden groups.
#include "perfrig/counting/read_format.h"
#include "suites/regression/counting/scene.h"

namespace perfrig::harness {
namespace {

using Groups = testing::TestWithParam<std::string>;
FOR_EVERY_STRATEGY(Groups);

TEST_P(Groups, GroupReadTakesOneReadForEachGroupAndCpu) {
  Scene scene("0-1");
  EXPECT_THAT(scene.count(one_group(software_events(8)), GetParam()), testing::Each("0-1"));
  EXPECT_EQ(scene.made(Call::kRead), GetParam() == "naive" ? 16 : 2);
}

TEST(GroupRead, MembersAreMatchedByIdNotByPlace) {
  const std::array<std::uint64_t, 7> words{2, 100, 50, 11, 902, 22, 901};
  EXPECT_EQ(find_member(words, 901, 0), (Reading{22, 100, 50}));
  EXPECT_EQ(find_member(words, 902, 1), (Reading{11, 100, 50}));
  EXPECT_EQ(find_member(words, 903, 0), std::nullopt);
}

TEST_P(Groups, KernelThatRefusesGroupReadWithInheritGetsSingleReads) {
  Scene scene({.online = CpuMap::first(2), .refuses_group_read_with_inherit = true});
  scene.target = {.threads = {0}, .inherit = true};
  EXPECT_THAT(scene.count(one_group(software_events(3)), GetParam()), testing::Each("0"));
  EXPECT_EQ(scene.made(Call::kRead), 3);
}

TEST(GroupRead, MembersRefusalIsNotTakenForAnOldKernel) {
  Scene scene("0-1");
  scene.target = {.threads = {0}, .inherit = true};
  scene.refuse(1, EINVAL);
  EventList events = one_group(software_events(3));
  events.add_group({software_event(5), software_event(6)});
  EXPECT_THAT(scene.count(events, "grouped"), ElementsAre("", "", "", "0", "0"));
  EXPECT_EQ(scene.made(Call::kRead), 1);
  EXPECT_EQ(scene.made(Call::kOpen), 4);
}

TEST_P(Groups, ReadWaitsForAChildThatIsExiting) {
  Scene scene("0-1");
  scene.target = {.threads = {0}, .inherit = true};
  scene.fault = [&](const SimCall& call) {
    return call.kind == Call::kRead && scene.made(Call::kRead) <= 3 ? ECHILD : 0;
  };
  EXPECT_THAT(scene.count(one_group(software_events(3)), GetParam()), testing::Each("0"));
}

TEST_P(Groups, RunningTaskThatMayForkGetsNeitherHiddenGroupsNorGroupRead) {
  Scene scene("0-1");
  scene.target = {.threads = {41}, .inherit = true};
  EventList events = singles(software_events(3));
  events.add_group({software_event(5), software_event(6)});
  EXPECT_THAT(scene.count(events, GetParam()), testing::Each("41"));
  EXPECT_EQ(scene.made(Call::kRead), 5);
  EXPECT_EQ(std::ranges::count_if(
                scene.calls,
                [](const SimCall& call) { return call.kind == Call::kOpen && call.is_member; }),
            1);
}

TEST_P(Groups, GroupTooLargeToReadAtOnceIsReadSingly) {
  Scene largest("0");
  largest.count(one_group(software_events(1022)), GetParam());
  EXPECT_EQ(largest.made(Call::kRead), GetParam() == "naive" ? 1022 : 1);
  EXPECT_THAT(Scene("0").count(one_group(software_events(1023)), GetParam()), testing::Each("0"));
}

TEST_P(Groups, WeakGroupRefusedOnALateCpuIsReopenedEverywhere) {
  Scene scene("0-3");
  scene.fault = [](const SimCall& call) {
    return call.kind == Call::kOpen && call.is_member && call.site.cpu == Cpu{3} ? EINVAL : 0;
  };
  EXPECT_THAT(scene.count(one_group(software_events(3), true), GetParam()), testing::Each("0-3"));
}

TEST_P(Groups, WeakGroupWhoseLeaderIsOnFewerCpusSplitsAndCounts) {
  const std::vector<Event> events{software_event(0, CpuMap::of({0})), software_event(1)};
  EXPECT_THAT(Scene("0-1").count(one_group(events, true), GetParam()), ElementsAre("0", "0-1"));
  Scene strong("0-1");
  EXPECT_THAT(strong.start(one_group(events), GetParam()).status(1).reason,
              HasSubstr("sw1 counts on CPU 1 and its leader sw0 does not"));
}

TEST_P(Groups, GroupTooBigForThePmuIsRefusedUnlessWeak) {
  std::vector<Event> events;
  events.reserve(8);
  for (std::uint64_t config = 0; config < 8; ++config) events.push_back(hardware_event(config));
  Scene scene("0-1");
  const Counters strong = scene.start(one_group(events), GetParam());
  EXPECT_EQ(scene.kernel.open_descriptors(), 0);
  EXPECT_EQ(strong.status(0).state, State::kNotCounted);
  EXPECT_EQ(strong.status(4).state, State::kNotSupported);
  EXPECT_THAT(strong.status(4).reason, HasSubstr("unless it is weak"));

  Counters weak = scene.start(one_group(events, true), GetParam());
  scene.kernel.run_for(std::chrono::milliseconds(16));
  const Readings& readings = weak.read();
  for (std::size_t event = 0; event < events.size(); ++event) {
    EXPECT_EQ(readings.at(event, 1)->running * 2, readings.at(event, 1)->enabled);
    EXPECT_EQ(scaled(*readings.at(event, 1)), 16 * SimulatedKernel::rate(event, {.cpu = Cpu{1}}));
  }
}

TEST_P(Groups, PinnedGroupWithoutRoomIsNotCounted) {
  Scene scene({.online = CpuMap::first(1), .hardware_counters = 2});
  std::vector<Event> events{hardware_event(0), hardware_event(1), hardware_event(2)};
  events[0].pinned = events[1].pinned = true;
  EventList list = singles({events[0]});
  list.add_group({events[1], events[2]});
  Counters counters = scene.start(list, GetParam());
  scene.kernel.run_for(std::chrono::milliseconds(10));
  EXPECT_THAT(Scene::counted(counters), ElementsAre("0", "", ""));
  EXPECT_THAT(counters.status(2).reason, HasSubstr("hw1 is pinned, and there is no room"));
}

TEST(HiddenGroups, HoldOnlySingleEventsThatNeverCompete) {
  EventList events = singles({software_event(0), hardware_event(1), software_event(2),
                              hardware_event(3), software_event(4), software_event(5)});
  events[4].pinned = true;
  events.add_group({software_event(6), software_event(7)});
  for (const bool merge : {true, false}) {
    Scene scene("0");
    scene.open(events, scene.target, {.merge_groups = merge});
    std::vector<std::uint64_t> members;
    for (const SimCall& call : scene.calls) {
      if (call.kind == Call::kOpen && call.is_member) members.push_back(call.config);
    }
    EXPECT_EQ(members, (merge ? std::vector<std::uint64_t>{2, 5, 7} : std::vector{7UL}));
    EXPECT_EQ(scene.made(Call::kOpen), 8);
  }
}

TEST_P(Groups, RefusedSingleEventLeavesItsNeighbours) {
  Scene scene("0-1");
  scene.refuse(1, ENOENT);
  Counters counters = scene.start(singles(software_events(3)), GetParam());
  scene.kernel.run_for(std::chrono::milliseconds(10));
  EXPECT_THAT(Scene::counted(counters), ElementsAre("0-1", "", "0-1"));
  EXPECT_EQ(counters.status(1),
            (EventStatus{State::kNotSupported,
                         "the kernel refused sw1 on CPU 0: No such file or directory", ENOENT}));
}

}  // namespace
}  // namespace perfrig::harness
