#include "harness/track/bisect/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/results/steps.h"
#include "harness/system/unicode.h"
#include "harness/track/bisect/search.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::vector<Change> regressions_named(const std::string& name, const TrackRequest& history) {
  std::vector<Change> changes = check_history(history).changes;
  std::erase_if(changes, [](const Change& it) { return it.outcome != Outcome::kRegressed; });
  std::vector<std::string> known;
  for (const Change& change : changes) known.insert(known.end(), {change.alert, change.series});
  std::erase_if(changes, [&](const Change& it) { return it.alert != name && it.series != name; });
  if (changes.empty()) {
    throw InputError(
        fmt::format("--alert: {} has no regression named {}{} (`perfrig track check` "
                    "lists them, and --db names the history)",
                    history.db, quote_input(name), suggest(name, known)));
  }
  std::set<std::string> alerts;
  for (const Change& change : changes) alerts.insert(change.alert);
  if (alerts.size() > 1) {
    throw InputError(fmt::format("--alert: {} is in several alerts; name one of {}",
                                 quote_input(name), join({alerts.begin(), alerts.end()}, ", ")));
  }
  return changes;
}

// The series of one alert may disagree by a night, so this is the range that covers them all.
Results range_of_alert(const std::string& name, const TrackRequest& history,
                       const Repository& repository) {
  const std::string origin = "--alert " + name;
  Results results{.bisect = Bisection()};
  Bisection& range = *results.bisect;
  for (const Change& change : regressions_named(name, history)) {
    if (!change.versions.empty()) {
      results +=
          {.notes = {"More than the code changed at this alert: " + join(change.versions, ", ") +
                     "."}};
    }
    const bool in_doubt = !change.widest_commit.empty();
    const std::string& before = in_doubt ? change.widest_before : change.commit_before;
    const std::string& after = in_doubt ? change.widest_commit : change.commit;
    if (before.empty() || after.empty()) continue;
    const CommitId good = repository.resolve(before, origin);
    const CommitId bad = repository.resolve(after, origin);
    if (range.good.empty() || repository.merge_base(good, range.good) == good) range.good = good;
    if (range.bad.empty() || repository.merge_base(bad, range.bad) == range.bad) range.bad = bad;
  }
  if (range.good.empty()) {
    throw InputError(origin +
                     ": its points have no commits; give --good and --bad, and record commits "
                     "with `track add --commit`");
  }
  if (range.good == range.bad) {
    throw InputError(fmt::format(
        "{}: the points on both sides are of commit {}, so the cause is not in this repository",
        origin, short_id(range.good)));
  }
  return results;
}

Results range_asked_for(const BisectRequest& request, const Repository& repository) {
  if (request.alert) return range_of_alert(*request.alert, request.history, repository);
  if (!request.good || !request.bad) {
    throw InputError("say where to look: --good REV --bad REV, or --alert NAME");
  }
  return {.bisect = Bisection{.good = repository.resolve(*request.good, "--good"),
                              .bad = repository.resolve(*request.bad, "--bad")}};
}

void require_a_range(const Bisection& range, const Repository& repository) {
  if (range.good == range.bad) {
    throw InputError("the good and the bad end are the same commit, " + short_id(range.good));
  }
  const CommitId base = repository.merge_base(range.good, range.bad);
  if (base == range.bad) {
    throw InputError(fmt::format("the bad commit, {}, is older than the good one, {}; swap them",
                                 short_id(range.bad), short_id(range.good)));
  }
  if (base.empty()) {
    throw InputError(
        fmt::format("{} and {} share no history; in a shallow clone, run git fetch --unshallow",
                    short_id(range.good), short_id(range.bad)));
  }
}

}  // namespace

Results find_culprit(const BisectRequest& request) {
  const BisectGate gate(request.gate);
  const Repository repository(request.repo);
  Results results = range_asked_for(request, repository);
  Bisection& bisection = *results.bisect;
  require_a_range(bisection, repository);
  bisection.build = request.build;
  bisection.gate = gate.words();

  BisectJournal journal(repository, bisection, request.restart);
  if (journal.resumes()) request.tell("Going on from an unfinished run; --restart starts afresh.");
  CommitTester tester(repository, journal, request.build, request.build_limit);
  results += search_commits(request, repository, tester, bisection);
  if (bisection.ending != Bisection::Ending::kUnfinished) journal.discard();
  // A gate that cannot run at all is a slip, which leaves nothing to report or to resume.
  if (bisection.steps.empty() &&
      std::ranges::count(results.unfinished, Unfinished::Cause::kBadInput, &Unfinished::cause) >
          0) {
    journal.discard();
    return {.unfinished = results.unfinished};
  }
  return results;
}

}  // namespace perfrig::harness
