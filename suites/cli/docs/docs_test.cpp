// The manual's commands and links work.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iterator>

#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/manual.h"
#include "suites/support/skips.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> pages_in(const std::string& folder) {
  std::vector<fs::path> pages;
  for (const auto& entry : fs::directory_iterator(source_path(folder))) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

// All but the guides, whose commands build on each other.
std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages = pages_in("docs");
  pages.insert(pages.begin(), source_path("README.md"));
  if (const fs::path page = source_path("CONTRIBUTING.md"); fs::exists(page)) pages.push_back(page);
  return pages;
}

// The commands of a page's shell blocks that start with "perfrig", in order.
std::vector<std::string> commands_in(const fs::path& page) {
  std::vector<std::string> commands;
  for (const ShellBlock& block : shell_blocks_in(page)) {
    bool continued = false;
    for (const std::string_view line : split(block.script, '\n')) {
      if (!continued && !trim(line).starts_with("perfrig ")) continue;
      if (!continued) commands.emplace_back();
      commands.back() += std::string(trim(line)) + "\n";
      continued = line.ends_with('\\');
    }
  }
  return commands;
}

// Those that the command's --help does not have.
std::vector<std::string> unknown_options(const std::string& command) {
  const std::vector<std::string_view> parts = words(command);
  std::vector<std::string> asking{std::string(parts[1]), "--help"};
  if (parts[1] == "machine" || parts[1] == "track") asking.emplace(asking.begin() + 1, parts[2]);
  const Finished help = run_perfrig(asking);
  EXPECT_EQ(help.status, 0);
  std::vector<std::string> unknown;
  for (const std::string_view part : parts) {
    // What follows is for another command.
    if (part == "--" && parts[1] == "bisect") break;
    // A --perf may carry options of perf's own, in quotes.
    if (!part.starts_with("--") || part.ends_with('"')) continue;
    if (help.out.find(part) == std::string::npos) unknown.emplace_back(part);
  }
  return unknown;
}

// These take minutes, or need a download, a server's PMUs, or the reader's process, cgroup or
// alert.
bool is_only_parsed(const std::string& command) {
  return std::ranges::any_of(
      std::array{"guest", "$arch", "$events", "check --perf", "check --before", "compare --perf",
                 "compare --commit", "--break-even", "--events 4,64,640", "imc/", "pmu-events",
                 "system.slice", "-p 4242", "track accept", "--cores 128", "perfrig bisect",
                 "--reported"},
      [&](const char* part) { return command.find(part) != std::string::npos; });
}

bool may_be_inconclusive(const std::string& command) {
  return command.starts_with("perfrig compare --before") ||
         command.starts_with("perfrig track check");
}

// Stand-ins for the reader's own files and programs.
constexpr const char* kReadersFolder = R"(
  mkdir bin old new
  ln -s "$PERFRIG" bin/perfrig
  printf '#!/bin/sh\n' | tee bin/make old/perf >new/perf
  chmod +x bin/make old/perf new/perf
  ln -s "$SOURCE/fixtures" fixtures
  cp fixtures/compatibility/run-v1.json tonight.json
  cp fixtures/compatibility/history-v1.csv old.csv
  echo '{"context": {"date": "2026-03-04T02:00:00+00:00"}, "benchmarks": [{"name": "a",
    "iterations": 1, "real_time": 2, "cpu_time": 2, "time_unit": "ns"}]}' >bench.json
  bin/perfrig machine generate dump/ --cores 2
  tar -cf sosreport.tar.xz dump
)";

