// The options that choose what `stat` counts for a command, and where and how it prints that.
#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks option_checks;

namespace {

const Words kThousand{"faults", "1000"};

Finished count_thousand(Lab& lab, const Words& options, const Launch& launch = {}) {
  return lab.perf(Words{"stat", "-e", "page-faults"} + options + Words{"--", kWorkload} + kThousand,
                  launch);
}

PERF_CHECK(option_checks, "default-events", {kCounting},
           "Without `-e`, the clock, switches, migrations and page faults are counted") {
  const StatOutput output = run_stat(lab, {}, {"faults", "1000", "sleep", "1", "sleep", "1"});
  expect(output.count("task-clock") > 0, "a task-clock above 0", "0");
  output.count("context-switches");
  output.count("cpu-migrations");
  run_stat(lab, {"-e", "cs"}).rows("page-faults", 0);
  return {expect_with_start(output.count("page-faults"), 1000, "among the default events"),
          "-e replaces them"};
}

PERF_CHECK(option_checks, "all-user-kernel", {kKernel},
           "`--all-user` and `--all-kernel` each count their own side") {
  return {fmt::format("{:.0f} page faults with --all-user",
                      expect_faults(lab, {"--all-user"}, kThousand, 1000)),
          expect_with_start(
              run_stat(lab, {"--all-kernel", "-e", "page-faults"}, kThousand).count("page-faults"),
              0, "with --all-kernel")};
}

PERF_CHECK(option_checks, "hide-zero", {kCounting},
           "`--hide-zero-events` hides the rows of 0 alone") {
  const Words events{"-e", "page-faults,alignment-faults,minor-faults"};
  const StatOutput hidden = run_stat(lab, events + Words{"--hide-zero-events"}, kThousand);
  hidden.rows("alignment-faults", 0);
  for (const char* event : {"page-faults", "minor-faults"}) {
    expect_with_start(hidden.count(event), 1000, "beside the hidden row");
  }
  run_stat(lab, events).rows("alignment-faults", 1);
  return {"no row for a count of 0", "one without the option"};
}

PERF_CHECK(option_checks, "cgroup-labels", {kCpuWide, kCgroups},
           "`-G` and `--for-each-cgroup` give their cgroups to the right events") {
  const auto expect_labels = [&](const Words& options, const Words& right) {
    const StatOutput output = run_stat(lab, Words{"-a"} + options);
    Words seen;
    for (const char* event : {"page-faults", "cs"}) {
      const StatRow row = output.rows(event, 1).front();
      expect(row.text != "<not supported>" && row.rest.size() >= 3, "an event that opens",
             excerpt(output.finished.err));
      seen.push_back(row.rest.front());
    }
    expect(seen == right, fmt::format("the cgroups `{}`", join(right, ",")),
           excerpt(join(seen, ",")));
    return fmt::format("`{}` with {}", join(right, ","), join(options, " "));
  };
  expect_labels({"-e", "page-faults,cs", "-G", "/"}, {"/", "/"});
  expect_labels({"-e", "page-faults,cs", "-G", ",/"}, {"", "/"});
  return {expect_labels({"-e", "page-faults,cs", "--for-each-cgroup", "/"}, {"/", "/"}),
          expect_labels({"-e", "page-faults", "-G", "/", "-e", "cs"}, {"/", ""})};
}

PERF_CHECK(option_checks, "cgroup-formats", {kCpuWide, kCgroups},
           "A row names its cgroup in text, in JSON, and by socket") {
  const auto expect_label = [&](const Words& options, const std::string& label) {
    const std::string text = lab.perf(Words{"stat", "-a", "-e", "page-faults,minor-faults"} +
                                      options + Words{"--", kWorkload})
                                 .err;
    for (const char* event : {"page-faults", "minor-faults"}) {
      const std::string_view line = line_with(text, event);
      expect(contains(std::string(line.substr(line.find(event))) + " ", label),
             fmt::format("the cgroup after {} with {}", event, join(options, " ")), excerpt(line));
    }
    return "named with " + join(options, " ");
  };
  expect_label({"-j", "-G", "/"}, R"("cgroup" : "/")");
  return {expect_label({"-G", "/"}, " / "),
          expect_label({"-x,", "--per-socket", "--for-each-cgroup", "/"}, ",/,")};
}

PERF_CHECK(option_checks, "command-streams", {kCounting},
           "The command keeps its input, its output and its arguments") {
  const Launch input{{"write", "input", "typed", "open-as", "0", "input"}};
  const StatOutput output{lab.perf({"stat", "-x,", "-e", "page-faults", "sh", "-c",
                                    R"(cat; printf '[%s]' "$@")", "sh", "-a", "", "b c"},
                                   input)};
  expect(output.finished.out == "typed[-a][][b c]", "the command's own output alone",
         excerpt(output.finished.out));
  output.count("page-faults");
  return {"the command has its input, output and arguments", "the counts go to standard error"};
}

PERF_CHECK(option_checks, "log-descriptor", {kCounting},
           "`--log-fd` prints there, and with `--append` after what is there") {
  const Launch launch{{"open-as", "7", "counts"}};
  const auto expect_rows = [&](const Words& options, std::size_t count) {
    StatOutput{count_thousand(lab, options + Words{"-x,", "--log-fd", "7"}, launch)}.rows(
        "page-faults", 0);
    const StatOutput file{{.err = lab.read("counts").value_or("")}};
    return expect_with_start(file.rows("page-faults", count).back().count(), 1000,
                             fmt::format("in row {} of the file", count));
  };
  return {expect_rows({}, 1), expect_rows({"--append"}, 2)};
}

PERF_CHECK(option_checks, "quiet-output", {kCounting},
           "`--quiet` runs the command and prints nothing") {
  const Finished quiet =
      lab.perf({"stat", "--quiet", "-e", "page-faults", "--", kWorkload, "write", "runs", "x"});
  expect(trim(quiet.err + quiet.out).empty(), "no output", excerpt(quiet.err + quiet.out));
  expect(lab.read("runs") == "x", "the command to run", "no run");
  return {"no output",
          fmt::format("{:.0f} page faults without it", expect_faults(lab, {}, kThousand, 1000))};
}

PERF_CHECK(option_checks, "verbose-readings", {kCounting, kPerfItself},
           "`-v` shows each count and its times as they were read") {
  const StatOutput output{count_thousand(lab, {"-x,", "-v"})};
  const StatRow row = output.rows("page-faults", 1).front();
  const std::string seen = expect_with_start(row.count(), 1000, "in the row");
  expect(!row.rest.empty(), "a running time", excerpt(output.finished.err));
  const std::string right = fmt::format(": {0} {1} {1}\n", row.text, row.rest.front());
  expect(contains(output.finished.err, right), "the count, enabled and running times as read",
         excerpt(line_with(output.finished.err, "page-faults")));
  expect(!contains(count_thousand(lab, {"-x,"}).err, ": "), "no readings without -v", "some");
  return {seen + ", as read", "no readings without -v"};
}

PERF_CHECK(option_checks, "field-separator", {kCounting},
           "`-x` takes any separator, of several characters too, and `\\t` for a tab") {
  const auto expect_separator = [&](const std::string& typed, const std::string& meant) {
    std::string text = count_thousand(lab, {"-x", typed, "-r", "2"}).err;
    // A comment, such as one on what this user may not count, is no row.
    while (text.starts_with('#')) text.erase(0, std::min(text.find('\n'), text.size() - 1) + 1);
    expect(!contains(text, ","), "no comma with -x " + typed, excerpt(text));
    for (std::size_t at = 0; (at = text.find(meant, at)) != std::string::npos;) {
      text.replace(at, meant.size(), ",");
    }
    const StatRow row = StatOutput{{.err = text}}.rows("page-faults", 1).front();
    expect(row.count() >= 1000 && row.rest.size() == 5, "a count, and five fields after the event",
           excerpt(text));
    return "eight fields with -x " + typed;
  };
  expect_separator("\\t", "\t");
  return {expect_separator(";", ";"), expect_separator("<|>", "<|>")};
}

PERF_CHECK(option_checks, "text-heading", {kCpuWide},
           "The heading names the command, process, thread or CPUs, and the runs") {
  const auto expect_heading = [&](const Words& options, const std::string& right) {
    const Finished finished = count_thousand(lab, options, {{"targets", "0"}});
    std::string seen(trim(line_with(finished.err, "Performance counter stats")));
    // The workload has printed `target0-ID`.
    const std::string id(trim(finished.out.substr(finished.out.find('-') + 1)));
    expect(seen.ends_with(fmt::format(fmt::runtime(right), id)),
           "a heading that ends in " + fmt::format(fmt::runtime(right), "ID"), excerpt(seen));
    return seen;
  };
  expect_heading({"-p", "@0"}, "for process id '{}':");
  expect_heading({"-t", "@0"}, "for thread id '{}':");
  expect_heading({"-a"}, "for 'system wide':");
  const std::string cpu = comma_list(allowed_cpus().lowest(1));
  expect_heading({"-C", cpu}, "for 'CPU(s) " + cpu + "':");
  return {expect_heading({"-r", "2"}, "for './workload faults 1000' (2 runs):"),
          expect_heading({}, "for './workload faults 1000':")};
}

PERF_CHECK(option_checks, "big-numbers", {kCounting, kCommaLocale, kPerfItself},
           "Thousands are grouped, unless `--no-big-num` or `stat.big-num` says not") {
  use_comma_locale(lab);
  const auto expect_grouping = [&](const Words& options, bool grouped, const Launch& launch = {}) {
    const std::string text = count_thousand(lab, options, launch).err;
    std::string count(words(line_with(text, "page-faults")).front());
    expect(count.size() == (grouped ? 5 : 4) && count.starts_with(grouped ? "1." : "1"),
           fmt::format("1000 page faults and a few, {} a separator", grouped ? "with" : "without"),
           excerpt(count));
    return count;
  };
  Judgement judgement{expect_grouping({}, true), expect_grouping({"--no-big-num"}, false)};
  expect_grouping({}, false, {{"write", ".perfconfig", "[stat]\nbig-num = false\n"}});
  expect_grouping({"-B"}, true);
  return judgement;
}

PERF_CHECK(option_checks, "summary-column", {kCpuWide, kPerfItself},
           "`--no-csv-summary`, or its setting, drops the word `summary`") {
  const auto expect_label = [&](const Words& options, const Words& right,
                                const Launch& launch = {}) {
    const StatOutput output{lab.perf(Words{"stat", "-x,", "-a", "-I", "2", "--interval-count", "1",
                                           "--summary", "-e", "page-faults"} +
                                         options,
                                     launch)};
    const Words seen = output.rows("page-faults", 2).back().prefix;
    std::string what = right.empty() ? "no first column" : "the word summary";
    expect(seen == right, what, excerpt(join(seen, ",")));
    return what;
  };
  Judgement judgement{expect_label({"--no-csv-summary"}, {}), expect_label({}, {"summary"})};
  expect_label({}, {}, {{"write", ".perfconfig", "[stat]\nno-csv-summary = true\n"}});
  return judgement;
}

PERF_CHECK(option_checks, "interval-clear", {kCpuWide, kTerminal, kPerfItself},
           "`--interval-clear` clears the screen and repeats the heading for each interval") {
  const auto expect_clears = [&](const Words& options, std::ptrdiff_t right) {
    const std::string screen =
        lab.perf(Words{"stat", "-a", "-I", "2", "--interval-count", "3", "-e", "page-faults"} +
                     options,
                 {{"terminal", "page-faults"}})
            .out;
    const auto lines_with = [&](std::string_view part) {
      return std::ranges::count_if(split(screen, '\n'),
                                   [&](std::string_view line) { return contains(line, part); });
    };
    std::string what = fmt::format("{} clears for three intervals", right);
    expect(lines_with("\033[2J") == right && lines_with("page-faults") == 3 &&
               lines_with("counts") == std::max<std::ptrdiff_t>(right, 1),
           what, excerpt(screen));
    return what;
  };
  return {expect_clears({"--interval-clear"}, 3), expect_clears({}, 0)};
}

}  // namespace

}  // namespace perfrig::harness::conformance
