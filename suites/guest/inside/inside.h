// What the tests that run inside a guest share: a workload whose counts are known exactly, and the
// means to break the machine.
#pragma once

#include <unistd.h>

#include <functional>

#include "perfrig/counting/counters.h"
#include "perfrig/counting/strategy.h"
#include "suites/support/support.h"

namespace perfrig::harness {

// Fails anywhere but in one of perfrig's guests, before a test can change anything.
class InsideGuest : public testing::Test {
 protected:
  void SetUp() override;
};

// The parameter is a strategy's name.
class EveryStrategy : public InsideGuest, public testing::WithParamInterface<std::string> {
 protected:
  Counters open(EventList events, CpuMap cpus) const {
    return {std::move(events), {.cpus = std::move(cpus)}, {.strategy = GetParam()}};
  }
};

#define FOR_EVERY_STRATEGY(suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(Strategies, suite, testing::ValuesIn(strategy_names()), \
                           [](const auto& tested) { return tested.param; })

// Writes to a file of /proc or /sys, and on destruction writes `after` there or to `after_path`.
class Setting {
 public:
  Setting(const std::string& path, const std::string& value, std::string after,
          const std::string& after_path = "");
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting();

 private:
  std::string path_;
  std::string after_;
};

// The process has no capability for as long as this lives.
class OrdinaryUser {
 public:
  OrdinaryUser() { EXPECT_EQ(::seteuid(65534), 0); }
  OrdinaryUser(const OrdinaryUser&) = delete;
  OrdinaryUser& operator=(const OrdinaryUser&) = delete;
  ~OrdinaryUser() { EXPECT_EQ(::seteuid(0), 0); }
};

std::string online_file(int cpu);

// Each lasts for as long as its result lives.
Setting unplug(int cpu);
Setting paranoid(int level);
Setting enter_cpuset(const std::string& cpus);

CpuMap own_affinity();

// The tracepoint of a system call that only make_calls() makes.
Event known_call();

// `singles` of known_call(), and then a group of `grouped`. The default is enough for `adaptive` to
// start workers.
EventList known_calls(std::size_t singles = 29, std::size_t grouped = 3);

// Makes the call 10 + N times on each CPU N, from a process that is in no cpuset.
void make_calls(const CpuMap& cpus);

// Expects of every event, at each site, `rounds` of make_calls(); nothing where that gives -1.
void expect_calls(const Readings& readings, const std::function<int(int cpu)>& rounds);

// One whole measurement of make_calls(), which must be exact on `cpus` and empty elsewhere.
void expect_exact_counts(Counters& counters, const CpuMap& cpus);

}  // namespace perfrig::harness
