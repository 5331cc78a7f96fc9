#include "harness/track/bisect/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/results/exit_status.h"
#include "harness/results/steps.h"
#include "harness/statistics/judge.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kThisMark = "{this}";
constexpr std::string_view kGoodMark = "{good}";

bool mentions(const std::vector<std::string>& words, std::string_view mark) {
  return std::ranges::any_of(words, [&](auto& word) { return contains(word, mark); });
}

auto find_option(auto& words, const std::string& option) {
  return std::ranges::find_if(
      words, [&](auto& word) { return word == option || word.starts_with(option + "="); });
}

Key without_subject(Key key) {
  key.subject.clear();
  return key;
}

// Whether `run` looked for the sign, and reached a verdict.
bool clears(const Run& run, const FailureSignature& signature,
            const std::set<FailureSignature>& old) {
  if (signature.check.empty()) {
    const auto judges = [&](const Key& key, bool decided) {
      return std::ranges::any_of(run.verdicts, [&](const Verdict& it) {
        return it.gate && without_subject(it.key) == key &&
               (it.outcome != Outcome::kInconclusive) == decided;
      });
    };
    Key total = signature.key;
    if (total.metric.kind == Quantity::kCall) total.metric = Quantity::kSyscalls;
    if (judges(signature.key, false) || (!judges(signature.key, true) && judges(total, false)))
      return false;
    // A single call has a verdict only if it rose, and CPU time and IPIs only if they matter.
    return judges(signature.key, true) || (run.unfinished.empty() && !run.verdicts.empty() &&
                                           signature.key.metric.kind != Quantity::kReported);
  }
  const auto fails_anew = [&](const FailureSignature& it) {
    return it.check == signature.check && !old.contains(it);
  };
  return std::ranges::none_of(signatures_in(run), fails_anew) &&
         std::ranges::any_of(run.checks, [&](const Check& it) {
           return it.name == signature.check && !it.reference && it.result != Result::kSkip &&
                  !is_inconclusive(it);
         });
}

}  // namespace

std::string with_folders(std::string text, const std::string& this_one, const std::string& good) {
  for (const auto& [mark, folder] : {std::pair(kThisMark, this_one), std::pair(kGoodMark, good)}) {
    for (auto at = text.find(mark); at != text.npos; at = text.find(mark, at + folder.size())) {
      text.replace(at, mark.size(), folder);
    }
  }
  return text;
}

BisectGate::BisectGate(std::vector<std::string> words) : words_(std::move(words)) {
  if (!words_.empty() && (words_[0] == "perfrig" || words_[0].ends_with("/perfrig"))) {
    words_.erase(words_.begin());
  }
  if (words_.empty() || (words_[0] != "check" && words_[0] != "compare")) {
    throw InputError(
        "after --, give the arguments of check or compare, such as: -- compare --before "
        "'{good}/bench' --after '{this}/bench'");
  }
  if (!mentions(words_, kThisMark)) {
    throw InputError(
        "the gate has no {this}, so it would test the same thing at every commit; {this} is the "
        "folder of the commit under test");
  }
}

bool BisectGate::is_relative() const { return mentions(words_, kGoodMark); }

bool BisectGate::has(const std::string& option) const {
  return find_option(words_, option) != words_.end();
}

std::optional<double> BisectGate::number(const std::string& option) const {
  const auto found = find_option(words_, option);
  if (found == words_.end()) return std::nullopt;
  if (*found != option) return parse_number<double>(found->substr(option.size() + 1));
  return found + 1 == words_.end() ? std::nullopt : parse_number<double>(found[1]);
}

BisectGate BisectGate::with(const std::string& option, const std::string& value) const {
  std::vector<std::string> words = words_;
  if (const auto old = find_option(words, option); old != words.end()) {
    words.erase(old, old + (*old == option && old + 1 != words.end() ? 2 : 1));
  }
  words.insert(words.end(), {option, value});
  return BisectGate(words);
}

BisectGate BisectGate::with_default(const std::string& option, const std::string& value) const {
  return has(option) ? *this : with(option, value);
}

BisectGate BisectGate::lengthened(const Run& unclear) const {
  // The defaults and limits are those of `compare`.
  constexpr double kFactor = 3;
  if (is_check()) return *this;
  BisectGate longer = *this;
  if (has("--before")) {
    const double budget = number("--budget").value_or(has("--reported") ? 300 : 30);
    longer = with("--budget", fmt::format("{:g}", std::min(kFactor * budget, 3600.0)));
    if (!has("--pairs")) return longer;
  }
  double pairs = number("--pairs").value_or(1);
  for (const Measurement& row : unclear.measurements) {
    if (row.key.metric.is_time()) pairs = std::max(pairs, static_cast<double>(row.samples.size()));
  }
  return longer.with("--pairs", fmt::format("{:.0f}", std::min(kFactor * pairs, 100000.0)));
}

std::set<FailureSignature> signatures_in(const Run& run) {
  std::set<FailureSignature> signatures;
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.gate && verdict.outcome == Outcome::kRegressed) {
      signatures.insert({.key = without_subject(verdict.key)});
    }
  }
  for (const Check& check : run.checks) {
    if (!is_new_failure(check)) continue;
    if (check.symptoms.empty()) signatures.insert({.check = check.name});
    for (const Symptom& symptom : check.symptoms) {
      if (!symptom.known) signatures.insert({.check = check.name, .symptom = symptom.name});
    }
  }
  return signatures;
}

BisectStep::Finding SoughtRegression::finding_in(const Run& run) const {
  using enum BisectStep::Finding;
  const auto is_sought = [&](const FailureSignature& signature) {
    return signatures.contains(signature);
  };
  if (std::ranges::any_of(signatures_in(run), is_sought)) return kBad;
  if (ended_by(run, Unfinished::Cause::kBadInput)) return kBroken;
  if (signatures.empty()) return exit_status(run) == kExitOk ? kGood : kUnclear;
  const auto is_cleared = [&](const FailureSignature& signature) {
    return clears(run, signature, old);
  };
  return std::ranges::all_of(signatures, is_cleared) ? kGood : kUnclear;
}

Run SoughtRegression::narrowed(Run run) const {
  const auto is_sought = [&](const Verdict& it) {
    return signatures.contains({.key = without_subject(it.key)});
  };
  if (std::ranges::none_of(run.verdicts, is_sought)) return run;
  for (Verdict& verdict : run.verdicts) verdict.gate = verdict.gate && is_sought(verdict);
  return run;
}

std::optional<double> threshold_for_search(const Run& bad_end) {
  std::optional<double> least;
  for (const Verdict& verdict : bad_end.verdicts) {
    if (!verdict.gate || verdict.outcome != Outcome::kRegressed) continue;
    if (verdict.against != kBefore || !verdict.ratio || !verdict.interval) return std::nullopt;
    const auto [low, high] = *verdict.interval;
    // No threshold applies to an exact count.
    if (low == high && verdict.key.metric.kind != Quantity::kReported) continue;
    // As logarithms: a third of the change, and at most half of what is sure of it.
    const double sure = std::min(std::abs(std::log(low)), std::abs(std::log(high)));
    const double size = std::expm1(std::min(std::abs(std::log(*verdict.ratio)) / 3, sure / 2));
    least = std::min(size, least.value_or(size));
  }
  if (!least || *least <= Thresholds().change) return std::nullopt;
  return std::min(100 * *least, 1000.0);
}

}  // namespace perfrig::harness
