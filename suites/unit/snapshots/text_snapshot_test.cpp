#include "harness/snapshots/text_snapshot.h"

#include "harness/snapshots/generator.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/topology.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::HasSubstr;

std::string refusal_of_text(const std::string& body) {
  return message_of<InputError>([&] { parse_text_snapshot("perfrig-snapshot 1\n" + body); });
}

TEST(TextSnapshot, VersionOneStillReadsAsItDid) {
  const auto tree = open_snapshot(source_path("fixtures/compatibility/version-1.snapshot"));
  const Topology topology = load_topology(*tree);
  EXPECT_EQ(topology.online.to_string(), "0-2");
  EXPECT_EQ(topology.cores.count(), 2U);
  EXPECT_EQ(topology.packages.count(), 1U);
  EXPECT_EQ(topology.nodes.count(), 2U);
  const std::string events = "bus/event_source/devices/odd name/events/both";
  EXPECT_EQ(tree->read(events), "event=0x1,umask=2");
  EXPECT_EQ(tree->read(events + ".per-pkg"), "");
  EXPECT_EQ(tree->read(events + ".unit"), "a\\b\nc # not a comment");
}

TEST(TextSnapshot, AnyNameAndTextSurvivesTheRoundTrip) {
  const std::string path = "a {1}/[b]/#c=d\\";
  const std::string text("x\n= \0\xff\\x41", 10);
  MemorySysfs tree{{path, text}, {"end", "top"}};
  tree.add_folder("devices/system/cpu/cpu3");
  const MemorySysfs copy = parse_text_snapshot(snapshot_text(tree));
  EXPECT_EQ(copy.read(path), text);
  EXPECT_EQ(copy.read("end"), "top");
  EXPECT_EQ(copy.list("devices/system/cpu"), tree.list("devices/system/cpu"));
}

TEST(TextSnapshot, WritesOnceWhatCpusShare) {
  EXPECT_THAT(snapshot_text(generate_machine({.cores = 2, .threads = 2})),
              HasSubstr("[devices/system/cpu/cpu{1,3}/topology]\ncore_id = 1\n"));
}

TEST(TextSnapshot, ABomCrlfBlankLinesAndALeadingCommentChangeNothing) {
  const MemorySysfs tree = parse_text_snapshot(
      "\xEF\xBB\xBF# title\r\n\r\nPerfrig-Snapshot  1\r\n [ /sys/a ] \r\n\tb=1\rend");
  EXPECT_EQ(tree.read("a/b"), "1");
}

TEST(TextSnapshot, EveryTruncationIsRefused) {
  const std::string text = snapshot_text(generate_machine({}));
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    ASSERT_THROW(parse_text_snapshot(text.substr(0, size)), InputError) << size;
  }
}

TEST(TextSnapshot, AMistakeNamesItsLineAndCause) {
  EXPECT_THAT(refusal_of_text("\r\nonline 0-3\nend"), HasSubstr("line 3: expected '[folder]'"));
  EXPECT_THAT(refusal_of_text("[a\nend"), HasSubstr("line 2: expected ']'"));
  EXPECT_THAT(refusal_of_text("[a{1}{2}]\nend"), HasSubstr("one list of numbers"));
  EXPECT_THAT(refusal_of_text("[a{}]\nend"), HasSubstr("empty"));
  EXPECT_THAT(refusal_of_text("a = \\n\nend"), HasSubstr("backslash"));
  EXPECT_THAT(refusal_of_text("[a/../..]\nend"), HasSubstr("line 2: a path may not contain '..'"));
  EXPECT_THAT(refusal_of_text("end\na = 1\nend"), HasSubstr("after 'end'"));
  EXPECT_THAT(refusal_of_text("a = 1\n"), HasSubstr("truncated"));
  EXPECT_THAT(refusal_of_text("[devices/sys"), HasSubstr("truncated"));
}

TEST(TextSnapshot, AnotherVersionOrEncodingIsNamed) {
  EXPECT_THAT(message_of<InputError>([] { parse_text_snapshot("perfrig-snapshot 2\nend"); }),
              HasSubstr("version 2"));
  EXPECT_THAT(message_of<InputError>([] { parse_text_snapshot("\xFF\xFEp"); }),
              HasSubstr("UTF-16"));
}

TEST(TextSnapshot, AShortTextThatExpandsPastALimitIsRefused) {
  EXPECT_THAT(refusal_of_text("[cpu{0-600000}]\na = 1\nend"),
              HasSubstr("more files than the limit"));
  EXPECT_THAT(refusal_of_text("[cpu{0-9999}]\na = " + std::string(60'000, 'x') + "\nend"),
              HasSubstr("limit of 512 MiB"));
}

}  // namespace
}  // namespace perfrig::harness
