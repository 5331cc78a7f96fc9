// Whatever goes wrong gives right counts or names its cause. Scene checks the clean-up.
#include "suites/regression/counting/scene.h"

namespace perfrig::harness {
namespace {

using Faults = testing::TestWithParam<std::string>;
FOR_EVERY_STRATEGY(Faults);

template <typename Exception>
std::string failure_of(Scene& scene, const std::string& strategy, std::size_t events = 3) {
  return message_of<Exception>([&] { scene.count(singles(software_events(events)), strategy); });
}

TEST_P(Faults, OpenThatFailsOnALaterCpuClosesEachDescriptorOnce) {
  Scene scene("0-3");
  scene.fail_on_cpu(Call::kOpen, 1, ENOMEM);
  EXPECT_THAT(failure_of<Error>(scene, GetParam()), HasSubstr("cannot open sw0 on CPU 1"));
}

TEST_P(Faults, FailedCallNamesItsEventAndCpu) {
  Scene scene("0-3");
  scene.fail_on_cpu(Call::kEnable, 2, EIO);
  EXPECT_EQ(failure_of<Error>(scene, GetParam()), "cannot enable sw0 on CPU 2: Input/output error");
  scene.fail_on_cpu(Call::kRead, 3, EIO);
  EXPECT_EQ(failure_of<Error>(scene, GetParam()), "cannot read sw0 on CPU 3: Input/output error");
}

TEST_P(Faults, FailedCloseIsReportedAndNotRepeated) {
  Scene scene("0-1");
  scene.fail_on_cpu(Call::kClose, 0, EIO);
  Counters counters = scene.start(singles(software_events(3)), GetParam());
  EXPECT_THROW(counters.close(), Error);
  EXPECT_EQ(message_of<InputError>([&] { counters.read(); }), "the counters are closed");
  counters = scene.start(singles(software_events(3)), GetParam());
  counters = scene.start({}, GetParam());
  EXPECT_EQ(scene.kernel.open_descriptors(), 0);
}

TEST_P(Faults, BadFilterIsTheUsersMistake) {
  Scene scene("0-1");
  Event event = software_event(0);
  event.filter = "x";
  EXPECT_THAT(message_of<InputError>([&] { scene.count(singles({event}), GetParam()); }),
              HasSubstr("cannot set the filter of sw0 on CPU 0 to 'x'"));
}

TEST_P(Faults, DescriptorLimitIsRaised) {
  Scene scene({.online = CpuMap::first(224), .descriptors = {1024, 4096}});
  EXPECT_THAT(scene.count(singles(software_events(6)), GetParam()), testing::Each("0-223"));
}

TEST_P(Faults, DescriptorLimitThatCannotBeRaisedNamesTheNumberNeeded) {
  Scene scene({.online = CpuMap::first(224), .descriptors = {1024, 1100}});
  EXPECT_THAT(failure_of<Unavailable>(scene, GetParam(), 6),
              HasSubstr("need 1347 file descriptors and the limit is 1100"));
}

TEST_P(Faults, MissingRightsNameTheParanoidLevel) {
  Scene scene({.online = CpuMap::first(2), .paranoid = 2});
  EXPECT_THAT(failure_of<Unavailable>(scene, GetParam()),
              HasSubstr("cannot count CPU-wide: perf_event_paranoid is 2"));
  scene.target = {.threads = {41}};
  EXPECT_THAT(failure_of<Unavailable>(scene, GetParam()), HasSubstr("have it set to 1"));
}

TEST_P(Faults, RefusalThatTheLevelDoesNotExplainIsNotBlamedOnIt) {
  Scene scene({.online = CpuMap::first(2), .paranoid = 0});
  scene.refuse(0, EPERM);
  EXPECT_THAT(failure_of<Unavailable>(scene, GetParam()), HasSubstr("security policy"));
}

TEST_P(Faults, CpuOfflineAtTheStartIsReportedAndTheOthersCount) {
  Scene scene({.online = CpuMap::of({0, 2}), .possible = CpuMap::first(3)});
  scene.target.cpus = CpuMap::first(3);
  Counters counters = scene.start(singles(software_events(2)), GetParam());
  scene.kernel.run_for(std::chrono::milliseconds(10));
  EXPECT_THAT(Scene::counted(counters), ElementsAre("0,2", "0,2"));
  EXPECT_EQ(counters.lost_cpus(), CpuMap::of({1}));
}

TEST_P(Faults, EventWithoutADeviceDoesNotMakeItsCpusOffline) {
  Scene scene("0-1");
  scene.refuse(0, ENODEV);
  const Counters counters = scene.start(singles(software_events(2)), GetParam());
  EXPECT_EQ(counters.status(0).state, State::kNotSupported);
  EXPECT_EQ(counters.status(1).state, State::kOpen);
  EXPECT_EQ(counters.lost_cpus(), CpuMap());
}

TEST_P(Faults, CpuThatGoesOfflineAndReturnsIsReportedAndKeepsWhatItCounted) {
  Scene scene("0-2");
  EventList events = one_group(software_events(3));
  events.add(software_event(3));
  Counters counters = scene.start(events, GetParam());
  scene.kernel.run_for(std::chrono::milliseconds(100));
  counters.read();
  EXPECT_EQ(counters.lost_cpus(), CpuMap());
  scene.kernel.run_for(std::chrono::milliseconds(100));
  scene.kernel.set_online(Cpu{1}, false);
  scene.kernel.set_online(Cpu{1}, true);
  scene.kernel.run_for(std::chrono::milliseconds(100));
  counters.disable();
  const Readings& readings = counters.read();
  EXPECT_EQ(counters.lost_cpus(), CpuMap::of({1}));
  for (std::size_t event = 0; event < events.size(); ++event) {
    EXPECT_EQ(readings.at(event, 1)->value, 200 * SimulatedKernel::rate(event, {.cpu = Cpu{1}}));
    EXPECT_EQ(readings.at(event, 2)->value, 300 * SimulatedKernel::rate(event, {.cpu = Cpu{2}}));
  }
}

TEST_P(Faults, ThreadThatHasEndedIsLeftOut) {
  Scene scene("0-1");
  scene.fault = [](const SimCall& call) {
    return call.kind == Call::kOpen && call.site.thread == 42 && call.config == 1 ? ESRCH : 0;
  };
  scene.target = {.threads = {41, 42}};
  EXPECT_THAT(scene.count(singles(software_events(2)), GetParam()), ElementsAre("41", "41"));
  scene.target = {.threads = {42}};
  EXPECT_EQ(scene.start(singles(software_events(2)), GetParam()).status(0).code, ESRCH);
}

TEST(Strategies, UnknownNameListsTheKnownOnes) {
  EXPECT_THAT(message_of<InputError>([] { find_strategy("fast"); }),
              HasSubstr("naive, grouped, affinity, workers, adaptive"));
}

}  // namespace
}  // namespace perfrig::harness
