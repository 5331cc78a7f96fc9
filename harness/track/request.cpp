#include "harness/track/request.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/report/text_format.h"
#include "harness/system/progress.h"
#include "harness/system/unicode.h"
#include "harness/track/report/history_text.h"
#include "harness/track/review.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

Results check_history(const TrackRequest& request) {
  ReviewOptions options{.least_shift = request.least_percent / 100,
                        .acceptances = load_acceptances(request.accepted)};
  if (request.as_of) {
    const std::optional<Moment> moment = parse_moment(*request.as_of);
    if (!moment) {
      throw InputError("--as-of " + quote_input(*request.as_of) + ": write the date as 2026-03-04");
    }
    options.until = (moment->day() + 1) * kSecondsPerDay - 1;
  }
  show_progress("Checking " + request.db);
  HistoryStore store(request.db, HistoryStore::Mode::kExisting);
  Results results = review_history(store, options);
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
  const std::vector<std::string>& names = request.names;
  std::vector<std::string> known;
  std::vector<Change> changes;
  for (const Change& change : check_history(request).changes) {
    if (!is_open_regression(change)) continue;
    known.insert(known.end(), {change.alert, change.series});
    if (names.empty() || std::ranges::count(names, change.alert) > 0 ||
        std::ranges::count(names, change.series) > 0) {
      changes.push_back(change);
    }
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError(quote_input(name) +
                     " is neither an open alert nor a series with an open regression" +
                     suggest(name, known) + " (`perfrig track check` lists them)");
  }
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
