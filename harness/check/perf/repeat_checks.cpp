// `-r`, its statistics and its hooks. The runs do unequal work, so that the mean differs from the
// sum, the median, the first and the last.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks repeat_checks;

namespace {

const Words kUnequalRuns{"each", "0,4000,1000,2000,8000", "faults", "EACH"};
const std::vector<double> kUnequalFaults{0, 4000, 1000, 2000, 8000};

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double standard_error(const std::vector<double>& values) {
  const double mean = mean_of(values);
  const auto count = static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (count - 1) / count);
}

// So that the workload's next run is its first.
const Launch kResetRuns{{"remove", "runs"}};

// The workload's `steps` add a byte to the file `runs` each time.
Judgement mean_of_five_runs(Lab& lab, const Words& steps, double right) {
  const double mean =
      run_stat(lab, {"-r", "5", "-e", "page-faults"}, steps, kResetRuns).count("page-faults");
  const std::size_t runs = lab.read("runs").value_or("").size();
  expect(runs == 5, "five runs of the workload", std::to_string(runs));
  return {expect_with_start(mean, right, "as the mean of five runs"),
          fmt::format("{:.0f} for less work", expect_faults(lab, {"-r", "2"}, {}, 0))};
}

PERF_CHECK(repeat_checks, "repeat-mean", {kCounting}, "`-r 5` runs five times and gives the mean") {
  return mean_of_five_runs(lab, {"faults", "2000", "write", "runs", "x"}, 2000);
}

PERF_CHECK(repeat_checks, "repeat-unequal", {kCounting},
           "`-r 5` runs five times and gives the mean of a command's unequal runs") {
  return mean_of_five_runs(lab, kUnequalRuns, 3000);
}

PERF_CHECK(repeat_checks, "repeat-group", {kCounting},
           "`-r 3` gives the mean of each member of a group") {
  const StatOutput output =
      run_stat(lab, {"-r", "3", "-e", "{major-faults,page-faults},minor-faults"},
               {"each", "3000,0,0", "faults", "EACH"});
  expect_with_start(output.count("minor-faults"), 1000, "for the event after the group");
  return {expect_with_start(output.count("page-faults"), 1000, "as the member's mean"),
          expect_exactly(output.count("major-faults"), 0, "for the leader")};
}

// The percentage after `lead` in the line of page faults, for the runs of kUnequalRuns.
std::string expect_spread(Lab& lab, const Words& format, const std::string& lead,
                          std::size_t runs) {
  const auto output_of = [&](const Words& options) {
    return lab.perf(Words{"stat", "-r", std::to_string(runs), "-e", "page-faults"} + options +
                        Words{"--", kWorkload} + kUnequalRuns,
                    kResetRuns);
  };
  const std::string text = output_of(format).err;
  const std::string_view line = line_with(text, "page-faults");
  const std::size_t start = line.find(lead, line.find("page-faults"));
  const std::vector<double> figures =
      figures_in(start == std::string_view::npos ? "" : line.substr(start + lead.size()));
  expect(!figures.empty(), "a spread", excerpt(line));
  const std::vector<double> faults(kUnequalFaults.begin(),
                                   kUnequalFaults.begin() + static_cast<std::ptrdiff_t>(runs));
  // The line starts with the mean, which includes the faults of the workload's start.
  const double mean = figures_in(line).front();
  expect_with_start(mean, std::floor(mean_of(faults)), "as the mean");
  const double right = 100 * standard_error(faults) / mean;
  expect(near(figures.front(), right, 0.015),
         fmt::format("{:.1f}%, the standard error of {} runs", right, runs),
         fmt::format("{:.1f}%", figures.front()));
  return fmt::format("{:.1f}% for {} runs", figures.front(), runs);
}

PERF_CHECK(repeat_checks, "repeat-spread", {kCounting},
           "The percentage of `-r` is the mean's standard error, in text, CSV and JSON") {
  expect_spread(lab, {}, "+-", 3);
  return {expect_spread(lab, {"-x,"}, ",", 4), expect_spread(lab, {"-j"}, "variance", 2)};
}

