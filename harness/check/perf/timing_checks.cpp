// Intervals and delays.
#include <fmt/format.h>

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
  const auto wall = output.wall_ns();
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

PERF_CHECK(timing_checks, "interval-seconds", {kCpuWide},
           "An interval of more than a second has its whole seconds in its time") {
  return {expect_interval_times(lab, 1010, 1), expect_interval_times(lab, 5, 1)};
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
  const auto run = [&](int delay_ms, int sleep_ms) {
    // Before 6.12 an ordinary user is refused this event without the modifier.
    return run_stat(lab, {"-D", std::to_string(delay_ms), "-e", "duration_time:u"},
                    {"sleep", std::to_string(sleep_ms)});
  };
  const std::string expected = "a duration_time of about ";
  const StatOutput first = run(200, 300);
  // No stall explains this, so a longer try would only take time.
  expect(first.count("duration_time") <= first.wall_ns() - 200e6, expected + in_ms(100e6),
         in_ms(first.count("duration_time")));
  return with_retries([&](int stretch) -> Judgement {
    const auto expect_duration = [&](const StatOutput& output, int right_ms) {
      const double right = right_ms * stretch * 1e6;
      const double seen = output.count("duration_time");
      expect(near(seen, right, 0.45), expected + in_ms(right), in_ms(seen));
      return in_ms(seen);
    };
    return {expect_duration(stretch == 1 ? first : run(200 * stretch, 300 * stretch), 100) +
                " after the delay",
            expect_duration(run(1, 160 * stretch), 160) + " of 160 with -D 1"};
  });
}

PERF_CHECK(timing_checks, "delay-cpu-wide", {kCpuWide},
           "With `-D` and no command, the CPUs' clocks and `--timeout` start after the delay") {
  const auto expect_clock = [&](int delay_ms) {
    const StatOutput output{lab.perf({"stat", "-x,", "-a", "-A", "-D", std::to_string(delay_ms),
                                      "--timeout", "20", "-e", "cpu-clock"})};
    std::string seen;
    for (const StatRow& row : output.rows("cpu-clock", real_online_cpus().size())) {
      seen = expect_time(row.count() * 1e6, 20e6, output.wall_ns() - delay_ms * 1e6, "on each CPU");
    }
    return seen + " in a run of " + in_ms(output.wall_ns());
  };
  return {expect_clock(120), expect_clock(1)};
}

PERF_CHECK(timing_checks, "delay-counts", {kCounting}, "What happens during `-D` is not counted") {
  return with_retries([&](int stretch) -> Judgement {
    const Words steps{"faults", "2000", "sleep", std::to_string(140 * stretch), "faults", "1000"};
    const double late = expect_faults(lab, {"-D", std::to_string(80 * stretch)}, steps, 1000);
    return {fmt::format("{:.0f} page faults after the delay", late),
            fmt::format("{:.0f} without one", expect_faults(lab, {}, {"faults", "3000"}, 3000))};
  });
}

}  // namespace

}  // namespace perfrig::harness::conformance
