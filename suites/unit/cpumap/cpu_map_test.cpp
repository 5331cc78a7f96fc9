#include "perfrig/cpumap/cpu_map.h"

#include <type_traits>

#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

static_assert(!std::is_convertible_v<Cpu, CpuIndex> && !std::is_convertible_v<int, Cpu>);

TEST(CpuMap, PrintsTheShortestSortedList) {
  EXPECT_EQ(CpuMap::parse("7,2,1, 4-5 ,2\n").to_string(), "1-2,4-5,7");
  EXPECT_EQ(CpuMap::parse("0-9,3-4").to_string(), "0-9");
  EXPECT_EQ(CpuMap::parse("\n").to_string(), "");
}

TEST(CpuMap, SetOperations) {
  const CpuMap a = CpuMap::of({4, 2, 1});
  const CpuMap b = CpuMap::of({4, 5, 7});
  EXPECT_EQ(merge(a, b).to_string(), "1-2,4-5,7");
  EXPECT_EQ(merge(a, {}), a);
  EXPECT_EQ(intersect(a, b).to_string(), "4");
  EXPECT_EQ(subtract(a, b).to_string(), "1-2");
  EXPECT_TRUE(CpuMap::of({1, 4}).is_subset_of(a));
  EXPECT_FALSE(b.is_subset_of(a));
  EXPECT_EQ(b.lowest(2).to_string(), "4-5");
}

TEST(CpuMap, NumberAndIndexDiffer) {
  const CpuMap map = CpuMap::of({0, 8});
  EXPECT_EQ(map[CpuIndex{1}], Cpu{8});
  EXPECT_EQ(map.index_of(Cpu{8}), CpuIndex{1});
  EXPECT_EQ(map.index_of(Cpu{1}), std::nullopt);
}

TEST(CpuMap, HasNoFixedSize) {
  EXPECT_EQ(CpuMap::parse("0-8191"), CpuMap::first(8192));
  EXPECT_EQ(merge(CpuMap::first(4096), CpuMap::parse("4096-8191")).to_string(), "0-8191");
}

TEST(CpuMap, AnyCpuIsNotACpu) { EXPECT_THROW(CpuMap::of({-1}), InputError); }

TEST(CpuMap, BadListIsRefusedByPosition) {
  const std::pair<const char*, const char*> cases[] = {
      {"3-1", "position 3: the range ends before it starts\n  3-1\n    ^"},
      {"0-", "position 3: expected a CPU number"},
      {"x", "position 1: expected a CPU number"},
      {"1,,2", "position 3: expected a CPU number"},
      {"1 2", "position 2: expected a comma"},
      {"-1", "position 1: expected a CPU number"},
      {"0,99999999999", "position 3: CPU numbers go up to"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(message_of<ParseError>([&] { CpuMap::parse(bad.first); }),
                testing::HasSubstr(bad.second));
  }
}

}  // namespace
}  // namespace perfrig::harness