// Only the last of three runs sleeps. Their mean is at most a third of the whole command, and the
// sleep grows until the last run alone is more than that.
std::string expect_mean_time(Lab& lab, const Words& options, const std::string& event,
                             double unit_ns) {
  for (std::chrono::milliseconds sleep(60); sleep < lab.limit() / 2; sleep *= 3) {
    const StatOutput output =
        run_stat(lab, options + Words{"-r", "3", "-e", event},
                 {"each", fmt::format("0,0,{}", sleep.count()), "await-parent", "sleep", "EACH"},
                 kResetRuns);
    const double slept = static_cast<double>(sleep.count()) * 1e6;
    const std::vector<StatRow> rows = output.rows(event);
    expect(!rows.empty(), "a row for " + event, excerpt(output.finished.err));
    if (output.wall_ns() > 2.7 * slept) continue;
    return expect_time(rows.front().count() * unit_ns, slept / 3, output.wall_ns() / 3,
                       "as the mean of three runs");
  }
  throw Unavailable("starting and ending took too long to bound a mean; try a quieter machine");
}

Judgement repeat_by(Lab& lab, const std::string& option) {
  const Words cpu{"-C", comma_list(allowed_cpus().lowest(1))};
  const std::string total = expect_mean_time(lab, cpu, "cpu-clock", 1e6);
  return {expect_mean_time(lab, cpu + Words{option}, "cpu-clock", 1e6),
          total + " without " + option};
}

PERF_CHECK(repeat_checks, "repeat-per-cpu", {kCpuWide}, "`-r 3 -A` gives each CPU's mean") {
  return repeat_by(lab, "-A");
}

PERF_CHECK(repeat_checks, "repeat-per-socket", {kCpuWide},
           "`-r 3 --per-socket` gives each socket's mean") {
  return repeat_by(lab, "--per-socket");
}

PERF_CHECK(repeat_checks, "repeat-duration", {kCpuWide},
           "`-r 3 -a` gives the mean `duration_time`") {
  return {expect_mean_time(lab, {"-a"}, "duration_time", 1), "the last run took over twice that"};
}

// Each line of the table: a run's seconds, and their distance from the mean.
std::vector<std::vector<double>> table_rows(const std::string& text) {
  std::vector<std::vector<double>> rows;
  for (const std::string_view line : split(text, '\n')) {
    if (contains(line, ") #")) rows.push_back(figures_in(line));
  }
  return rows;
}

PERF_CHECK(repeat_checks, "repeat-table", {kCounting},
           "`--table` has each run's time, and the result is their mean and standard error") {
  const std::vector<double> sleeps{0.02, 0.05, 0.005};
  const StatOutput output{lab.perf({"stat", "-r", "3", "--table", "--null", "--", kWorkload, "each",
                                    "20,50,5", "await-parent", "sleep", "EACH"})};
  const std::string& text = output.finished.err;
  const std::vector<std::vector<double>> rows = table_rows(text);
  const std::vector<double> result = figures_in(line_with(text, "seconds time elapsed"));
  expect(rows.size() == 3 && result.size() == 3 && contains(text, "(3 runs)"),
         "three runs and a result", excerpt(text));
  // Older versions print two digits more than the error has.
  const double rounding = 0.02 * result[1] + 1e-8;
  std::vector<double> runs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    expect(rows[i].size() == 2 && rows[i][0] + rounding >= sleeps[i] &&
               std::abs(rows[i][0] - result[0] - rows[i][1]) <= 2 * rounding,
           fmt::format("run {} to last its sleep, with its distance from the mean", i + 1),
           excerpt(text.substr(text.find('#'))));
    runs.push_back(rows[i][0]);
  }
  const double mean = mean_of(runs);
  const double error = standard_error(runs);
  expect(std::abs(result[0] - mean) <= rounding && std::abs(result[1] - error) <= rounding &&
             near(result[2], 100 * error / mean, 0.05) &&
             3e9 * (mean - rounding) <= output.wall_ns(),
         fmt::format("{:.4f} +- {:.4f} s, from the table", mean, error),
         fmt::format("{:.4f} +- {:.4f} s ({:.2f}%)", result[0], result[1], result[2]));
  return {fmt::format("{:.4f} +- {:.4f} s", mean, error), "each run lasts its own sleep"};
}

PERF_CHECK(repeat_checks, "repeat-forever", {kCounting},
           "`-r 0` prints each run's own counts until Ctrl-C") {
  const StatOutput output{
      lab.attempt({"stat", "-x,", "-r", "0", "-e", "page-faults", "--", kWorkload, "each",
                   "3000,1000,0", "faults", "EACH", "each", "0,0,2", "signal-parent", "EACH"},
                  {{"job"}})};
  const std::vector<StatRow> rows = output.rows("page-faults");
  expect(rows.size() == 2 || rows.size() == 3, "a row for each run until the interrupt",
         excerpt(output.finished.err));
  return {expect_with_start(rows[1].count(), 1000, "in the second run"),
          expect_with_start(rows[0].count(), 3000, "in the first")};
}

