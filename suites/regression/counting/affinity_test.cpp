// Where operations are made from, and what becomes of the caller's mask.
#include "suites/regression/counting/scene.h"

namespace perfrig::harness {
namespace {

using Masks = testing::TestWithParam<std::string>;
FOR_EVERY_STRATEGY(Masks);

TEST(Affinity, EveryOperationIsMadeOnItsEventsCpuAfterOneMoveAPhase) {
  Scene scene("0-1,4");
  const Event tracepoint{.type = PERF_TYPE_TRACEPOINT, .config = 9, .filter = "fd == 1"};
  Counters counters = scene.start(singles({software_event(0), tracepoint}), "affinity");
  counters.read();
  counters.disable();
  counters.close();
  for (const SimCall& call : scene.calls) {
    if (call.kind == Call::kSetAffinity || call.kind == Call::kGetAffinity) continue;
    EXPECT_EQ(call.site.cpu, call.from);
  }
  EXPECT_EQ(scene.made(Call::kSetFilter), 3);
  EXPECT_EQ(scene.made(Call::kSetAffinity), 5 * (3 + 1));
  EXPECT_EQ(scene.kernel.ipis(), 0);
}

TEST_P(Masks, OnlyLeadersAreSwitchedAndNeverTwice) {
  Scene scene("0-1");
  Counters counters = scene.start(one_group(software_events(3)), GetParam());
  counters.enable();
  counters.disable();
  counters.disable();
  EXPECT_EQ(scene.made(Call::kEnable), 2);
  EXPECT_EQ(scene.made(Call::kDisable), 2);
}

TEST_P(Masks, RefusedMoveMeansWorkFromAfarAndTheMaskComesBack) {
  Scene scene({.online = CpuMap::first(4), .cpuset = CpuMap::of({0, 2})});
  EXPECT_THAT(scene.count(singles(software_events(100)), GetParam()), testing::Each("0-3"));
}

TEST_P(Masks, OwnMaskDoesNotLimitTheCount) {
  Scene scene("0-3");
  scene.callers = CpuMap::of({1});
  scene.kernel.set_affinity({scene.callers.begin(), 1});
  EXPECT_THAT(scene.count(singles({software_event(0)}), GetParam()), ElementsAre("0-3"));
}

TEST(Affinity, MaskThatCannotBeSavedIsNeverChanged) {
  Scene scene("0-3");
  scene.fault = [](const SimCall& call) { return call.kind == Call::kGetAffinity ? ENOMEM : 0; };
  EXPECT_THAT(scene.count(singles({software_event(0)}), "affinity"), ElementsAre("0-3"));
  EXPECT_EQ(scene.made(Call::kSetAffinity), 0);
}

TEST(Affinity, MaskThatCannotBePutBackIsAnError) {
  Scene scene("0-3");
  scene.fault = [](const SimCall& call) {
    return call.kind == Call::kSetAffinity && !call.site.cpu ? EPERM : 0;
  };
  EXPECT_THAT(message_of<Error>([&] { scene.count(singles({software_event(0)}), "affinity"); }),
              HasSubstr("cannot move back to CPUs 0-3"));
  scene.callers = CpuMap::of({3});
}

TEST(Adaptive, NeverWaitsForAHeldCpuWhereOthersDo) {
  for (const std::string strategy : {"adaptive", "affinity", "workers"}) {
    Scene scene("0-3");
    scene.kernel.hold(Cpu{2});
    EXPECT_THAT(scene.count(singles(software_events(640)), strategy), testing::Each("0-3"));
    EXPECT_EQ(scene.kernel.stalls() == 0, strategy == "adaptive") << strategy;
  }
}

TEST(Adaptive, StartsThreadsOnlyWhereTheyPay) {
  Scene few("0-3");
  few.count(singles(software_events(4)), "adaptive");
  EXPECT_EQ(few.tally[Syscall::kClone], 0);
  Scene many("0-3");
  many.count(singles(software_events(640)), "adaptive");
  EXPECT_EQ(many.tally[Syscall::kClone], 3);
  EXPECT_EQ(many.kernel.ipis(), 0);
}

}  // namespace
}  // namespace perfrig::harness
