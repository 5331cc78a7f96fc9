#include <fmt/format.h>

#include "harness/stat/formats.h"
#include "perfrig/support/error.h"
#include "suites/support/simulated_stat.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::uint64_t kSwitches = PERF_COUNT_SW_CONTEXT_SWITCHES;

// A CSV row that starts with `place` and has the sum of these CPUs' counts.
auto row_with_sum(const std::string& place, std::uint64_t config, const std::vector<int>& cpus,
                  std::uint64_t times = 1) {
  std::uint64_t sum = 0;
  for (const int cpu : cpus) sum += SimulatedStat::count(config, cpu);
  return StartsWith(fmt::format("{}{},", place, sum * times));
}

void add_made_up_pmu(SimulatedStat& stat, const std::string& name, const char* cpumask) {
  stat.add_pmu_file(name + "/type", "1");
  stat.add_pmu_file(name + "/events/e", "config=3");
  if (cpumask != nullptr) stat.add_pmu_file(name + "/cpumask", cpumask);
}

TEST(SimulatedStat, RowsFollowTheTopology) {
  SimulatedStat stat({.packages = 2, .dies = 2, .threads = 2, .adjacent_threads = true});
  const auto run = [&](const std::string& more) {
    return stat.run("-x, -e cs --timeout 1 " + more);
  };
  EXPECT_THAT(run("-a"), ElementsAre(row_with_sum("", kSwitches, {0, 1, 2, 3, 4, 5, 6, 7})));
  EXPECT_THAT(run("-C 5,7 -A"), ElementsAre(row_with_sum("CPU5,", kSwitches, {5}),
                                            row_with_sum("CPU7,", kSwitches, {7})));
  EXPECT_THAT(run("-C 1-4 --per-socket"), ElementsAre(row_with_sum("S0,3,", kSwitches, {1, 2, 3}),
                                                      row_with_sum("S1,1,", kSwitches, {4})));
  EXPECT_THAT(run("-C 6-7 --per-die"), ElementsAre(row_with_sum("S1-D1,2,", kSwitches, {6, 7})));
  EXPECT_THAT(run("-C 4-5 --per-core"),
              ElementsAre(row_with_sum("S1-D0-C0,2,", kSwitches, {4, 5})));
  EXPECT_THAT(run("-C 2 --per-node"), ElementsAre(row_with_sum("N1,1,", kSwitches, {2})));
  stat.tree.remove(kNodeFolder);
  EXPECT_THAT(run("-C 2 --per-node"), ElementsAre(row_with_sum("N0,1,", kSwitches, {2})));
}

TEST(SimulatedStat, RowsFollowCachesAndClusters) {
  SimulatedStat stat({.dies = 2, .cores = 2});
  const auto run = [&](const std::string& more) {
    return stat.run("-x, -e cs --timeout 1 -C 1-3 " + more);
  };
  EXPECT_THAT(run("--per-cache"), ElementsAre(row_with_sum("S0-D0-L3-ID0,1,", kSwitches, {1}),
                                              row_with_sum("S0-D1-L3-ID2,2,", kSwitches, {2, 3})));
  EXPECT_EQ(run("--per-cache=L2").size(), 3);
  EXPECT_THAT(run("--per-cache=L4"), ElementsAre(row_with_sum("unknown,3,", kSwitches, {1, 2, 3})));
  EXPECT_THAT(run("--per-cluster"), ElementsAre(row_with_sum("S0-D0-CLS0,1,", kSwitches, {1}),
                                                row_with_sum("S0-D1-CLS0,2,", kSwitches, {2, 3})));
}

TEST(SimulatedStat, PercoreEventHasARowForEachCoreAmongRowsByCpu) {
  SimulatedStat stat({.cores = 2, .threads = 2});
  EXPECT_THAT(stat.run("-x, -C 0-2 -A -e cs/percore/,cs/cpu=1/ --timeout 1"),
              ElementsAre(row_with_sum("S0-D0-C0,", kSwitches, {0, 2}),
                          row_with_sum("S0-D0-C1,", kSwitches, {1}),
                          row_with_sum("CPU1,", kSwitches, {1})));
}