TEST(Manual, CommandsRunOrAtLeastParse) {
  const ScratchFolder folder;
  const auto shell = [&](const std::string& script) {
    return run_command(
        {.arguments = {"bash", "-ec", "PATH=$PWD/bin:$PATH\n" + script},
         .environment = {{"PERFRIG", perfrig_program()}, {"SOURCE", source_path("")}},
         .directory = folder.path(),
         .limit = std::chrono::seconds(120)});
  };
  const Finished prepared = shell(kReadersFolder);
  ASSERT_TRUE(prepared.ok()) << prepared.err;
  std::size_t ran = 0;
  for (const fs::path& page : manual_pages()) {
    for (const std::string& command : commands_in(page)) {
      SCOPED_TRACE(page.filename().string() + ": " + command);
      if (!is_only_parsed(command)) {
        // A verdict is the machine's affair; bad usage or a broken run is the manual's.
        const Finished done = shell(command);
        EXPECT_THAT(done.status, testing::AnyOf(0, 1, 77)) << done.err;
        if (done.status == 77 && !may_be_inconclusive(command)) skip_or_fail(command + done.err);
        ++ran;
        continue;
      }
      EXPECT_THAT(unknown_options(command), testing::IsEmpty());
    }
  }
  EXPECT_GE(ran, 12);
}

TEST(Manual, AMisspeltOptionIsNoticed) {
  EXPECT_THAT(unknown_options("perfrig track check --max-age 1 --max-aeg 1"),
              testing::ElementsAre("--max-aeg"));
}

// suites/nightly/guides runs the slow ones.
TEST(Manual, GuidesParse) {
  const std::vector<fs::path> guides = pages_in("docs/guides");
  EXPECT_GE(guides.size(), 4);
  for (const fs::path& guide : guides) {
    SCOPED_TRACE(guide.filename().string());
    for (const ShellBlock& block : shell_blocks_in(guide)) {
      const Finished parsed = run_command({.arguments = {"bash", "-nc", block.script}});
      EXPECT_TRUE(parsed.ok()) << parsed.err;
    }
    const std::vector<std::string> commands = commands_in(guide);
    EXPECT_GE(commands.size(), 3);
    for (const std::string& command : commands)
      EXPECT_THAT(unknown_options(command), testing::IsEmpty()) << command;
  }
}

TEST(Manual, GuideTracksAProject) {
  SKIP_WITHOUT_PROGRAM("git");
  SKIP_WITHOUT_PROGRAM("make");
  follow_guide("track-a-project", {{},
                                   {{1}, "Regression of +49.6% in parse"},
                                   {{0}, "(\"Check each token\"), confirmed against its parent."},
                                   {{0}, "No open regression in 1 series"}});
}

// As GitHub names a page's headings.
std::vector<std::string> anchors_in(const fs::path& page) {
  const std::string text = to_lower(read_file(page, kMebibyte));
  std::vector<std::string> anchors;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with('#')) continue;
    std::string& anchor = anchors.emplace_back(line.substr(line.find(' ') + 1));
    std::ranges::replace(anchor, ' ', '-');
    std::erase_if(anchor, [](unsigned char c) { return c != '-' && std::isalnum(c) == 0; });
  }
  return anchors;
}

TEST(Manual, LinksLeadToFilesAndHeadings) {
  std::vector<fs::path> pages = manual_pages();
  std::ranges::copy(pages_in("docs/guides"), std::back_inserter(pages));
  std::size_t links = 0;
  for (const fs::path& page : pages) {
    const std::string text = read_file(page, kMebibyte);
    for (auto at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      const std::string link = text.substr(at + 2, text.find(')', at) - at - 2);
      if (link.starts_with("http")) continue;
      SCOPED_TRACE(page.string() + " links to " + link);
      const std::vector<std::string_view> parts = split(link, '#');
      const fs::path target = parts[0].empty() ? page : page.parent_path() / parts[0];
      ASSERT_TRUE(fs::exists(target));
      ++links;
      if (parts.size() == 1) continue;
      EXPECT_THAT(anchors_in(target), testing::Contains(parts[1]));
    }
  }
  EXPECT_GE(links, 12);
}

TEST(Manual, ReadmeLinksToEveryPage) {
  const std::string readme = read_file(source_path("README.md"), kMebibyte);
  for (const std::string folder : {"docs", "docs/guides"}) {
    for (const fs::path& page : pages_in(folder)) {
      const std::string link = "](" + folder + "/" + page.filename().string() + ")";
      EXPECT_TRUE(readme.find(link) != std::string::npos) << page;
    }
  }
}

}  // namespace
}  // namespace perfrig::harness
