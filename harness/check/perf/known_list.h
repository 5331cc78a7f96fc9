// A list of known failures, which people edit: CSV with the columns check, versions, symptom,
// cases, reason and link. docs/checking-perf.md describes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/compare/builds/subject.h"
#include "harness/results/check.h"

namespace perfrig::harness::conformance {

// What names the list inside perfrig, where no file has this name.
inline const std::string kUpstreamList = "upstream";

struct VersionRange {
  // As it was typed.
  std::string text;
  // Such as {6, 12}. Each stands for every version that starts with it, so {} stands for all.
  std::vector<int> first;
  std::vector<int> last;
};

struct KnownFailure {
  std::string check;
  std::vector<VersionRange> versions;
  // A pattern; empty for any.
  std::string symptom;
  // The most that may fail.
  std::optional<std::size_t> cases;
  std::string reason;
  std::string link;
};

using KnownList = std::vector<KnownFailure>;

// These throw InputError, which names the line.
KnownList parse_known_list(std::string_view text, const std::string& origin);
KnownList load_known_list(const std::string& path);
KnownList upstream_list();

std::string to_csv(const KnownList& list);

// Gives the symptoms that the list has for `subject` their reason and link, and marks them listed.
Check with_listed(Check check, const Subject& subject, const KnownList& list);

// Notes on the entries that no longer fail, that name no check, or that stand for any symptom.
std::vector<std::string> review_list(const KnownList& list, const std::vector<Subject>& subjects,
                                     const std::vector<Check>& rows,
                                     const std::vector<std::string>& all_checks);

// The list with exactly the failures of `rows` for their checks and versions. Reasons and links
// carry over, and so do the entries that the run says nothing of.
KnownList updated_list(const KnownList& list, const std::vector<Subject>& subjects,
                       const std::vector<Check>& rows);

}  // namespace perfrig::harness::conformance
