#include "harness/check/perf/generated/findings.h"

#include <algorithm>
#include <array>

namespace perfrig::harness::generated {
namespace {

struct QuestionText {
  std::string_view name;
  std::string_view answer;
};

constexpr std::array<QuestionText, kQuestions> kQuestionTexts{{
    {"exit", "Each command ends, with status 0"},
    {"encoding", "Each event is opened with its type and configs, and no other event is counted"},
    {"modifiers", "Each event is opened with the bits that its modifiers stand for, and no others"},
    {"placement", "Each event is opened once on each CPU or thread that it must count"},
    {"groups", "A group's events share a leader on each PMU, unless it is weak and too big"},
    {"enabling", "Each counter starts disabled, counts in every interval, and is inherited"},
    {"format", "Every line is text, CSV or JSON with the fields that the manual gives"},
    {"names", "Each row has its event's name and unit"},
    {"order", "Rows follow the order of the events, of the places and of time"},
    {"totals", "Each total is the sum of its counters, each scaled by its own times"},
    {"per-cpu", "-A gives each CPU's count under its number"},
    {"per-core", "--per-core gives each core's label, size and sum"},
    {"per-cluster", "--per-cluster gives each cluster's label, size and sum"},
    {"per-cache", "--per-cache gives each cache's label, size and sum, at each level"},
    {"per-die", "--per-die gives each die's label, size and sum"},
    {"per-socket", "--per-socket gives each socket's label, size and sum"},
    {"per-node", "--per-node gives each node's label, size and sum"},
    {"per-thread", "--per-thread gives each thread's count under its id"},
    {"running", "Each row has its counters' running time, and its share of their enabled time"},
    {"repeat", "-r gives each row's mean and its standard error"},
    {"metrics", "Each metric is its formula over the counts of its own row"},
    {"per-package", "A per-package event counts once in each die, however rows are summed"},
    {"snapshot", "A snapshot event shows its latest value, and no difference"},
    {"percore", "A percore event sums the threads of each core"},
    {"topdown", "Topdown events are opened under slots, and counted"},
    {"cpu-term", "An event with cpu= counts on just those CPUs"},
    {"faults", "An event that the kernel refuses, or cannot read, is shown without a count"},
    {"reads", "Each group is read once an interval, through its leader"},
    {"descriptors", "Every event that was opened is closed"},
    {"affinity", "Calls on a CPU's events are made from that CPU, and the mask is restored"},
}};

}  // namespace

std::string check_name(Question question) {
  return "generated-" + std::string(kQuestionTexts.at(static_cast<std::size_t>(question)).name);
}

std::string_view right_answer(Question question) {
  return kQuestionTexts.at(static_cast<std::size_t>(question)).answer;
}

bool is_about_calls(Question question) {
  return (question > Question::kExit && question <= Question::kEnabling) ||
         question >= Question::kReads;
}

const Finding* Findings::find(Question question, std::string_view symptom) const {
  const auto found = std::ranges::find_if(
      all_, [&](const Finding& one) { return one.question == question && one.symptom == symptom; });
  return found == all_.end() ? nullptr : &*found;
}

void Findings::add(Finding finding) {
  const bool is_known = std::ranges::any_of(all_, [&](const Finding& one) {
    return one.question == finding.question && one.symptom == finding.symptom &&
           one.about == finding.about;
  });
  if (!is_known) all_.push_back(std::move(finding));
}

}  // namespace perfrig::harness::generated