PERF_CHECK(repeat_checks, "repeat-descriptors", {kCounting},
           "20 runs need no more descriptors than one") {
  const auto count = [&](const char* runs, const char* faults) {
    return run_stat(
               lab, {"-r", runs, "-e", "{cs,migrations,minor-faults},major-faults,page-faults"},
               {"each", faults, "faults", "EACH"}, {{"remove", "runs", "hard-descriptors", "24"}})
        .count("page-faults");
  };
  const std::string once = expect_with_start(count("1", "0"), 0, "in one run");
  return {expect_with_start(count("20", "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,12000"), 600,
                            "as the mean of 20 runs"),
          once};
}

// The workload waits for two intervals in each run, and then marks the file.
std::string expect_intervals_in_each_run(Lab& lab, const Words& options, std::size_t runs) {
  const StatOutput output =
      run_stat_into_file(lab, options + Words{"--append", "-I", "2", "-e", "task-clock"},
                         Words{"await-intervals", "counts", "150", "write", "counts", "#ended\n"});
  const std::string& text = output.finished.err;
  std::size_t start = 0;
  for (std::size_t run = 1; run <= runs; ++run) {
    const std::size_t end = text.find("#ended", start);
    expect(end != std::string::npos, fmt::format("{} runs", runs), excerpt(text));
    const std::size_t rows =
        StatOutput{{.err = text.substr(start, end - start)}}.rows("task-clock").size();
    expect(rows >= 2, fmt::format("intervals in run {}", run), "fewer than two");
    start = end + 1;
  }
  return fmt::format("intervals in each run with {}", options.empty() ? "-I alone" : options[0]);
}

PERF_CHECK(repeat_checks, "repeat-intervals", {kCounting},
           "`-r 2 -I` prints the intervals of both runs") {
  const std::string once = expect_intervals_in_each_run(lab, {}, 1);
  return {expect_intervals_in_each_run(lab, {"-r", "2"}, 2), once};
}

// Without a command, whose end would stop the intervals of every known build.
PERF_CHECK(repeat_checks, "repeat-interval-counts", {kCpuWide},
           "Under `-r -I`, each run's intervals start from 0") {
  constexpr double kPeriod = 20e6;
  const auto intervals_of = [&](std::size_t runs) {
    const StatOutput output{
        lab.perf({"stat", "-x,", "-C", comma_list(allowed_cpus().lowest(1)), "-r",
                  std::to_string(runs), "-I", "20", "--interval-count", "2", "-e", "cpu-clock"})};
    const std::vector<StatRow> rows = output.rows("cpu-clock", 2 * runs);
    // A late interval may shorten the next, but a run's first is never early.
    for (std::size_t at = 0; at < rows.size(); ++at) {
      expect_time(rows[at].count() * 1e6, at % 2 == 0 ? kPeriod / 2 : 0, output.wall_ns(),
                  "of an interval");
    }
    return fmt::format("{} intervals within their bounds", rows.size());
  };
  const std::string once = intervals_of(1);
  return {intervals_of(3), once};
}

PERF_CHECK(repeat_checks, "hooks-intervals", {kCounting},
           "`-I` prints intervals after `--pre` too") {
  const std::string plain = expect_intervals_in_each_run(lab, {}, 1);
  return {expect_intervals_in_each_run(lab, {"--pre", "true"}, 1), plain};
}

PERF_CHECK(repeat_checks, "hooks-order", {kCounting},
           "`--pre` and `--post` run around each run, and are not counted") {
  const Words hooks{"--pre", kWorkload + " faults 1000 write order '('", "--post",
                    kWorkload + " faults 1000 write order ')'"};
  const double faults = expect_faults(lab, hooks + Words{"-r", "2"}, {"write", "order", "x"}, 0);
  const std::string order = lab.read("order").value_or("");
  expect(order == "(x)(x)", "`(x)(x)` from the hooks and the command", excerpt(order));
  return {"both hooks run around each of two runs",
          fmt::format("{:.0f} page faults, without the hooks' 2000", faults)};
}

PERF_CHECK(repeat_checks, "hooks-failure", {kCounting},
           "The command does not run if `--pre` fails") {
  const auto runs_after = [&](const char* hook) {
    lab.attempt({"stat", "--pre", hook, "-e", "page-faults", "--", kWorkload, "write", "runs", "x"},
                kResetRuns);
    return lab.read("runs").has_value();
  };
  expect(runs_after("true"), "the command to run after `--pre true`", "no run");
  expect(!runs_after("false"), "no run after `--pre false`", "one");
  return {"no run after `--pre false`", "one after `--pre true`"};
}

}  // namespace

}  // namespace perfrig::harness::conformance
