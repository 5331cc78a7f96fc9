// The questions that every case is asked, and what one case answered.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness::generated {

// Each is one check. An event with a rule of its own has a question of its own, so that a defect
// there leaves the others' checks passing.
// clang-format off
enum class Question : std::uint8_t {
  kExit, kEncoding, kModifiers, kPlacement, kGroups, kEnabling,
  kFormat, kNames, kOrder,
  kTotals, kPerCpu, kPerCore, kPerCluster, kPerCache, kPerDie, kPerSocket, kPerNode, kPerThread,
  kRunning, kRepeat, kMetrics,
  kPerPackage, kSnapshot, kPercore, kTopdown, kCpuTerm, kFaults,
  kReads, kDescriptors, kAffinity,
};
// clang-format on
inline constexpr std::size_t kQuestions = static_cast<std::size_t>(Question::kAffinity) + 1;

std::string check_name(Question question);
std::string_view right_answer(Question question);
// Whether its evidence is the calls, and not what was printed.
bool is_about_calls(Question question);

// A symptom of kExit.
inline constexpr std::string_view kHangs = "it hangs";

struct Finding {
  Question question;
  // How the answer is wrong, in words that hold no number and no event's name.
  std::string symptom;
  // The event or metric, if it is about one.
  std::string about;
  std::string detail;
};

class Findings {
 public:
  // Counts the question as asked, and keeps a finding unless `right`, which it gives back. `detail`
  // makes a string, and is called only then. One symptom is kept once for each event.
  template <typename Detail>
  bool hold(bool right, Question question, std::string_view symptom, const std::string& about,
            const Detail& detail) {
    asked_.set(static_cast<std::size_t>(question));
    if (!right) add({question, std::string(symptom), about, detail()});
    return right;
  }

  bool was_asked(Question question) const { return asked_[static_cast<std::size_t>(question)]; }
  const std::vector<Finding>& all() const { return all_; }
  // Null if there is none.
  const Finding* find(Question question, std::string_view symptom) const;

 private:
  void add(Finding finding);

  std::bitset<kQuestions> asked_;
  std::vector<Finding> all_;
};

}  // namespace perfrig::harness::generated
