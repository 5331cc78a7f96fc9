// The shell lines that repeat what a check did, on any machine that has perf and perfrig.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/compare/builds/subject.h"

namespace perfrig::harness::conformance {

// One command of a check.
struct RunStep {
  std::vector<std::string> words;
  // What the check set in its environment.
  std::map<std::string, std::string> variables;
  // A race: it is run this many times, and the statuses are counted.
  int tries = 1;
  bool shows_status = false;
  bool made_files = false;
};

class Reproducer {
 public:
  // `folder` is the lab's.
  Reproducer(const Subject& subject, std::string folder, std::string check)
      : subject_(subject), folder_(std::move(folder)), check_(std::move(check)) {}

  // Gives the step's line.
  std::string ran(const RunStep& step);
  // Whether the file is one for `check --prepare`, as it does not fit in a line.
  bool wrote(const std::string& path, std::string_view content);
  void read(const std::string& path, std::string_view content);

  std::size_t size() const { return lines_.size(); }
  void forget_after(std::size_t size) { lines_.resize(size); }

  // The steps that made files, and the last few others. Empty if there is no step.
  std::string steps() const;

 private:
  enum class Role { kShows, kMakesFiles, kNeedsPreparing };
  struct Line {
    std::string text;
    Role role{};
  };

  std::string portable(const std::string& word) const;

  const Subject& subject_;
  std::string folder_;
  std::string check_;
  std::vector<Line> lines_;
};

// `steps` name the programs as "$PERF" and perfrig. This defines both, and gives them a new folder.
std::string whole_reproducer(const Subject& subject, const std::string& steps);

}  // namespace perfrig::harness::conformance
