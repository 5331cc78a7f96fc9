#include "harness/check/perf/known_list.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <filesystem>

#include "embedded/upstream_failures.h"
#include "harness/check/perf/lab.h"
#include "harness/system/csv.h"
#include "harness/system/unicode.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

enum KnownColumn { kCheckName, kVersions, kSymptom, kCases, kReason, kLink };
const Words kKnownColumns{"check", "versions", "symptom", "cases", "reason", "link"};

// The numbers that it starts with: {7, 3} for 7.3.rc1.
std::vector<int> version_numbers(std::string_view version) {
  std::vector<int> numbers;
  for (const std::string_view part :
       split(version.substr(0, version.find_first_not_of("0123456789.")), '.')) {
    if (const std::optional<int> number = parse_number<int>(part)) numbers.push_back(*number);
  }
  return numbers;
}

std::string folded_words(std::string_view text) {
  const std::vector<std::string_view> parts = words(text);
  return to_lower(join({parts.begin(), parts.end()}, " "));
}

std::vector<VersionRange> read_versions(const CsvReader& row) {
  // As in "v6.1 – v7.3".
  std::string cell = " " + folded_words(row[kVersions]);
  boost::replace_all(cell, "\u2013", "-");
  std::ranges::replace_if(
      cell, [](char c) { return c == ',' || c == ';'; }, ' ');
  for (const auto& [typed, plain] : {std::pair{" -", "-"}, {"- ", "-"}, {" v", " "}, {"-v", "-"}}) {
    boost::replace_all(cell, typed, plain);
  }
  std::vector<VersionRange> ranges;
  for (const std::string_view word : words(cell)) {
    const std::vector<std::string_view> ends = split(word, '-');
    VersionRange range{std::string(word), version_numbers(ends.front()),
                       version_numbers(ends.back())};
    const auto whole = [](const std::vector<int>& numbers, std::string_view text) {
      return numbers.size() >= 2 && fmt::format("{}", fmt::join(numbers, ".")) == text;
    };
    if (word != "*" && (ends.size() > 2 || !whole(range.first, ends.front()) ||
                        !whole(range.last, ends.back()) || range.last < range.first)) {
      row.refuse(
          fmt::format("the versions {} are not as in '6.1 6.12', '6.1-7.3' or '*'; in a "
                      "spreadsheet, keep them text",
                      quote_input(row[kVersions])));
    }
    ranges.push_back(std::move(range));
  }
  if (ranges.empty()) ranges.push_back({"*"});
  return ranges;
}

std::optional<std::size_t> read_cases(const CsvReader& row) {
  if (row[kCases].empty()) return std::nullopt;
  // A spreadsheet may have made 12.0 of it.
  const double cases = parse_number<double>(row[kCases]).value_or(0);
  if (!(cases >= 1) || cases > 1e9 || cases != std::floor(cases)) {
    row.refuse("cases must be a whole number from 1, or empty, not " + quote_input(row[kCases]));
  }
  return static_cast<std::size_t>(cases);
}

bool includes(const VersionRange& range, const Subject& subject) {
  const std::vector<int> version = version_numbers(subject.version);
  const auto start = [&](const std::vector<int>& like) {
    std::vector<int> numbers = version;
    numbers.resize(like.size());
    return numbers;
  };
  return start(range.first) >= range.first && start(range.last) <= range.last;
}

bool is_for_version_of(const KnownFailure& entry, const Subject& subject) {
  return std::ranges::any_of(entry.versions, [&](auto& range) { return includes(range, subject); });
}

bool is_about(const KnownFailure& entry, const Subject& subject, const Check& check) {
  return entry.check == to_lower(check.name) && check.subject == subject.name &&
         is_for_version_of(entry, subject);
}

bool describes(const KnownFailure& entry, const Symptom& symptom) {
  std::string pattern;
  for (const char letter : folded_words(entry.symptom)) {
    if (letter == '[' || letter == '?' || letter == '\\') pattern += '\\';
    pattern += letter;
  }
  return pattern.empty() || ::fnmatch(pattern.c_str(), folded_words(symptom.name).c_str(), 0) == 0;
}

// A symptom without cases is one case.
std::size_t cases_described(const KnownFailure& entry, const Check& check) {
  std::size_t count = 0;
  for (const Symptom& symptom : check.symptoms) {
    if (describes(entry, symptom)) count += std::max<std::size_t>(1, symptom.cases.size());
  }
  return count;
}

bool has_answer(const Check& check) {
  return check.result == Result::kPass ||
         (check.result == Result::kFail && !check.symptoms.empty());
}

// Calls `visit` with each row that has an answer, and its subject.
void for_each_answer(const std::vector<Subject>& subjects, const std::vector<Check>& rows,
                     const auto& visit) {
  for (const Check& row : rows) {
    const auto subject = std::ranges::find(subjects, row.subject, &Subject::name);
    if (has_answer(row) && subject != subjects.end()) visit(*subject, row);
  }
}

void add_entry(KnownList& list, const KnownList& old, const Subject& subject, const Check& row,
               const Symptom& symptom) {
  std::vector<int> series = version_numbers(subject.version);
  series.resize(series.size() < 2 ? 0 : 2);
  const VersionRange range{series.empty() ? "*" : fmt::format("{}", fmt::join(series, ".")), series,
                           series};
  KnownFailure fresh{.check = to_lower(row.name), .versions = {range}, .symptom = symptom.name};
  if (!symptom.cases.empty()) fresh.cases = cases_described(fresh, row);
  for (KnownFailure& entry : list) {
    if (std::tie(entry.check, entry.symptom, entry.cases) ==
        std::tie(fresh.check, fresh.symptom, fresh.cases)) {
      entry.versions.push_back(range);
      return;
    }
  }
  // Another symptom may have another cause, so it does not inherit a reason.
  const auto alike = std::ranges::find_if(
      old, [&](auto& entry) { return entry.check == fresh.check && describes(entry, symptom); });
  if (alike != old.end()) std::tie(fresh.reason, fresh.link) = std::tie(alike->reason, alike->link);
  list.push_back(std::move(fresh));
}

}  // namespace

