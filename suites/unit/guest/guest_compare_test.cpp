#include <filesystem>

#include "harness/compare/in_guests.h"
#include "harness/system/files.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// For each boot, the CPUs of each of its cells.
std::vector<std::vector<int>> counts_by_boot(const GuestChoice& choice, const Sweep& sweep) {
  std::vector<std::vector<int>> boots;
  for (const GuestSweep& planned : plan_guest_sweeps(choice, sweep)) {
    std::vector<int>& counts = boots.emplace_back();
    for (const Scenario& cell : planned.scenarios) counts.push_back(cell.cpus);
  }
  return boots;
}

std::string first_step(const GuestJob& job) { return join(job.steps.at(0).arguments, " "); }

TEST(GuestSweep, EachCountBootsOnceUnlessAShapeHoldsThemAll) {
  using Counts = std::vector<int>;
  EXPECT_THAT(counts_by_boot({}, {.cpus = {8, 2, 8}, .events = {4, 64}}),
              ElementsAre(Counts{2, 2}, Counts{8, 8}));
  EXPECT_THAT(counts_by_boot({{"two-dies"}}, {.cpus = {8, 2}}), ElementsAre(Counts{2, 8}));
  EXPECT_THAT(counts_by_boot({{"two-dies", "offline-cpus"}}, {}),
              ElementsAre(Counts{16}, Counts{4}));
}

TEST(GuestSweep, OptionsReachTheGuestAndOnlyEmulationCutsTheRounds) {
  const Sweep sweep{
      .strategies = {"naive", "adaptive"}, .open_enabled = true, .merge_groups = false};
  const auto step = [&](Accelerator accelerator) {
    return first_step(sweep_job(plan_guest_sweeps({.accelerator = accelerator}, sweep).at(0),
                                {.sweep = sweep, .strace = true}, {.seed = 7}));
  };
  EXPECT_THAT(
      step(Accelerator::kEmulation),
      HasSubstr("--strategies naive,adaptive --seed 7 --error-rate 0.05 --pairs 1 --no-warm-up"));
  EXPECT_THAT(step(Accelerator::kKvm),
              HasSubstr("--seed 7 --error-rate 0.05 --open-enabled --no-merge-groups --strace"));
}

TEST(GuestCommands, TheGuestGetsItsShareOfTheErrorRateAndLearnsWhetherGatesWereNamed) {
  CommandComparison comparison{.commands = {"true", "true"}, .rules = {.error_rate = 0.0025}};
  EXPECT_THAT(first_step(command_job(comparison, {})),
              HasSubstr("--gate time,cpu,syscalls,ipis,away --default-gates --error-rate 0.0025 "));
  comparison.rules.named = true;
  EXPECT_THAT(first_step(command_job(comparison, {})), Not(HasSubstr("--default-gates")));
}

TEST(GuestCommands, WhatTheCommandsNameComesAlong) {
  const ScratchFolder scratch;
  write_file(scratch / "lib/libperf.so", "");
  write_file(scratch / "metrics.json", "");
  const GuestJob job = command_job(
      {.commands = {shell_words(
                        {"env", "LD_LIBRARY_PATH=" + scratch / "lib", "cat", "/proc/cpuinfo"}),
                    shell_words({"sh", "-c", "sleep 1 --file=" + scratch / "metrics.json"})}},
      {});
  EXPECT_THAT(job.programs, testing::IsSupersetOf({"env", "cat", "sh", "sleep"}));
  EXPECT_THAT(job.files, testing::IsSupersetOf({scratch / "lib", scratch / "metrics.json"}));
  EXPECT_THAT(job.files, Not(Contains("/proc/cpuinfo")));
}

// Or both commands would fall back on the same program, and be called unchanged.
TEST(GuestCommands, AProgramInAPathThatTheCommandSetsComesAlong) {
  const ScratchFolder scratch;
  write_file(scratch / "old/tool", "#!/bin/sh\n");
  std::filesystem::permissions(scratch / "old/tool", std::filesystem::perms::owner_all);
  const std::string folder = scratch / "old";
  for (const std::string& command :
       {"PATH=" + folder + " tool", "env PATH=" + folder + ":/bin tool",
        "sh -c 'export PATH=\"" + folder + ":$PATH\"; tool; true'"}) {
    const GuestJob job = command_job({.commands = {command, "true"}}, {});
    EXPECT_THAT(job.programs, Contains(scratch / "old/tool")) << command;
    EXPECT_THAT(job.programs, Not(Contains("tool"))) << command;
  }
}

}  // namespace
}  // namespace perfrig::harness
