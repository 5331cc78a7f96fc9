// The arguments of `check` or `compare` that decide whether a commit is bad, and what their run
// says about one regression.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/results/run.h"

namespace perfrig::harness {

// With the folders in the place of {this} and {good}.
std::string with_folders(std::string text, const std::string& this_one, const std::string& good);

class BisectGate {
 public:
  // Throws InputError unless the words are those of `check` or `compare`, and have {this}.
  explicit BisectGate(std::vector<std::string> words);

  const std::vector<std::string>& words() const { return words_; }
  bool is_check() const { return words_.front() == "check"; }
  // Whether it holds {this} against {good}, and not against a known answer or a file.
  bool is_relative() const;

  // With the option, unless the user gave it.
  BisectGate with_default(const std::string& option, const std::string& value) const;
  // With more time or pairs than `unclear` had; a check stays as it is.
  BisectGate lengthened(const Run& unclear) const;

 private:
  std::optional<double> number(const std::string& option) const;
  bool has(const std::string& option) const;
  BisectGate with(const std::string& option, const std::string& value) const;

  std::vector<std::string> words_;
};

// One way in which a gate fails: a regressed metric, or one symptom of a check. It names no
// subject, since a perf's name changes with its version.
struct FailureSignature {
  Key key;
  std::string check;
  std::string symptom;

  friend auto operator<=>(const FailureSignature&, const FailureSignature&) = default;
};

std::set<FailureSignature> signatures_in(const Run& run);

// What the bad end has and the good one lacks. Other failures make no commit bad.
struct SoughtRegression {
  std::set<FailureSignature> signatures;
  // Those of the good end.
  std::set<FailureSignature> old;

  // A commit is good only on evidence: a check that fails in another way may hide those sought.
  BisectStep::Finding finding_in(const Run& run) const;
  // With no gate on the metrics that are not sought, so that its report is about those that are.
  Run narrowed(Run run) const;
};

// For two commands whose noisy figures are far apart at the ends: a threshold in percent that
// passes over changes too small to explain that. Nothing where the usual one is as high.
std::optional<double> threshold_for_search(const Run& bad_end);

}  // namespace perfrig::harness