TEST(SimulatedStat, UncoreEventCountsOnceOnTheUsersCpus) {
  SimulatedStat stat({.packages = 2, .cores = 3});
  add_made_up_pmu(stat, "box", "0,3");
  EXPECT_THAT(stat.run("-x, -C 1-2,5 -A -e box/e/ --timeout 1"),
              ElementsAre(row_with_sum("CPU1,", 3, {1}), row_with_sum("CPU5,", 3, {5})));
}

TEST(SimulatedStat, PerPackageEventCountsOnceASocket) {
  SimulatedStat stat({.packages = 2, .cores = 2});
  add_made_up_pmu(stat, "p", nullptr);
  stat.add_pmu_file("p/events/e.per-pkg", "");
  EXPECT_THAT(stat.run("-a -x, -e p/e/ --timeout 1"), ElementsAre(row_with_sum("", 3, {0, 2})));
  EXPECT_THAT(stat.run("-a -x, -e p/e/ --timeout 1 --per-socket"),
              ElementsAre(row_with_sum("S0,1,", 3, {0}), row_with_sum("S1,1,", 3, {2})));
}

TEST(SimulatedStat, NumberedPmusAddUpUnlessAskedNotTo) {
  SimulatedStat stat({.cores = 2});
  add_made_up_pmu(stat, "uncore_m_0", "1");
  add_made_up_pmu(stat, "uncore_m_1", "1");
  EXPECT_THAT(stat.run("-A -x, -e m/e/ true"), ElementsAre(row_with_sum("CPU1,", 3, {1}, 2)));
  EXPECT_THAT(stat.run("-x, -e m/e/ --no-merge true"),
              ElementsAre(HasSubstr("m/e/ [uncore_m_0]"), HasSubstr("m/e/ [uncore_m_1]")));
  EXPECT_THAT(stat.run("-C0 -A -x, -e m/e/ true"), ElementsAre(row_with_sum("CPU0,", 3, {0}, 2)));
}

TEST(SimulatedStat, PmuOnOtherCpusIsLeftOutOfTheSum) {
  SimulatedStat stat({.packages = 3, .cores = 2});
  add_made_up_pmu(stat, "uncore_m_0", "0");
  add_made_up_pmu(stat, "uncore_m_1", "2");
  add_made_up_pmu(stat, "uncore_m_2", "1");
  stat.add_pmu_file("uncore_m_2/associated_cpus", "1");
  EXPECT_THAT(stat.run("-C3 -x, -e m/e/ true"), ElementsAre(row_with_sum("", 3, {3})));
  EXPECT_THAT(stat.run("-C0 -x, -e m/e/ true"), ElementsAre(row_with_sum("", 3, {0})));
  EXPECT_THAT(stat.run("-C4 -x, -e m/e/ true"), ElementsAre(StartsWith("<not counted>,,m/e/,")));
}

TEST(SimulatedStat, MetricOverAnEventThatOnePmuRefusesIsUnknown) {
  SimulatedStat stat({});
  add_made_up_pmu(stat, "uncore_m_0", "0");
  add_made_up_pmu(stat, "uncore_m_1", "0");
  stat.add_pmu_file("uncore_m_1/events/e", "config=2");
  stat.on_call = [](const SimCall& call) {
    return call.kind == SimCall::Kind::kOpen && call.config == 2 ? ENOENT : 0;
  };
  const std::string file = stat.scratch / "model.json";
  write_file(file, R"([{"MetricName": "sum", "MetricExpr": "m@e@"}])");
  EXPECT_THAT(stat.run("-a -x, -M sum --metrics-file " + file + " true"),
              ElementsAre("<not supported>,,m/e/,0,100.00,nan,sum"));
}

