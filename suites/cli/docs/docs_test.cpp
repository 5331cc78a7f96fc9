// The manual's commands and links work.
#include <algorithm>
#include <cctype>
#include <filesystem>

#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/skips.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages{source_path("README.md")};
  for (const auto& entry : fs::directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

// The commands of a page's shell blocks that start with "perfrig", in order.
std::vector<std::string> commands_in(const fs::path& page) {
  const std::string text = read_file(page, kMebibyte);
  std::vector<std::string> commands;
  bool in_block = false;
  bool continued = false;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("```")) in_block = line == "```sh";
    if (!in_block || (!continued && !line.starts_with("perfrig "))) continue;
    if (!continued) commands.emplace_back();
    commands.back() += std::string(line) + "\n";
    continued = line.ends_with('\\');
  }
  return commands;
}

// These take minutes, or need a download, a server's PMUs, or a process or alert of the reader's.
bool is_only_parsed(const std::string& command) {
  return std::ranges::any_of(
      std::array{"guest", "$arch", "$events", "check --perf", "check --before", "compare --perf",
                 "compare --commit", "--break-even", "--events 4,64,640", "imc/", "pmu-events/",
                 "-p 4242", "track accept", "--cores 128", "perfrig bisect", "--reported"},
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
      const std::vector<std::string_view> parts = words(command);
      std::vector<std::string> asking{std::string(parts[1]), "--help"};
      if (parts[1] == "machine" || parts[1] == "track")
        asking.emplace(asking.begin() + 1, parts[2]);
      const Finished help = run_perfrig(asking);
      EXPECT_EQ(help.status, 0);
      for (const std::string_view part : parts) {
        // A --perf may carry options of perf's own, in quotes.
        // What follows is for another command.
        if (part == "--" && parts[1] == "bisect") break;
        if (!part.starts_with("--") || part.ends_with('"')) continue;
        EXPECT_TRUE(help.out.find(part) != std::string::npos) << part;
      }
    }
  }
  EXPECT_GE(ran, 12);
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
  std::size_t links = 0;
  for (const fs::path& page : manual_pages()) {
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

}  // namespace
}  // namespace perfrig::harness
