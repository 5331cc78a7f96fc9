#include "harness/track/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <set>
#include <tuple>

#include "harness/report/text_format.h"
#include "harness/system/progress.h"
#include "harness/system/unicode.h"
#include "harness/track/freshness.h"
#include "harness/track/report/history_text.h"
#include "harness/track/review.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

namespace {

// With these, `track accept` sees the changes that this request does.
std::vector<std::string> options_for_accept(const TrackRequest& request) {
  std::vector<std::string> words;
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  if (request.accepted != kDefaultAcceptances) add("--accepted", request.accepted);
  if (request.as_of) add("--as-of", *request.as_of);
  for (const auto& [pattern, least] : request.thresholds) {
    add("--min-change", fmt::format("{}{}{:g}", pattern, pattern.empty() ? "" : "=", 100 * least));
  }
  for (const std::string& pattern : request.choice.patterns) add("--series", pattern);
  for (const std::string& pattern : request.choice.skipped) add("--skip", pattern);
  if (request.choice.machine) add("--machine", *request.choice.machine);
  return words;
}

std::vector<Change> changes_called(const std::string& name, const std::vector<Change>& all) {
  std::vector<Change> found;
  std::vector<std::string> known;
  for (const Change& change : all) {
    if (!awaits_acceptance(change)) continue;
    known.insert(known.end(), {change.alert, change.series});
    if (name == change.alert || is_called(name, change.series, change.machine)) {
      found.push_back(change);
    }
  }
  if (found.empty()) {
    throw InputError(quote_input(name) +
                     " is neither an open alert nor a series with an open regression" +
                     suggest(name, known) + " (`perfrig track check` lists them)");
  }
  // Tonight's wild point is not let through with an older regression of its series.
  if (name != found[0].alert && std::ranges::any_of(found, is_open_regression)) {
    std::erase_if(found, std::not_fn(is_open_regression));
  }
  return found;
}

}  // namespace

Results check_history(const TrackRequest& request) {
  Moment at{std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()), true};
  ReviewOptions options{.now = at.seconds,
                        .thresholds = request.thresholds,
                        .choice = request.choice,
                        .acceptances = load_acceptances(request.accepted)};
  if (request.as_of) {
    const std::optional<Moment> moment = parse_moment(*request.as_of);
    if (!moment) {
      throw InputError("--as-of " + quote_input(*request.as_of) + ": write the date as 2026-03-04");
    }
    options.until = (moment->day() + 1) * kSecondsPerDay - 1;
    if (moment->day() != at.day()) at.seconds = *options.until;
  }
  show_progress("Checking " + request.db);
  HistoryStore store(request.db, HistoryStore::Mode::kExisting);
  Results results = review_history(store, options);
  results.history = {.at = at,
                     .db = request.db == kDefaultHistory ? "" : request.db,
                     .options = options_for_accept(request),
                     .repo_url = request.repo_url};
  if (request.max_age) results += require_age(results.series, *request.max_age, at);
  if (request.expected_commit) results += require_commit(results.series, *request.expected_commit);
  std::error_code ignored;
  if (request.accepted != kDefaultAcceptances &&
      !std::filesystem::exists(request.accepted, ignored)) {
    results.notes.push_back("There is no " + request.accepted + ", so nothing is accepted.");
  }
  if (results.series.empty()) {
    results.checks.push_back(
        {.name = "history",
         .subject = request.db,
         .result = Result::kSkip,
         .detail = fmt::format("it has no points{}, so nothing was checked",
                               request.as_of ? " up to " + *request.as_of : "")});
  }
  return results;
}

Results accept_regressions(const TrackRequest& request) {
  if (trim(request.reason).empty()) {
    throw InputError("--reason is empty; say why the regression is accepted");
  }
  std::vector<Change> changes = check_history(request).changes;
  std::set<std::tuple<std::string, std::string, Moment, double>> named;
  for (const std::string& name : request.names) {
    for (const Change& it : changes_called(name, changes)) {
      named.emplace(it.series, it.machine, it.date, it.after);
    }
  }
  std::erase_if(changes, [&](const Change& it) {
    return request.names.empty() ? !is_open_regression(it)
                                 : !awaits_acceptance(it) ||
                                       !named.contains({it.series, it.machine, it.date, it.after});
  });
  if (!changes.empty()) append_acceptances(request.accepted, changes, request.reason);
  Results results{.notes = {fmt::format("Accepted {} in {}.",
                                        count_of(changes.size(), "regression"), request.accepted)}};
  for (const Change& change : changes) {
    results.notes.push_back(
        fmt::format("{}: {} on {}", change.series, size_text(change), day_of_date(change.date)));
  }
  return results;
}

}  // namespace perfrig::harness