TEST(SimulatedStat, CoreWideNeedsAllCpusAsInTheListingOfMetrics) {
  SimulatedStat stat({.cores = 2});
  const std::string file = stat.scratch / "model.json";
  write_file(file, R"([{"MetricName": "wide", "MetricExpr": "#core_wide"}])");
  const std::string rest = " -x, --metric-only -M wide --timeout 1 --metrics-file " + file;
  EXPECT_EQ(stat.run(rest).at(1), "1.00,");
  EXPECT_EQ(stat.run("-a -C0" + rest).at(1), "1.00,");
  EXPECT_EQ(stat.run("-C0" + rest).at(1), "0.00,");
}

TEST(SimulatedStat, EachRowHasTheCpuTimeOfItsOwnCpus) {
  using std::chrono::nanoseconds;
  SimulatedStat stat({.packages = 2, .cores = 2});
  const ToolTimes times{nanoseconds(100),
                        {{0, {nanoseconds(1), nanoseconds(9)}},
                         {1, {nanoseconds(2), nanoseconds(2)}},
                         {3, {nanoseconds(4), nanoseconds(1)}}}};
  const auto csv = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"-x,", "-C0,1,3"});
    const StatOptions options = parse_stat_options(arguments);
    const StatSetup setup =
        prepare_stat(options, {stat.tree, stat.tree, stat.sim.kernel, stat.sim.executor});
    Counters counters(setup.events, setup.target, {}, stat.sim.kernel, stat.sim.executor);
    const StatTally tally = tally_readings(counters.read(), counters, times, setup, options);
    return stat_page_as_csv(StatLayout(setup, options).page_of(tally), options);
  };
  EXPECT_EQ(csv({"-euser_time"}), "7,ns,user_time,100,100.00,,\n");
  EXPECT_EQ(csv({"-euser_time", "--per-socket"}),
            "S0,2,3,ns,user_time,100,100.00,,\nS1,1,4,ns,user_time,100,100.00,,\n");
  EXPECT_THAT(csv({"-A", "-ecs", "-Mkernel_share", "--metric-only"}),
              testing::EndsWith("\nCPU0,90.00,\nCPU1,50.00,\nCPU3,20.00,\n"));
}

TEST(SimulatedStat, SummaryHasItsColumnWithoutIntervalsToo) {
  SimulatedStat stat({});
  EXPECT_THAT(stat.run("-a -x, -e cs --summary true"),
              ElementsAre(row_with_sum("summary,", kSwitches, {0})));
}

TEST(SimulatedStat, NotSupportedNotCountedAndZeroDiffer) {
  SimulatedStat stat({});
  stat.on_call = [](const SimCall& call) {
    return call.kind == SimCall::Kind::kOpen && call.config == kSwitches ? ENOENT : 0;
  };
  EXPECT_THAT(stat.run("-a -x, -e {faults,cs},user_time -r2 --timeout 1"),
              ElementsAre(StartsWith("<not counted>,,faults"), StartsWith("<not supported>,,cs"),
                          testing::MatchesRegex("[0-9]+,ns,user_time.*")));
  EXPECT_THAT(stat.run("-a -x, --metric-only -M migrations_per_switch --timeout 1").at(1), "nan,");
}

TEST(SimulatedStat, MultiplexedCountsAreScaledUnlessAskedNotTo) {
  SimulatedStat stat({});
  const std::string eight = "-a -x, --timeout 1 -e r1,r1,r1,r1,r1,r1,r1,r1";
  const auto number = [](const std::string& row, std::size_t field) {
    return parse_number<double>(split(row, ',').at(field)).value();
  };
  const auto whole = static_cast<double>(SimulatedStat::count(1, 0));
  EXPECT_EQ(number(stat.run(eight).at(0), 0), whole);
  const std::string raw = stat.run(eight + " --no-scale").at(0);
  EXPECT_NEAR(number(raw, 4), 50, 5);
  EXPECT_NEAR(number(raw, 0), whole * number(raw, 4) / 100, 1);
}

TEST(SimulatedStat, RepeatGivesTheMeanAndItsError) {
  SimulatedStat stat({});
  int length = -100;
  stat.during_run = [&] { stat.sim.kernel.run_for(std::chrono::milliseconds(length += 200)); };
  EXPECT_THAT(stat.run("-a -x, -e cs -r 2 true"),
              ElementsAre(fmt::format("{},,cs,50.00%,200000000,100.00,,",
                                      2 * SimulatedStat::count(kSwitches, 0))));
}

TEST(SimulatedStat, DefaultEventsComeWithPerfsRatios) {
  SimulatedStat stat({});
  EXPECT_THAT(stat.run("-a -x, true"),
              ElementsAre(HasSubstr("cpu-clock"), HasSubstr("/sec"), HasSubstr("cpu-migrations"),
                          HasSubstr("page-faults"), HasSubstr("GHz"), HasSubstr("insn per cycle"),
                          HasSubstr(",branches,"), HasSubstr("of all branches")));
  EXPECT_THAT(stat.run("-a -x, -n -d true").at(1), HasSubstr("of all accesses"));
  EXPECT_EQ(stat.run("-a -x, --metric-only -e cpu-clock,cs,cycles:u,instructions true").at(0),
            "CPUs utilized,cs/sec,GHz,instructions/sec,");
}

