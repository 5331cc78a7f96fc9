// Intervals, delays, and the end of the workload.
#include <fmt/core.h>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks timing_checks;

namespace {

StatOutput run_intervals(Lab& lab, int period_ms, std::size_t count, const Words& options,
                         const Launch& launch = {}) {
  return {lab.perf(Words{"stat", "-x,", "-a", "-I", std::to_string(period_ms), "--interval-count",
                         std::to_string(count)} +
                       options,
                   launch)};
}

// Load can make an interval late but never early, and none ends after the command does.
std::string expect_interval_times(Lab& lab, int period_ms, std::size_t count,
                                  const Launch& launch = {}) {
  const StatOutput output = run_intervals(lab, period_ms, count, {"-e", "cpu-clock"}, launch);
  const auto wall = static_cast<double>(output.finished.wall.count());
  double due = 0;
  double last = 0;
  for (const StatRow& row : output.rows("cpu-clock", count)) {
    due += period_ms * 1e6;
    const std::string stamp = join(row.prefix, ",");
    const double time = parse_number<double>(stamp).value_or(0) * 1e9;
    expect(time >= due * 0.95 && time > last && time <= wall,
           fmt::format("an interval to end between {} and {}", in_ms(due), in_ms(wall)),
           excerpt(stamp));
    last = time;
  }
  return fmt::format("{} intervals of {} ms end at {}", count, period_ms, in_ms(last));
}

PERF_CHECK(timing_checks, "interval-times", {kCpuWide},
           "`-I` with `--interval-count` prints that many intervals, none of them early") {
  return {expect_interval_times(lab, 60, 3), expect_interval_times(lab, 20, 5)};
}

PERF_CHECK(timing_checks, "interval-summary", {kCpuWide},
           "The intervals add up to the row of `--summary`") {
  return with_retries([&](int stretch) -> Judgement {
    const std::vector<StatRow> rows =
        run_intervals(lab, 40 * stretch, 3, {"--summary", "-e", "cpu-clock"}).rows("cpu-clock", 4);
    const double sum = rows[0].count() + rows[1].count() + rows[2].count();
    expect(near(rows[3].count(), sum, 0.02),
           fmt::format("a summary of {:.2f} ms, the intervals' sum", sum), rows[3].text);
    expect(rows[0].count() > 0 && rows[0].count() < 0.9 * sum, "the first interval to be a part",
           rows[0].text + " ms of " + rows[3].text);
    return {"a summary of " + rows[3].text + " ms, the intervals' sum",
            rows[0].text + " ms in the first alone"};
  });
}

PERF_CHECK(timing_checks, "snapshot-no-delta", {kCpuWide},
           "An event with a `.snapshot` file shows its value in each interval, not a difference") {
  MadeUpSysfs(lab, Layout::kOnePackage).add_clock_pmu();
  return with_retries([&](int stretch) -> Judgement {
    const StatOutput output = run_intervals(lab, 40 * stretch, 3, {"-e", "{rig/plain/,rig/snap/}"});
    const std::vector<StatRow> plain = output.rows("rig/plain/", 3);
    const std::vector<StatRow> snapshots = output.rows("rig/snap/", 3);
    double sum = 0;
    for (std::size_t i = 0; i < plain.size(); ++i) {
      sum += plain[i].count();
      expect(near(snapshots[i].count(), sum, 0.02),
             fmt::format("the running total, {}, in interval {}", in_ms(sum), i + 1),
             in_ms(snapshots[i].count()));
    }
    expect(plain[2].count() < 0.9 * sum, "a difference for the plain event",
           in_ms(plain[2].count()));
    return {in_ms(sum) + " in the third interval",
            in_ms(plain[2].count()) + " for the plain event"};
  });
}

PERF_CHECK(timing_checks, "time-namespace", {kCpuWide, kTimeNamespace},
           "`-I` keeps time inside a time namespace") {
  const Words shift{"time-namespace", "86400"};
  const std::string seen = expect_interval_times(lab, 60, 3, {shift});
  // The same again through the subject, which must leave its workload in the namespace.
  const auto clock = [](const std::string& out) {
    const std::vector<std::string_view> parts = words(out);
    return parts.empty() ? 0 : parse_number<long>(parts.back()).value_or(0);
  };
  const long outside = clock(lab.workload({"show-clock"}, "read the clock"));
  const long ahead =
      clock(run_stat(lab, {"-e", "task-clock"}, {"sleep", "20", "show-clock"}, {shift})
                .finished.out) -
      outside;
  expect(ahead >= 86400, "the workload's clock to be a day ahead", fmt::format("{} s", ahead));
  return {seen, "the clock there is a day ahead"};
}

PERF_CHECK(timing_checks, "delay-duration", {kCounting},
           "With `-D 200`, the `duration_time` of a 300 ms workload is about 100 ms") {
  return with_retries([&](int stretch) -> Judgement {
    const auto expect_duration = [&](const Words& options, int right_ms) {
      const double right = right_ms * stretch * 1e6;
      // Before 6.12 an ordinary user is refused this event without the modifier.
      const double seen = run_stat(lab, options + Words{"-e", "duration_time:u"},
                                   {"sleep", std::to_string(300 * stretch)})
                              .count("duration_time");
      expect(near(seen, right, 0.45), "a duration_time of about " + in_ms(right), in_ms(seen));
      return in_ms(seen);
    };
    return {expect_duration({"-D", std::to_string(200 * stretch)}, 100) + " after the delay",
            expect_duration({}, 300) + " without one"};
  });
}

PERF_CHECK(timing_checks, "delay-counts", {kCounting}, "What happens during `-D` is not counted") {
  return with_retries([&](int stretch) -> Judgement {
    const Words steps{"faults", "2000", "sleep", std::to_string(250 * stretch), "faults", "1000"};
    const double late = expect_faults(lab, {"-D", std::to_string(150 * stretch)}, steps, 1000);
    return {fmt::format("{:.0f} page faults after the delay", late),
            fmt::format("{:.0f} without one", expect_faults(lab, {}, steps, 3000))};
  });
}

PERF_CHECK(timing_checks, "exit-status", {kCounting},
           "`sh -c 'exit 7'` gives 7 in 200 runs of 200, also with `-I`") {
  // perf has lost the status in one run of twenty; this many miss that once in 28,000 times.
  constexpr int kTries = 200;
  const auto status_of = [&](const Words& options, const char* script, int tries) {
    return lab
        .attempt(
            Words{"stat", "-x,", "-e", "task-clock"} + options + Words{"--", "sh", "-c", script},
            {.tries = tries})
        .status;
  };
  const int success = status_of({}, "exit 0", 1);
  expect(success == 0, "status 0 from `exit 0`", std::to_string(success));
  Words wrong;
  for (const Words& options : {Words{}, Words{"-I", "100"}}) {
    for (int run = 1; run <= kTries; ++run) {
      const int status = status_of(options, "exit 7", kTries);
      if (status == 7) continue;
      wrong.push_back(
          fmt::format("{} in run {} {} -I", status, run, options.empty() ? "without" : "with"));
      break;
    }
  }
  // The last command is the one that reproduces a failure.
  if (wrong.size() == 1 && contains(wrong.front(), "without")) status_of({}, "exit 7", kTries);
  expect(wrong.empty(), "status 7 from `exit 7` every time", join(wrong, ", and "));
  return {fmt::format("7 in {} runs with -I and {} without", kTries, kTries), "0 from `exit 0`"};
}

}  // namespace

}  // namespace perfrig::harness::conformance
