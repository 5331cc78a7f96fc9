// The times and facts that `stat` works out itself: its tool events, and the lines that end its
// text.
#include <fmt/format.h>

#include <map>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks tool_event_checks;

namespace {

// Once `stat` sleeps, its clocks have started.
const Words kTimedSleep{"await-parent", "sleep", "40"};
constexpr double kSleptNs = 40e6;

Judgement duration_with(Lab& lab, const Words& options, const Launch& launch = {}) {
  // The sleep grows until the answer cannot be a multiple of it.
  for (std::chrono::milliseconds sleep(60); sleep < lab.limit() / 2; sleep *= 3) {
    const StatOutput output =
        run_stat(lab, options + Words{"-e", "page-faults,duration_time"},
                 {"await-parent", "sleep", std::to_string(sleep.count())}, launch);
    output.rows("page-faults", 1);
    const double slept = static_cast<double>(sleep.count()) * 1e6;
    const double duration = output.count("duration_time");
    const std::string seen = expect_time(duration, slept, output.wall_ns(), "of duration_time");
    if (duration < 1.9 * slept) return {seen, in_ms(output.wall_ns()) + " for the whole command"};
  }
  throw Unavailable("starting and ending took too long to bound a time; try a quieter machine");
}

PERF_CHECK(tool_event_checks, "duration-command", {kKernel},
           "Beside another event, `duration_time` is as long as the command") {
  return duration_with(lab, {});
}

PERF_CHECK(tool_event_checks, "duration-attached", {kKernel},
           "With `-p`, `duration_time` is as long as the command, however many threads there are") {
  return duration_with(lab, {"-p", "@0"}, {{"targets", "0+0+0"}});
}

PERF_CHECK(tool_event_checks, "duration-cpu-wide", {kCpuWide},
           "With `-a`, `duration_time` is as long as the command, however many CPUs there are") {
  return duration_with(lab, {"-a"});
}

PERF_CHECK(tool_event_checks, "duration-intervals", {kCpuWide},
           "Each interval has its own `duration_time`, not the total") {
  const StatOutput output{lab.perf({"stat", "-x,", "-a", "-I", "15", "--interval-count", "5", "-e",
                                    "duration_time,page-faults"})};
  double sum = 0;
  for (const StatRow& row : output.rows("duration_time", 5)) sum += row.count();
  return {expect_time(sum, 75e6, output.wall_ns(), "in five intervals"),
          in_ms(output.wall_ns()) + " for the whole command"};
}

// The kernel shares out CPU time by its ticks, and /proc shows it in steps of 10 ms.
constexpr int kWorkMs = 60;

// Work that stays in user space, or that keeps entering the kernel.
enum class Work { kSpin, kCalls };

std::string expect_cpu_times(double user, double system, Work work, int stretch) {
  const double spent = kWorkMs * stretch * 1e6;
  const bool shared_rightly = work == Work::kSpin ? system < spent / 4 : system >= spent / 10;
  const std::string seen = fmt::format("{} user and {} system", in_ms(user), in_ms(system));
  expect(near(user + system, spent, 0.4) && shared_rightly,
         fmt::format("{} of CPU time, {} in the kernel", in_ms(spent),
                     work == Work::kSpin ? "little of it" : "some of it"),
         seen);
  return seen;
}

// `measure` gives the user and system nanoseconds of that many milliseconds of work.
template <typename Measure>
Judgement cpu_times(const Measure& measure) {
  const std::pair<double, double> first = measure(Work::kSpin, std::to_string(kWorkMs));
  // No stall explains this, so a longer try would only take time.
  expect(first.first + first.second >= kWorkMs * 1e6 / 3, "the work's CPU time", "next to none");
  return with_retries([&](int stretch) -> Judgement {
    const auto expect_work = [&](Work work) {
      const auto [user, system] = stretch == 1 && work == Work::kSpin
                                      ? first
                                      : measure(work, std::to_string(kWorkMs * stretch));
      return expect_cpu_times(user, system, work, stretch);
    };
    return {expect_work(Work::kSpin), expect_work(Work::kCalls)};
  });
}

const Words kTimeEvents{"-e", "user_time,system_time,page-faults"};

std::pair<double, double> times_of(const StatOutput& output) {
  // Some versions show a time of 0 as not counted, or not at all.
  const auto time = [&](const char* event) {
    const std::vector<StatRow> rows = output.rows(event);
    return rows.empty() ? 0 : rows.front().value.value_or(0);
  };
  return {time("user_time"), time("system_time")};
}

Words steps_of(Work work, const std::string& milliseconds) {
  return {"await-parent", work == Work::kSpin ? "spin" : "syscalls", milliseconds};
}

PERF_CHECK(tool_event_checks, "cpu-time-command", {kKernel},
           "`user_time` and `system_time` are the command's CPU time") {
  return cpu_times([&](Work work, const std::string& milliseconds) {
    return times_of(run_stat(lab, kTimeEvents, steps_of(work, milliseconds)));
  });
}

PERF_CHECK(tool_event_checks, "cpu-time-attached", {kKernel},
           "With `-p`, `user_time` and `system_time` are that process's CPU time") {
  return cpu_times([&](Work work, const std::string& milliseconds) {
    const Launch target{{"targets", milliseconds + (work == Work::kSpin ? "s" : "k")}};
    return times_of(run_stat(lab, kTimeEvents + Words{"-p", "@0"}, {"release", "all"}, target));
  });
}

PERF_CHECK(
    tool_event_checks, "cpu-time-intervals", {kKernel},
    "With `-p` and `-I`, the intervals of `user_time` and `system_time` add up to the work") {
  return cpu_times([&](Work work, const std::string& milliseconds) {
    const StatOutput output = run_stat_into_file(
        lab, kTimeEvents + Words{"-I", "10", "-p", "@0"}, Words{"release", "all"} + kAwaitIntervals,
        {{"targets", milliseconds + (work == Work::kSpin ? "s" : "k")}});
    const auto sum = [&](const char* event) {
      double total = 0;
      for (const StatRow& row : output.rows(event)) total += row.value.value_or(0);
      return total;
    };
    return std::pair(sum("user_time"), sum("system_time"));
  });
}

PERF_CHECK(tool_event_checks, "cpu-time-cpu-wide", {kCpuWide},
           "With `-C`, `system_time` is that CPU's time in the kernel during the run") {
  const std::string cpu = comma_list(CpuMap({allowed_cpus().back()}));
  return with_retries([&](int stretch) -> Judgement {
    const int work_ms = 80 * stretch;
    const StatOutput output =
        run_stat(lab, kTimeEvents + Words{"-C", cpu},
                 Words{"cpus", cpu} + steps_of(Work::kCalls, std::to_string(work_ms)));
    const auto [user, system] = times_of(output);
    // Other work may use the CPU too, and each of the two is rounded to a step.
    const double most = output.wall_ns() + 20e6;
    expect_time(user + system, 0, most, "in user space and kernel");
    return {expect_time(system, work_ms * 1e5, most, "in the kernel"),
            in_ms(user) + " in user space"};
  });
}

double seconds_ns(const Finished& finished, const std::string& what) {
  const std::vector<double> figures = figures_in(line_with(finished.err, "seconds " + what));
  expect(figures.size() == 1, "one figure of seconds " + what, excerpt(finished.err));
  return figures.front() * 1e9;
}

PERF_CHECK(tool_event_checks, "text-cpu-times", {kCounting},
           "The seconds `user` and `sys` are the command's CPU time") {
  return cpu_times([&](Work work, const std::string& milliseconds) {
    const Finished finished = lab.perf(Words{"stat", "-e", "page-faults", "--", kWorkload} +
                                       steps_of(work, milliseconds));
    return std::pair(seconds_ns(finished, "user"), seconds_ns(finished, "sys"));
  });
}

PERF_CHECK(tool_event_checks, "text-elapsed", {kCounting},
           "The time elapsed is the command's, also in `--summary` and with `--null`") {
  const auto expect_elapsed = [&](const Words& options, std::size_t rows) {
    const StatOutput output{
        lab.perf(Words{"stat"} + options + Words{"--", kWorkload} + kTimedSleep)};
    expect(contains(output.finished.err, "page-faults") == (rows > 0),
           fmt::format("{} rows with {}", rows, options.front()), excerpt(output.finished.err));
    return expect_time(seconds_ns(output.finished, "time elapsed"), kSleptNs, output.wall_ns(),
                       "elapsed with " + options.front());
  };
  expect_elapsed({"--summary", "-I", "1000", "-e", "page-faults"}, 1);
  return {expect_elapsed({"-e", "page-faults"}, 1), expect_elapsed({"--null"}, 0)};
}

// `right` holds the tool events' values, which each of two intervals must show.
std::string expect_facts(Lab& lab, const Words& options,
                         const std::map<std::string, std::size_t>& right,
                         const Launch& launch = {}) {
  Words names;
  for (const auto& [name, value] : right) names.push_back(name);
  const StatOutput output{lab.attempt(
      Words{"stat", "-x,", "-I", "2", "--interval-count", "2", "-e", join(names, ",")} + options,
      launch)};
  require_feature(!contains(output.finished.err, "event syntax error: '" + names.front()),
                  "tool events for the machine's shape");
  Words seen;
  for (const auto& [name, value] : right) {
    seen.push_back(fmt::format("{} for {}", value, name));
    for (const StatRow& row : output.rows(name, 2)) {
      expect(row.count() == static_cast<double>(value), seen.back() + " with " + options.front(),
             row.text, name + ": " + how_wrong(row.count(), static_cast<double>(value)));
    }
  }
  return join(seen, ", ");
}

PERF_CHECK(tool_event_checks, "machine-events", {kCpuWide, kTwoCpus},
           "`num_cores`, `num_dies`, `num_packages` and `smt_on` describe the machine") {
  const std::size_t cpus = real_online_cpus().size();
  const auto expect_shape = [&](Layout layout, std::size_t packages, std::size_t cores) {
    const MadeUpSysfs sysfs(lab, layout);
    return expect_facts(lab, {"-a"},
                        {{"core_wide", 1},
                         {"num_cores", cores},
                         {"num_dies", packages},
                         {"num_packages", packages},
                         {"smt_on", cores < cpus ? 1 : 0}});
  };
  return {expect_shape(Layout::kOnePackage, 1, (cpus + 1) / 2),
          expect_shape(Layout::kTwoPackages, 2, cpus)};
}

Judgement expect_cpu_numbers(Lab& lab, const Words& options, const Launch& launch = {}) {
  const std::size_t cpus = real_online_cpus().size();
  const MadeUpSysfs sysfs(lab, Layout::kOnePackage);
  return {expect_facts(lab, options, {{"num_cpus_online", cpus}}, launch),
          expect_facts(lab, options, {{"num_packages", 1}}, launch)};
}

PERF_CHECK(tool_event_checks, "cpus-event-attached", {kKernel, kTwoCpus},
           "With `-p`, `num_cpus_online` is the number of online CPUs") {
  return expect_cpu_numbers(lab, {"-p", "@0"}, {{"targets", "0+0+0"}});
}

PERF_CHECK(tool_event_checks, "cpus-event-cpu-wide", {kCpuWide, kTwoCpus},
           "With `-a`, `num_cpus_online` is the number of online CPUs") {
  return expect_cpu_numbers(lab, {"-a"});
}

}  // namespace

}  // namespace perfrig::harness::conformance