KnownList parse_known_list(std::string_view text, const std::string& origin) {
  constexpr std::size_t kMostEntries = 5000;
  CsvReader row(text, origin, kKnownColumns, 3, {.long_comments = true});
  // Passed over, it would let any number of cases fail.
  if (!row.has(kCases) && std::ranges::count(row.unknown_columns(), "case") > 0) {
    row.refuse("the column 'case' must be called 'cases'");
  }
  KnownList list;
  while (row.next()) {
    if (row[kCheckName].starts_with('#')) continue;
    if (row[kCheckName].empty()) row.refuse("the check's name is missing");
    if (list.size() == kMostEntries) {
      row.refuse(fmt::format("a list may have at most {} entries", kMostEntries));
    }
    list.push_back({to_lower(row[kCheckName]), read_versions(row), std::string(row[kSymptom]),
                    read_cases(row), std::string(row[kReason]), std::string(row[kLink])});
  }
  return list;
}

KnownList upstream_list() { return parse_known_list(embedded::upstream_failures(), kUpstreamList); }

KnownList load_known_list(const std::string& path) {
  if (path == kUpstreamList && !std::filesystem::is_regular_file(path)) return upstream_list();
  return parse_known_list(read_file(path, 4 * kMebibyte), path);
}

std::string to_csv(const KnownList& list) {
  std::string text = join(kKnownColumns, ",") + "\n";
  for (const KnownFailure& entry : list) {
    Words versions(entry.versions.size());
    std::ranges::transform(entry.versions, versions.begin(), &VersionRange::text);
    Words cells{entry.check,   join(versions, " "),
                entry.symptom, entry.cases ? std::to_string(*entry.cases) : "",
                entry.reason,  entry.link};
    std::ranges::transform(cells, cells.begin(), csv_cell);
    text += join(cells, ",") + "\n";
  }
  return text;
}

Check with_listed(Check check, const Subject& subject, const KnownList& list) {
  for (Symptom& symptom : check.symptoms) {
    const auto entry = std::ranges::find_if(list, [&](const KnownFailure& it) {
      return is_about(it, subject, check) && describes(it, symptom) &&
             cases_described(it, check) <= it.cases.value_or(SIZE_MAX);
    });
    symptom.listed = entry != list.end();
    symptom.reason = symptom.listed ? entry->reason : "";
    symptom.link = symptom.listed ? entry->link : "";
  }
  return check;
}

Words review_list(const KnownList& list, const std::vector<Subject>& subjects,
                  const std::vector<Check>& rows, const Words& all_checks) {
  std::map<std::string, Words> named;
  for (const KnownFailure& entry : list) {
    if (std::ranges::none_of(all_checks, [&](auto& it) { return to_lower(it) == entry.check; })) {
      named["Listed as known, but no check has the name"].push_back(quote_input(entry.check));
    }
    for_each_answer(subjects, rows, [&](const Subject& subject, const Check& row) {
      if (row.reference || !is_about(entry, subject, row)) return;
      if (cases_described(entry, row) == 0) {
        named["Listed as known, but " + subject.name + " no longer fails so"].push_back(
            row.result == Result::kPass ? row.name : row.name + " (" + entry.symptom + ")");
      } else if (entry.symptom.empty()) {
        named["Listed without a symptom, and so known however they fail"].push_back(row.name);
      }
    });
  }
  Words notes;
  for (const Subject& subject : subjects) {
    const auto fails = [&](const Check& row) {
      return row.subject == subject.name && !row.reference && row.result == Result::kFail;
    };
    const auto covers = [&](const KnownFailure& entry) {
      return is_for_version_of(entry, subject);
    };
    if (std::ranges::any_of(rows, fails) && std::ranges::none_of(list, covers)) {
      notes.push_back("The list of known failures has none for " + subject.name +
                      "; --write-known PATH writes one that has this run's.");
    }
  }
  for (auto& [lead, names] : named) {
    names.erase(std::unique(names.begin(), names.end()), names.end());
    notes.push_back(lead + ": " + join(names, ", ") + ".");
  }
  return notes;
}

KnownList updated_list(const KnownList& list, const std::vector<Subject>& subjects,
                       const std::vector<Check>& rows) {
  KnownList updated = list;
  for_each_answer(subjects, rows, [&](const Subject& subject, const Check& row) {
    for (KnownFailure& entry : updated) {
      const std::size_t count = cases_described(entry, row);
      if (!is_about(entry, subject, row) || (count > 0 && count == entry.cases.value_or(count))) {
        continue;
      }
      // A wider range also speaks of versions that this run has not seen.
      std::erase_if(entry.versions, [&](const VersionRange& range) {
        return includes(range, subject) && range.first == range.last &&
               (!range.first.empty() || version_numbers(subject.version).size() < 2);
      });
    }
  });
  for_each_answer(subjects, rows, [&](const Subject& subject, const Check& row) {
    for (std::size_t i = 0; i < row.symptoms.size(); ++i) {
      if (with_listed(row, subject, updated).symptoms[i].listed) continue;
      add_entry(updated, list, subject, row, row.symptoms[i]);
    }
  });
  std::erase_if(updated, [](const KnownFailure& entry) { return entry.versions.empty(); });
  std::ranges::stable_sort(updated, {}, &KnownFailure::check);
  return updated;
}

}  // namespace perfrig::harness::conformance
