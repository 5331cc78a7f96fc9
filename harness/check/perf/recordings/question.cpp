#include "harness/check/perf/recordings/question.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "perfrig/support/text.h"

namespace perfrig::harness::conformance::recordings {
namespace {

std::string plain(std::string_view line) {
  std::string text(line);
  std::ranges::replace(text, '|', ' ');
  for (std::size_t at = 0; (at = text.find("--", at)) != std::string::npos;) {
    while (at < text.size() && text[at] == '-') text[at++] = ' ';
  }
  const std::vector<std::string_view> parts = words(text);
  return join({parts.begin(), parts.end()}, " ");
}

bool fits(const std::string& right, const std::string& seen) {
  std::vector<std::string_view> wanted = words(right);
  std::vector<std::string_view> found = words(seen);
  if (right.ends_with(" ...")) {
    wanted.pop_back();
    found.resize(std::min(found.size(), wanted.size()));
  }
  return std::ranges::equal(wanted, found, [](auto word, auto other) {
    return word.ends_with('*') ? other.starts_with(word.substr(0, word.size() - 1)) : word == other;
  });
}

Lines lines_that_count(const Answer& answer, std::string_view output) {
  Lines lines;
  for (const std::string_view printed : split(output, '\n')) {
    const std::string line = plain(printed);
    // `report` ends with a tip chosen at random.
    if (line.starts_with("# (")) continue;
    const auto held = [&](const std::string& part) { return contains(line, part); };
    if (answer.only.empty() ? !line.empty() && line.front() != '#'
                            : std::ranges::any_of(answer.only, held)) {
      lines.push_back(line);
    }
  }
  return lines;
}

// Without what differs from run to run: a path, and the words that the right line leaves open.
std::string steady_part(const std::string& right, const std::string& seen) {
  const std::string line = seen.substr(0, seen.find("(/"));
  const std::vector<std::string_view> wanted = words(right);
  Lines kept;
  for (const std::string_view word : words(line)) {
    const std::string_view pattern = kept.size() < wanted.size() ? wanted[kept.size()] : "";
    if (pattern == "...") break;
    kept.emplace_back(pattern == "*" ? pattern : word);
  }
  return join(kept, " ");
}

// The first wrong line, and how many are wrong.
std::string symptom_of(const Lines& right, const Lines& seen) {
  const auto stray = [&](std::size_t i) { return i >= right.size() || !fits(right[i], seen[i]); };
  Lines wrong;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (!stray(i)) continue;
    wrong.push_back(
        steady_part(right.empty() ? "" : right[std::min(i, right.size() - 1)], seen[i]));
  }
  return fmt::format("{} lines for {}, {} of them wrong{}", seen.size(), right.size(), wrong.size(),
                     wrong.empty() ? "" : ", first " + excerpt(wrong.front()));
}

Launch writing_profile(unsigned traits) {
  Words names;
  for (unsigned bit = 0; bit < std::size(kTraitNames); ++bit) {
    if ((traits >> bit & 1) != 0) names.emplace_back(kTraitNames[bit]);
  }
  const Words steps{"profile", names.empty() ? "plain" : join(names, ",")};
  return {(traits & kPiped) != 0 ? steps + Words{"open-as", "0", "perf.data"} : steps};
}

// What perf must be told in order to read such a recording.
Words reading(unsigned traits) {
  Words options{(traits & kPiped) != 0 ? "--input=-" : "--input=perf.data"};
  if ((traits & kKernelFrames) != 0) options.emplace_back("--kallsyms=kallsyms");
  if ((traits & kForeignRoot) != 0) options.emplace_back("--symfs=root");
  return options;
}

void require_known_words(const Words& arguments, const Finished& finished) {
  for (const std::string_view line : split(finished.err, '\n')) {
    // `script` does not say which field it lacks.
    for (const std::string field : {"dsoff", "cgroup"}) {
      require_feature(!contains(line, "Invalid field") || !arguments.back().ends_with(field),
                      "field " + field);
    }
    if (!contains(to_lower(line), "unknown ")) continue;
    for (const char* word : {"`tgid'", "`comm_nodigit'", "`symoff'", "`parallelism", "`latency'",
                             "`weight1'", "`addr'", "`sample-identifier'", "`threads", "`synth",
                             "`merge-callchains'", "`no-buildid-mmap'"}) {
      require_feature(!contains(line, word), "such option or key: " + excerpt(line));
    }
  }
}

Judgement ask(Lab& lab, const Words& command, const Question& question) {
  for (const auto& [path, content] : question.files) lab.write(path, content);
  lab.set_variable("TZ", "UTC0");
  const Finished finished = run_perf(lab, command + reading(question.traits) + question.options,
                                     writing_profile(question.traits));
  const Answer answer = question.answer(samples_of(question.traits));
  expect_answer(answer, answer.place.empty()        ? finished.out
                        : answer.place == kMessages ? finished.err
                                                    : lab.read(answer.place).value_or(""));
  return {Result::kPass, fmt::format("{} of {} lines are right, the first {}", answer.lines.size(),
                                     answer.lines.size(), excerpt(answer.lines.at(0)))};
}

}  // namespace

PerfChecks checks_of(const Words& command, const std::vector<std::vector<Question>>& topics) {
  PerfChecks checks;
  for (const Question& question : std::views::join(topics)) {
    checks.push_back({[=](Lab& lab) { return ask(lab, command, question); },
                      question.name,
                      {kSymbols},
                      question.right_answer});
  }
  return checks;
}

void expect_answer(const Answer& answer, std::string_view output) {
  Lines right = each(answer.lines, plain);
  Lines seen = lines_that_count(answer, output);
  if (answer.in_any_order) {
    std::ranges::sort(right);
    std::ranges::sort(seen);
  }
  const auto [wanted, found] = std::ranges::mismatch(right, seen, fits);
  expect(wanted == right.end() && found == seen.end(),
         wanted == right.end() ? fmt::format("no more than {} lines", right.size())
                               : fmt::format("{} as line {} of {}", excerpt(*wanted),
                                             wanted - right.begin() + 1, right.size()),
         found == seen.end() ? fmt::format("only {} lines", seen.size()) : excerpt(*found),
         symptom_of(right, seen));
}

Finished run_perf(Lab& lab, const Words& arguments, const Launch& launch) {
  Finished finished = lab.attempt(arguments, launch);
  require_known_words(arguments, finished);
  if (finished.status == 0) return finished;
  throw CheckEnded(Result::kFail,
                   fmt::format("expected `{}` to succeed, got status {} with {}", arguments.front(),
                               finished.status, excerpt(finished.err)),
                   Check::Cause::kNoAnswer);
}

}  // namespace perfrig::harness::conformance::recordings
