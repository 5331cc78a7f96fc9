#include "harness/stat/options.h"

#include "perfrig/counting/strategy.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

StatOptions options_of(std::string_view line) {
  const std::vector<std::string_view> all = words(line);
  return parse_stat_options({all.begin(), all.end()});
}

TEST(StatOptions, ValuesAreJoinedOrApartAndFlagsRunTogether) {
  for (const char* line : {"-x, -I100 -aA -C0-1", "-x , -I 100 -a -A -C 0,1",
                           "--field-separator=, --interval-print 100 --all --no-aggr --cpu=1,0"}) {
    const StatOptions options = options_of(line);
    EXPECT_EQ(options.separator, ",") << line;
    EXPECT_EQ(options.interval.count(), 100) << line;
    EXPECT_TRUE(options.all_cpus) << line;
    EXPECT_EQ(options.breakdown, StatBreakdown::kCpu) << line;
    EXPECT_EQ(options.cpus, CpuMap::first(2)) << line;
  }
  EXPECT_EQ(options_of("-x \\t").separator, "\t");
  EXPECT_EQ(options_of("-x -").separator, "-");
  EXPECT_THAT(options_of("-p 1,2 -p3").processes, testing::ElementsAre(1, 2, 3));
}

TEST(StatOptions, HelpNamesEveryStrategy) {
  std::string text;
  for (const auto& [names, value, help] : stat_option_help()) {
    if (names == "--strategy") text = help;
  }
  for (const std::string& name : strategy_names()) EXPECT_THAT(text, testing::HasSubstr(name));
}

TEST(StatOptions, EndAtTheFirstOtherWord) {
  const StatOptions options = options_of("-i ls -a -- -e");
  EXPECT_FALSE(options.all_cpus || options.inherit);
  EXPECT_THAT(options.workload, testing::ElementsAre("ls", "-a", "--", "-e"));
  EXPECT_THAT(options_of("-- -a").workload, testing::ElementsAre("-a"));
}

TEST(StatOptions, ProgramNamedRecordIsCountedAfterTwoDashes) {
  EXPECT_THAT(options_of("-- record").workload, testing::ElementsAre("record"));
}

TEST(StatOptions, AbbreviationsOutliveTheOptionsThatCameLater) {
  const StatOptions options = options_of("--al --per-c --c 1 --cp=1 -e a:b --fil x --h");
  EXPECT_TRUE(options.all_cpus && options.help);
  EXPECT_EQ(options.breakdown, StatBreakdown::kCore);
  EXPECT_EQ(options.cpus, CpuMap::of({1}));
  EXPECT_EQ(options_of("--per-ca=l2").cache_level, 2);
  EXPECT_EQ(options_of("--all-u").levels, StatLevels::kUser);
}

TEST(StatOptions, FilterBelongsToTheEventOptionBeforeIt) {
  const StatOptions options = options_of("-e a:b --filter x>1 --filter y<2 -e c:d");
  EXPECT_EQ(options.events.at(0).filter, "(x>1) && (y<2)");
  EXPECT_EQ(options.events.at(1).filter, "");
}

TEST(StatOptions, StrategyAndHiddenGroupsAreChosen) {
  const CountingOptions counting = options_of("--strategy naive --no-merge-groups").counting;
  EXPECT_EQ(counting.strategy, "naive");
  EXPECT_FALSE(counting.merge_groups);
}

TEST(StatOptions, MistakeNamesTheOption) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--per-sockt", "did you mean '--per-socket'"},
      {"--per", "ambiguous option '--per'"},
      {"-aZ", "option '-Z'"},
      {"-e", "--event: needs a value"},
      {"--summary=1", "--summary: takes no value"},
      {"-I 1.5", "--interval-print: expected a whole number"},
      {"-D -2", "--delay: expected a whole number from -1"},
      {"--per-cache=3", "from L1 to L4"},
      {"--table", "needs -r"},
      {"--all-user --all-kernel", "exclude each other"},
      {"-G a -e cs", "must follow the -e"},
      {"-e cs -G a --for-each-cgroup b", "does not go with"},
      {"--bpf-counters true", "no BPF counters"},
      {"-b 12", "no BPF counters"},
      {"record true", "has no 'record'"},
      {"-e cs report", "has no 'report'"},
      {"-p 0", "--pid: expected a whole number from 1"},
      {"-C 1-", "--cpu: CPU list, position"},
      {"--cpu=", "the list is empty"},
      {"-x\"", "quote"},
      {"--strategy fast", "adaptive"},
      {"--filter x -e a:b", "must follow the -e"},
      {"-j -x,", "two formats"},
      {"-o f --log-fd 3", "two destinations"},
      {"--interval-count 2", "needs -I"},
      {"-I 10 --timeout 10", "does not go with -I"},
      {"-I 10 -r 2", "to end each run"},
      {"-a -r 2", "needs a command"}};
  for (const auto& mistake : cases) {
    EXPECT_THAT(message_of<InputError>([&] { options_of(mistake.first); }),
                testing::HasSubstr(mistake.second));
  }
}

}  // namespace
}  // namespace perfrig::harness
