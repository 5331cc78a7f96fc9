// A git repository whose commits a test makes up, and `perfrig bisect` in it.
#pragma once

#include <fmt/format.h>

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/system/files.h"
#include "perfrig/support/text.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {

struct MadeUpCommit {
  // All of its files, by name. They are executable.
  std::map<std::string, std::string> files;
  // Their places in the list; by default, the commit before.
  std::vector<std::size_t> parents;
};

class MadeUpRepository {
 public:
  // Commit N has the tag cN, and the last is checked out.
  explicit MadeUpRepository(const std::vector<MadeUpCommit>& commits) {
    const auto data = [](const std::string& text) {
      return fmt::format("data {}\n{}\n", text.size(), text);
    };
    std::string stream;
    for (std::size_t i = 0; i < commits.size(); ++i) {
      stream += fmt::format("commit refs/tags/c{}\nmark :{}\n", i, i + 1);
      stream += fmt::format("committer T <t@example.org> {} +0000\n", 1'700'000'000 + i);
      stream += data(fmt::format("Change <{}>", i));
      std::vector<std::size_t> parents = commits[i].parents;
      if (parents.empty() && i > 0) parents = {i - 1};
      for (const std::size_t parent : parents) {
        stream += fmt::format("{} :{}\n", parent == parents[0] ? "from" : "merge", parent + 1);
      }
      stream += "deleteall\n";
      for (const auto& [name, text] : commits[i].files) {
        stream += fmt::format("M 100755 inline {}\n{}", name, data(text));
      }
    }
    write_file(folder / "stream", stream);
    shell(
        fmt::format("mkdir ../tmp; git init -q; git fast-import --quiet <../stream; "
                    "git checkout -q -b work c{}",
                    commits.size() - 1));
  }

  // What a script prints in the checkout. Throws if it fails.
  std::string shell(const std::string& script) const {
    const Finished finished =
        run_command({.arguments = {"bash", "-ec", "mkdir -p 'the repo'; cd 'the repo'; " + script},
                     .environment = environment(),
                     .directory = folder.path()});
    if (!finished.ok()) throw std::runtime_error(script + ": " + finished.out + finished.err);
    return std::string(trim(finished.out));
  }

  std::string id(std::size_t commit) const {
    return shell(fmt::format("git rev-parse c{}", commit));
  }

  // Its worktrees are made in the folder "tmp".
  Finished bisect(std::vector<std::string> options, const std::vector<std::string>& gate) const {
    options.insert(options.begin(), {perfrig_program(), "bisect", "--repo", "the repo"});
    options.emplace_back("--");
    options.insert(options.end(), gate.begin(), gate.end());
    return run_command({.arguments = options,
                        .environment = environment(),
                        .directory = folder.path(),
                        .limit = std::chrono::minutes(30)});
  }

  ScratchFolder folder;

 private:
  std::map<std::string, std::optional<std::string>> environment() const {
    return {{"TMPDIR", folder / "tmp"},
            {"PERFRIG", perfrig_program()},
            {"GIT_DIR", std::nullopt},
            {"GIT_CONFIG_GLOBAL", "/dev/null"}};
  }
};

}  // namespace perfrig::harness
