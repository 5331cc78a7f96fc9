// Reads the manual's shell blocks, and follows a guide as its reader would.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {

struct ShellBlock {
  std::string script;
  // The text block that follows it, if the page shows its output.
  std::string shown;
};

inline std::vector<ShellBlock> shell_blocks_in(const std::filesystem::path& page) {
  const std::string text = read_file(page, kMebibyte);
  std::vector<ShellBlock> blocks;
  std::string* open = nullptr;
  for (const std::string_view line : split(text, '\n')) {
    if (line == "```sh") {
      open = &blocks.emplace_back().script;
    } else if (line.starts_with("```")) {
      open = line == "```text" && !blocks.empty() ? &blocks.back().shown : nullptr;
    } else if (open != nullptr) {
      *open += std::string(line) + "\n";
    }
  }
  return blocks;
}

// How one of a guide's shell blocks must end.
struct GuideStep {
  std::set<int> statuses{0};
  // Words that it prints, and that the guide shows too.
  std::string words;
};

// Runs every shell block of docs/guides/`guide`.md as it stands, in order and in one folder, among
// the reader's things from guide-stand-ins. What a block exports holds for the later ones.
inline void follow_guide(const std::string& guide, const std::vector<GuideStep>& steps,
                         std::map<std::string, std::optional<std::string>> environment = {}) {
  const std::vector<ShellBlock> blocks =
      shell_blocks_in(source_path("docs/guides/" + guide + ".md"));
  ASSERT_EQ(blocks.size(), steps.size());

  const ScratchFolder scratch;
  for (const char* folder : {"bin", "reader", "tmp"})
    std::filesystem::create_directory(scratch / folder);
  std::filesystem::create_symlink(perfrig_program(), scratch / "bin/perfrig");
  write_file(scratch / "exported", "PATH=" + shell_words({scratch / "bin"}) + ":$PATH\n");
  environment.insert(
      {{"TMPDIR", scratch / "tmp"}, {"GIT_DIR", std::nullopt}, {"GIT_CONFIG_GLOBAL", "/dev/null"}});
  const auto shell = [&](const std::string& script) {
    return run_command(
        {.arguments = {"bash", "-ec",
                       ". ../exported; trap 'export -p >../exported' EXIT\n" + script},
         .environment = environment,
         .directory = scratch / "reader",
         .limit = std::chrono::minutes(30)});
  };
  const Finished prepared =
      shell(shell_words({source_path("suites/support/guide-stand-ins"), guide}));
  ASSERT_TRUE(prepared.ok()) << prepared.err;

  const auto unwrapped = [](const std::string& text) {
    const std::vector<std::string_view> parts = words(text);
    return join({parts.begin(), parts.end()}, " ");
  };
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    SCOPED_TRACE(blocks[i].script);
    const Finished done = shell(blocks[i].script);
    if (done.status == 77 && blocks[i].script.starts_with("scripts/")) GTEST_SKIP() << done.err;
    ASSERT_THAT(steps[i].statuses, testing::Contains(done.status)) << done.out << done.err;
    EXPECT_THAT(unwrapped(done.out), testing::HasSubstr(steps[i].words));
    EXPECT_THAT(unwrapped(blocks[i].shown), testing::HasSubstr(steps[i].words));
    EXPECT_EQ(blocks[i].shown.empty(), steps[i].words.empty()) << "shown output must be checked";
  }
}

}  // namespace perfrig::harness
