// Which events count, where, and how much, on workloads whose counts are known.
#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks event_checks;

namespace {

PERF_CHECK(event_checks, "known-page-faults", {kCounting},
           "Touching 5,000 more pages gives 5,000 more page faults") {
  const double idle = expect_faults(lab, {}, {}, 0);
  const double busy = run_stat(lab, {"-e", "page-faults"}, {"faults", "5000"}).count("page-faults");
  expect(near(busy - idle, 5000, 0.01), "5000 more page faults for 5000 more pages",
         fmt::format("{:.0f}", busy - idle));
  return {fmt::format("{:.0f} page faults for 5000 pages", busy),
          fmt::format("{:.0f} for none", idle)};
}

PERF_CHECK(event_checks, "inherit-children", {kCounting},
           "A child's page faults are counted, except with `--no-inherit`") {
  const Words steps{"fork", "faults", "5000"};
  return {
      fmt::format("{:.0f} page faults with a child's 5000", expect_faults(lab, {}, steps, 5000)),
      fmt::format("{:.0f} with --no-inherit", expect_faults(lab, {"--no-inherit"}, steps, 0))};
}

PERF_CHECK(event_checks, "user-kernel-split", {kKernel},
           "`:u` and `:k` each count their own side, and add up to the whole") {
  const StatOutput output =
      run_stat(lab, {"-e", "page-faults,page-faults:u,page-faults:k"}, {"faults", "5000"});
  const double user = output.count("page-faults:u");
  const double kernel = output.count("page-faults:k");
  // A row of the user's share also answers to the plain name, and follows it.
  const double all = output.rows("page-faults", 2).front().count();
  expect(user >= 5000 && kernel < kMostStartFaults && user + kernel == all,
         "the 5000 page faults under :u, and :u and :k to add up",
         fmt::format("{:.0f} and {:.0f} of {:.0f}", user, kernel, all));
  return {fmt::format("{:.0f} of {:.0f} page faults under :u", user, all),
          fmt::format("{:.0f} under :k", kernel)};
}

PERF_CHECK(event_checks, "weak-group", {kCpuWide},
           "`{cpu-clock,cs:D,page-faults}:W` counts all three; without `:W`, none") {
  // Only a leader may be pinned, so the kernel refuses the second member.
  const std::string group = "{cpu-clock,cs:D,page-faults}";
  const Words members{"cpu-clock", "cs:D", "page-faults"};
  const StatOutput weak = run_stat(lab, {"-a", "-e", group + ":W"});
  for (const std::string& member : members) weak.count(member);
  const StatOutput strict{lab.attempt({"stat", "-x,", "-a", "-e", group, "--", kWorkload})};
  for (const std::string& member : members) {
    for (const StatRow& row : strict.rows(member)) {
      expect(!row.value, "no count of " + member + " without :W", row.text);
    }
  }
  return {"all three members count with :W", "none counts without"};
}

PERF_CHECK(event_checks, "cpumap-union", {kCpuWide, kTwoCpus, kMsr},
           "An event with a cpumask counts on that CPU, and its neighbour on all") {
  const CpuMap online = real_online_cpus();
  const CpuMap second({online[CpuIndex{1}]});
  MadeUpSysfs(lab, Layout::kOnePackage).add_masked_pmu(second);
  const StatOutput output =
      run_stat(lab, {"-a", "-A", "-e", "rig/tsc/,cpu-clock"}, {"sleep", "20"});
  return {expect_on_cpus(output, "rig/tsc/", second), expect_on_cpus(output, "cpu-clock", online)};
}

PERF_CHECK(
    event_checks, "cpu-list", {kCpuWide, kTwoCpus},
    "`-C` counts on the CPUs that it lists, under their numbers, whatever the caller's mask") {
  const auto count_on = [&](const CpuMap& cpus) {
    return expect_on_cpus(
        run_stat(lab, {"-C", cpus.to_string(), "-A", "-e", "cpu-clock"}, {"sleep", "20"},
                 {{"cpus", comma_list(allowed_cpus().lowest(1))}}),
        "cpu-clock", cpus);
  };
  return {count_on(CpuMap({allowed_cpus().back()})), count_on(allowed_cpus().lowest(2))};
}

PERF_CHECK(event_checks, "every-event-has-a-row", {kCpuWide, kTwoCpus, kMsr},
           "A cpumask event beside `task-clock`, without `-a`, has a row") {
  MadeUpSysfs(lab, Layout::kOnePackage).add_masked_pmu(CpuMap({real_online_cpus().back()}));
  const StatOutput alone = run_stat(lab, {"-e", "task-clock"});
  alone.count("task-clock");
  alone.rows("rig/tsc/", 0);
  const StatOutput both = run_stat(lab, {"-e", "rig/tsc/,task-clock"}, {"sleep", "20"});
  both.count("task-clock");
  both.rows("rig/tsc/", 1);
  return {"a row for the cpumask event beside task-clock", "none when it is not asked for"};
}

PERF_CHECK(event_checks, "scale-and-unit", {kCpuWide},
           "An event's `.scale` file multiplies its count, and its `.unit` file names it") {
  MadeUpSysfs(lab, Layout::kOnePackage).add_clock_pmu();
  return with_retries([&](int stretch) -> Judgement {
    const StatOutput output = run_stat(lab, {"-a", "-e", "{rig/plain/,rig/scaled/}"},
                                       {"sleep", std::to_string(50 * stretch)});
    const StatRow plain = output.rows("rig/plain/", 1).front();
    const StatRow scaled = output.rows("rig/scaled/", 1).front();
    const double right = plain.count() * MadeUpSysfs::kScale;
    expect(right > 0 && near(scaled.count(), right, 0.01) && scaled.unit == "Widgets",
           fmt::format("{:.2f} Widgets", right), excerpt(scaled.text + " " + scaled.unit));
    expect(plain.unit.empty(), "no unit for the plain event", excerpt(plain.unit));
    return {scaled.text + " Widgets", plain.text + " without the two files"};
  });
}

PERF_CHECK(event_checks, "descriptor-limit", {kCounting, kManyDescriptors},
           "A soft limit of descriptors that is too low for the events is raised") {
  constexpr std::size_t kEvents = 100;
  const Words options{"-e", join(Words(kEvents, "page-faults"), ",")};
  for (const StatRow& row :
       run_stat(lab, options, {}, {{"descriptors", "64"}}).rows("page-faults", kEvents)) {
    expect(row.count() > 0, "page faults from every event", row.text);
  }
  const StatOutput limited{lab.attempt(Words{"stat", "-x,"} + options + Words{"--", kWorkload},
                                       {{"hard-descriptors", "64"}})};
  const auto counted = std::ranges::count_if(
      limited.rows("page-faults"), [](const StatRow& row) { return row.value.has_value(); });
  require_control(counted < 64, "a hard limit of 64 descriptors did not keep events from counting");
  return {"100 events count under a soft limit of 64 descriptors",
          fmt::format("{} under a hard limit of 64", counted)};
}

PERF_CHECK(event_checks, "descriptors-exhausted", {kCounting},
           "Running out of descriptors is a failure, and does not pass for unsupported events") {
  const auto attempt = [&](std::size_t events) {
    return StatOutput{
        lab.attempt({"stat", "-x,", "-e", join(Words(events, "page-faults"), ","), "--", kWorkload},
                    {{"hard-descriptors", "32"}})};
  };
  for (const StatRow& row : attempt(4).rows("page-faults", 4)) row.count();
  const Finished finished = attempt(40).finished;
  expect(finished.status != 0, "a failure for 40 events under a hard limit of 32",
         contains(finished.err, "<not supported>") ? "<not supported> and status 0" : "status 0");
  return {fmt::format("status {} for 40 events under a hard limit of 32", finished.status),
          "four count"};
}

PERF_CHECK(event_checks, "unknown-event", {kCounting}, "`-e nosuch` fails and names the event") {
  run_stat(lab, {"-e", "task-clock"}).count("task-clock");
  return {expect_refusal(lab, {"-e", "task-clock,nosuch", "--", kWorkload}, "nosuch"),
          "task-clock alone counts"};
}

PERF_CHECK(event_checks, "refused-terms", {kCounting},
           "A term that its PMU lacks, or that is too large for its field, is refused") {
  const MadeUpSysfs sysfs(lab, Layout::kOnePackage);
  sysfs.add_clock_pmu();
  sysfs.set("bus/event_source/devices/rig/format/narrow", "config1:0-3,8-9");
  run_stat(lab, {"-e", "rig/event=0,narrow=63,name=fits/"}).count("fits");
  lab.each_case({"narrow=64", "narrow=0x100000000", "nosuch=1"}, [&](const std::string& term) {
    expect_refusal(lab, {"-e", "rig/event=0," + term + "/", "--", kWorkload}, "event");
  });
  return {"each of three is refused", "the largest value that fits is counted"};
}

PERF_CHECK(event_checks, "missing-workload", {kCounting},
           "A workload that cannot be started is a failure") {
  run_stat(lab, {"-e", "task-clock"}).count("task-clock");
  return {expect_refusal(lab, {"-e", "task-clock", "--", "./nosuch"}, "No such file"),
          "a workload that exists is counted"};
}

}  // namespace

}  // namespace perfrig::harness::conformance