TEST(SimulatedStat, CpuThatGoesOfflineIsNamedAndTheOthersAreKept) {
  SimulatedStat stat({.cores = 2});
  stat.during_run = [&] {
    stat.sim.kernel.set_online(Cpu{0}, false);
    stat.sim.kernel.run_for(std::chrono::milliseconds(100));
  };
  testing::internal::CaptureStderr();
  EXPECT_THAT(stat.run("-a -x, -e {cs,faults} true"),
              ElementsAre(row_with_sum("", kSwitches, {1}), row_with_sum("", 2, {1})));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("CPU 0 went offline"));
}

TEST(SimulatedStat, UnprivilegedUserCountsUserSpaceWithANote) {
  SimulatedStat stat({}, 2);
  add_made_up_pmu(stat, "p", nullptr);
  testing::internal::CaptureStderr();
  EXPECT_THAT(stat.run("-x, -r2 -e cs,faults:D,p/e/,cs:u true"),
              ElementsAre(HasSubstr(",cs:u,"), HasSubstr(",faults:Du,"), HasSubstr(",p/e/u,"),
                          HasSubstr(",cs:u,")));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("kernel's share is left out"));
  for (const char* beyond : {"-a -e cs true", "-e cs,cs:k true"}) {
    EXPECT_THAT(message_of<Unavailable>([&] { stat.run(beyond); }), HasSubstr("paranoid is 2"));
  }
}

TEST(SimulatedStat, MetricsFileGivesMetricsAndEvents) {
  SimulatedStat stat({});
  stat.add_pmu_file("cpu/type", "4");
  stat.add_pmu_file("cpu/format/event", "config:0-7");
  const std::string file = stat.scratch / "model.json";
  write_file(file, R"([{"EventName": "WORK", "EventCode": "0x7"},
                       {"MetricName": "one", "MetricExpr": "WORK / WORK"},
                       {"MetricName": "cpus", "MetricExpr": "#num_cpus_online"}])");
  EXPECT_THAT(
      stat.run("-a -x, -e work -M one -M cpus --metrics-file " + file + " true"),
      ElementsAre(row_with_sum("", 7, {0}), testing::EndsWith(",1.00,one"), ",,,,,1.00,cpus"));
}

TEST(SimulatedStat, FilterReachesEachCpusTracepoint) {
  SimulatedStat stat({.cores = 2});
  stat.tree.set("kernel/tracing/events/sched/sched_switch/id", "300");
  int filters = 0;
  stat.on_call = [&](const SimCall& call) {
    if (call.kind == SimCall::Kind::kSetFilter && call.config == 300) ++filters;
    return 0;
  };
  stat.run("-a -e sched:sched_switch --filter prev_pid==1 -e cs true");
  EXPECT_EQ(filters, 2);
}

TEST(SimulatedStat, RepeatsPrintEachRunsIntervalsAndOneSummary) {
  SimulatedStat stat({});
  const auto interval = testing::MatchesRegex("[0-9]+\\.[0-9]{9},.*,cs,0.00%,.*");
  EXPECT_THAT(stat.run("-a -x, -e cs -r 2 -I 1 --interval-count 2 --summary"),
              ElementsAre(interval, interval, interval, interval, StartsWith("summary,")));
}

TEST(SimulatedStat, BadRequestIsNamedAndLeavesTheOutputFileAlone) {
  SimulatedStat stat({});
  write_file(stat.scratch / "counts", "earlier");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"-C 0,3", "CPU 3 is not online"},
      {"-A", "need -a or -C"},
      {"--per-thread", "needs -p, -t or -a"},
      {"-p 2147483647", "no process 2147483647"},
      {"-t 2147483647", "no thread 2147483647"},
      {"-e cs --filter x", "cs is not a tracepoint"},
      {"-M nosuch", "nosuch"},
      {"-e cs --metric-only", "no metric"},
      {"-o /nonexistent/counts", "cannot write /nonexistent/counts"}};
  for (const auto& mistake : cases) {
    EXPECT_THAT(message_of<InputError>([&] { stat.run(mistake.first + " true"); }),
                HasSubstr(mistake.second));
  }
  EXPECT_EQ(read_file(stat.scratch / "counts", kMebibyte), "earlier");
}

}  // namespace
}  // namespace perfrig::harness
