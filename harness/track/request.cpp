#include "harness/track/request.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/report/text_format.h"
#include "harness/system/interrupt.h"
#include "harness/system/progress.h"
#include "harness/system/unicode.h"
#include "harness/track/report/history_text.h"
#include "harness/track/review.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

Results add_files(const TrackRequest& request, const ImportOptions& options) {
  std::vector<std::string> notes;
  std::vector<Batch> batches;
  for (const std::string& file : request.files) {
    const EndAtInterrupt reading;
    show_progress("Reading " + file);
    batches.push_back(import_file(file, options));
    for (const std::string& note : batches.back().notes)
      notes.push_back(fmt::format("{}: {}", file, note));
  }
  // A mistyped pattern would turn every verdict on its series upside down.
  for (const BetterRule& rule : options.better) {
    const auto used = [&](const Batch& batch) {
      return std::ranges::any_of(batch.series,
                                 [&](const auto& it) { return rule.matches(it.first.name); });
    };
    if (std::ranges::any_of(batches, used)) continue;
    notes.insert(notes.begin(),
                 "--better " + quote_input(rule.pattern) +
                     " matches no series of these files; a pattern must match the whole name.");
  }
  show_progress("Writing " + request.db);
  const AddedPoints added = HistoryStore(request.db, HistoryStore::Mode::kCreate).add(batches);
  notes.insert(notes.end(), added.notes.begin(), added.notes.end());
  notes.insert(notes.begin(), fmt::format("Added {} and {} new series to {}; {} already there.",
                                          count_of(added.fresh, "point"), added.new_series,
                                          request.db, count_of(added.already_there, "point")));
  return {.notes = notes};
}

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
