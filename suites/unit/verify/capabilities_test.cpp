// What `verify` says works on a machine, and what --require makes of it.
#include "harness/check/machine/capabilities.h"

#include "harness/check/machine/verify.h"
#include "harness/check/section.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "harness/results/steps.h"
#include "suites/support/pmu_double.h"
#include "suites/support/support.h"

namespace perfrig::harness::machine_checks {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using CapabilityState = Capability::State;

// The double has no software events but a clock, so those checks and the rules are taken to pass.
harness::Run qualified(const PmuQuirks& quirks, const std::vector<std::string>& required = {},
                       const PmuFaults& faults = {}) {
  PmuDouble kernel(quirks);
  kernel.faults = faults;
  kernel.live.retries.attempts = 1;
  harness::Run run;
  run.context.date = "2026-03-04T00:00:00Z";
  run += run_each(software_workloads,
                  [](const Workload& check) { return check.results("it", Result::kPass); });
  for (const auto* topic : {&hardware_workloads, &mapped_workloads, &uncore_workloads}) {
    run += run_each(*topic,
                    [&](const Workload& it) { return it.results("it", it.judge(kernel.live)); });
  }
  run.machine = MachineSummary{};
  run.machine->capabilities =
      capabilities_of({{.name = "rule", .result = Result::kPass}}, run.checks,
                      count_counters(kernel.live), Hypervisor::kKvm);
  enforce(parse_requirements(required), "it", run);
  return run;
}

const Capability& capability_in(const Results& run, Capability::Kind kind) {
  return run.machine.value().capabilities.at(static_cast<std::size_t>(kind));
}

Document qualifying_report(const harness::Run& run) {
  return describe(run, std::array<DescribeSection, 2>{describe_checks, describe_capabilities});
}

TEST(Capabilities, ASoundHybridMachineOpensWithItsCountersAndKeepsThemInTheRunFile) {
  const harness::Run run =
      parse_run(to_json(qualified({.hybrid = true}, {"pmu", "rdpmc", "uncore"})), "run");
  EXPECT_EQ(exit_status(run), kExitOk);
  for (const Capability& it : run.machine.value().capabilities) {
    EXPECT_EQ(it.state, CapabilityState::kWorks) << it.detail;
  }
  EXPECT_THAT(capability_in(run, Capability::Kind::kPmu).pmus,
              testing::UnorderedElementsAre(testing::FieldsAre("cpu_core", "0-1", 4),
                                            testing::FieldsAre("cpu_atom", "2", 3)));
  const Document report = qualifying_report(run);
  EXPECT_THAT(report.findings.at(0).text, StartsWith("Hardware counters work: "));
  EXPECT_THAT(report.findings.at(0).text, HasSubstr("4 at once on CPUs 0-1 (cpu_core)"));
  EXPECT_EQ(report.sections.at(0).title, "What works here");
  EXPECT_EQ(report.summary.rows.size(), 6U);
}

TEST(Capabilities, NoHardwareCountersIsTheHeadlineAndNothingIsGreen) {
  const harness::Run run = qualified({.counters = 0, .has_uncore = false});
  EXPECT_EQ(exit_status(run), kExitOk);
  for (const auto kind :
       {Capability::Kind::kPmu, Capability::Kind::kUncore, Capability::Kind::kRdpmc}) {
    EXPECT_EQ(capability_in(run, kind).state, CapabilityState::kAbsent);
  }
  EXPECT_THAT(capability_in(run, Capability::Kind::kSampling).detail, HasSubstr("by timer only"));
  const Document report = qualifying_report(run);
  EXPECT_THAT(report.findings.at(0).text, StartsWith("No hardware counters. This is a KVM guest"));
  EXPECT_EQ(std::ranges::count(report.findings, Tone::kGood, &Paragraph::tone), 0);
}

TEST(Capabilities, EachHypervisorHasItsRemedy) {
  using enum Hypervisor;
  const std::vector<Check> checks = qualified({.counters = 0}).checks;
  for (const auto& [hypervisor, words] : {std::pair{kKvm, "-cpu host"},
                                          {kQemu, "-accel kvm"},
                                          {kXen, "vpmu"},
                                          {kVmware, "vpmc.enable"},
                                          {kHyperV, "-Perfmon"},
                                          {kVirtualBox, "VirtualBox"},
                                          {kOther, "hypervisor's settings"},
                                          {kNoneSeen, "dmesg"}}) {
    EXPECT_THAT(capabilities_of({}, checks, {}, hypervisor).at(1).remedy, HasSubstr(words));
  }
}

TEST(Capabilities, AUserWhoMayCountNothingIsNotToldThatThereAreNoCounters) {
  const harness::Run run = qualified({.paranoid = 3});
  EXPECT_EQ(capability_in(run, Capability::Kind::kPmu).state, CapabilityState::kUnknown);
  EXPECT_THAT(qualifying_report(run).findings.at(0).text, HasSubstr("perf_event_paranoid is 3"));
}

TEST(Capabilities, AKindOfCoreThatWasNotTriedEarnsNoVerdict) {
  const harness::Run run = qualified({.cpuset = CpuMap::of({0}), .hybrid = true}, {"pmu"});
  EXPECT_EQ(capability_in(run, Capability::Kind::kPmu).state, CapabilityState::kUnknown);
  EXPECT_EQ(exit_status(run), kExitFailed);
}

TEST(Capabilities, CountersThatWorkNameTheCpusOnWhichTheyWereNotTried) {
  const PmuQuirks quirks{.cpuset = CpuMap::of({0})};
  harness::Run run = qualified(quirks);
  PmuDouble kernel(quirks);
  add_capabilities({}, kernel.live, run);
  EXPECT_THAT(qualifying_report(run).findings.at(0).text, HasSubstr("; not tried on CPUs 1-2"));
}

TEST(Capabilities, AFaultMakesOnlyItsOwnCapabilityWrong) {
  const harness::Run run = qualified({}, {}, {.ignores_mode_filter = true, .rdpmc_traps = true});
  EXPECT_EQ(capability_in(run, Capability::Kind::kRdpmc).state, CapabilityState::kWrong);
  EXPECT_EQ(capability_in(run, Capability::Kind::kSampling).state, CapabilityState::kWorks);
  const Document report = qualifying_report(run);
  EXPECT_THAT(report.findings.at(0).text, StartsWith("Hardware counters cannot be trusted"));
  EXPECT_EQ(report.summary.rows.back().front().text, "hardware-rdpmc");
}

TEST(Capabilities, TheTopologyIsAsSoundAsItsRules) {
  const auto topology = [](Result result) {
    return capabilities_of(
               {{.name = "a", .result = Result::kPass}, {.name = "b", .result = result}}, {}, {},
               Hypervisor::kNoneSeen)
        .back();
  };
  EXPECT_EQ(topology(Result::kFail).state, CapabilityState::kWrong);
  EXPECT_EQ(topology(Result::kWarn).detail, "with warnings: b");
}

TEST(Require, TurnsAnAbsentPmuIntoAFailureThatTheHeadlineNames) {
  const harness::Run run = qualified({.counters = 0}, {" PMU", "pmu"});
  EXPECT_EQ(exit_status(run), kExitFailed);
  EXPECT_EQ(std::ranges::count_if(run.checks, is_new_failure), 1);
  EXPECT_THAT(qualifying_report(run).findings.at(0).text,
              StartsWith("No hardware counters. They are required, so the machine fails."));
}

TEST(Require, FailsOnlyTheNamedChecksThatWereSkipped) {
  const PmuQuirks quirks{.has_branches = false, .offers_rdpmc = false};
  EXPECT_EQ(exit_status(qualified(quirks, {"pmu", "hardware-cycles"})), kExitOk);
  const harness::Run run = qualified(quirks, {"hardware-branches"});
  EXPECT_EQ(std::ranges::count_if(run.checks, is_new_failure), 1);
  EXPECT_THAT(qualifying_report(run).findings.at(0).text, HasSubstr("it fails 1 of"));
}

TEST(Require, RefusesAnUnknownNameAndSuggestsTheNearest) {
  EXPECT_THAT([] { parse_requirements({"hardware-branch"}); },
              testing::ThrowsMessage<InputError>(HasSubstr("did you mean 'hardware-branches'")));
  EXPECT_THROW(parse_requirements({""}), InputError);
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
