#include "harness/track/bisect/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "harness/report/formats.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"
#include "harness/results/steps.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// A machine on which this many commits in a row stay unclear is too noisy to go on.
constexpr int kMostUnclearInARow = 4;
// Searches that a failed confirmation may start.
constexpr int kMostRounds = 3;
// Of a range, which may have a parent for each of its merges.
constexpr std::size_t kMostParentsConfirmed = 8;

class CommitSearch {
  using Finding = BisectStep::Finding;
  using Purpose = BisectStep::Purpose;
  using Ending = Bisection::Ending;
  using Building = CommitTester::Building;

 public:
  CommitSearch(const BisectRequest& request, const Repository& repository, CommitTester& tester,
               Bisection& bisection)
      : request_(request),
        repository_(repository),
        tester_(tester),
        found_(bisection),
        gate_(bisection.gate),
        base_(repository.merge_base(bisection.good, bisection.bad)) {}

  Results run() {
    Results trouble = attempt([&] {
      found_.ending = ends_hold() ? search() : Ending::kEndsUnconfirmed;
      if (!found_.commits.empty()) look_beyond_tip();
      return Results();
    });
    if (!trouble.unfinished.empty()) found_.ending = Ending::kUnfinished;
    return beside_ += std::move(trouble);
  }

 private:
  bool ends_hold() {
    const Finding at_bad_end = test(found_.bad, found_.good, Purpose::kEnd);
    // They name the gate's blind spots. A check's are of its other checks and its files.
    if (!gate_.is_check()) beside_ += {.notes = last_.run.notes};
    if (at_bad_end != Finding::kBad) return end_fails();
    if (const std::optional<double> percent = threshold_for_search(last_.run)) {
      const std::string text = fmt::format("{:.1f}", *percent);
      gate_ = gate_.with_default("--threshold", text);
      if (gate_.words() != found_.gate) {
        beside_.notes.push_back(fmt::format(
            "Noisy changes under {}% were passed over, as too small to explain the whole; "
            "--threshold in the gate sets that.",
            text));
      }
    }
    if (test(found_.good, found_.good, Purpose::kEnd) != Finding::kGood) return end_fails();
    // The good end is on another branch, and may have a fix that the bad one never had.
    if (base_ != found_.good && test(base_, found_.good, Purpose::kEnd) != Finding::kGood) {
      return end_fails();
    }
    return true;
  }

  bool end_fails() {
    attach("The gate at " + short_id(found_.steps.back().commit), last_, false);
    return false;
  }

  Ending search() {
    for (int round = 1;; ++round) {
      narrow();
      std::vector<CommitId> before = repository_.boundary(cleared_, tip_, first_parents_);
      // The root of a history that was merged in has no parent to be worse than.
      if (before.empty() && !std::exchange(first_parents_, true)) continue;
      before.resize(std::min(before.size(), kMostParentsConfirmed));
      // Nothing that names a commit rests on an incremental build.
      const Building so_far = std::exchange(building_, Building::kClean);
      const std::optional<CommitId> doubted = first_unconfirmed(before);
      if (!doubted) building_ = so_far;
      if (!doubted && found_.commits.size() == 1) return Ending::kFound;
      if (!doubted) {
        return first_parents_ && repository_.between(cleared_, tip_, true).size() == 1
                   ? Ending::kBranch
                   : Ending::kUntestable;
      }
      marks_.clear();
      const bool tip_is_bad = recheck(tip_) == Finding::kBad;
      const bool parent_is_bad = !doubted->empty() && recheck(*doubted) == Finding::kBad;
      // It is older than the good end, and a branch that starts there has its slowness.
      if (parent_is_bad && repository_.merge_base(*doubted, base_) == *doubted) {
        first_parents_ = true;
      }
      if (round < kMostRounds && (parent_is_bad || !tip_is_bad)) continue;
      if (!tip_is_bad || repository_.merge_base(tip_, base_) != base_) tip_ = found_.bad;
      found_.commits = repository_.between({base_}, tip_);
      return Ending::kUnconfirmed;
    }
  }

  // Bisects until every commit that may be the first bad one has been tried.
  void narrow() {
    tip_ = found_.bad;
    cleared_ = {base_};
    GitBisection git = tester_.start_bisection(base_, tip_, first_parents_);
    std::set<CommitId> skipped;
    for (int unclear = 0;;) {
      found_.commits = repository_.between(cleared_, tip_);
      std::vector<CommitId> open = repository_.between(cleared_, tip_, first_parents_);
      std::erase_if(open, [&](const CommitId& it) { return it == tip_ || skipped.contains(it); });
      if (open.empty() || unclear == kMostUnclearInARow) return;
      CommitId commit = git.proposal();
      if (std::ranges::count(open, commit) == 0) commit = open[open.size() / 2];
      if (!marks_.contains(commit)) {
        request_.tell(fmt::format("{} left, about {}.", count_of(found_.commits.size(), "commit"),
                                  count_of(std::bit_width(open.size()), "step")));
        marks_[commit] = test(commit, found_.good, Purpose::kSearch);
      }
      const Finding finding = marks_[commit];
      if (finding == Finding::kBad) {
        tip_ = commit;
        git.mark(commit, GitBisection::Mark::kBad);
      } else if (finding == Finding::kGood) {
        cleared_.insert(commit);
        git.mark(commit, GitBisection::Mark::kGood);
      } else {
        skipped.insert(commit);
        git.mark(commit, GitBisection::Mark::kSkip);
      }
      if (finding == Finding::kUnclear && !gate_.is_check()) ++unclear;
      if (finding == Finding::kGood || finding == Finding::kBad) unclear = 0;
    }
  }

  // The first of `parents` than which the tip is not shown to be worse; "" if none could be run.
  std::optional<CommitId> first_unconfirmed(const std::vector<CommitId>& parents) {
    std::optional<GateTrial> evidence;
    for (const CommitId& parent : parents) {
      const Finding finding = gate_.is_relative() ? test(tip_, parent, Purpose::kConfirm)
                                                  : test(parent, "", Purpose::kConfirm);
      // One that is older than a good commit was never tried, and need not build.
      if (finding == Finding::kNoBuild || finding == Finding::kBroken) continue;
      if (finding != (gate_.is_relative() ? Finding::kBad : Finding::kGood)) return parent;
      if (!evidence) evidence = last_;
      if (is_bad_from_before_good_end(parent)) return parent;
    }
    if (!evidence) return "";
    if (!gate_.is_relative()) {
      if (test(tip_, "", Purpose::kConfirm) != Finding::kBad) return "";
      evidence = last_;
    }
    attach("The gate at " + short_id(tip_), *evidence, found_.commits.size() > 1);
    return std::nullopt;
  }

  // Then every commit of a branch that starts there is bad, also one whose cost a later one undoes.
  bool is_bad_from_before_good_end(const CommitId& commit) {
    return gate_.is_relative() && !first_parents_ && commit != base_ &&
           repository_.merge_base(commit, base_) == commit && recheck(commit) == Finding::kBad;
  }

  Finding recheck(const CommitId& commit) {
    return marks_[commit] = test(commit, found_.good, Purpose::kRecheck);
  }

  // A culprit or a range must not pass for the cause of all that is worse at the bad end.
  void look_beyond_tip() {
    if (tip_ == found_.bad) return;
    const bool unconfirmed = found_.ending == Ending::kUnconfirmed;
    if (gate_.is_relative()) {
      // The tip may be just where small steps add up to the threshold, and a large one come later.
      if (test(found_.bad, tip_, Purpose::kRest) != Finding::kGood && unconfirmed) {
        found_.commits = repository_.between({base_}, found_.bad);
      }
      return;
    }
    if (unconfirmed) return;
    const std::set<FailureSignature> shown = signatures_in(last_.run);
    std::set<std::string> others;
    for (const FailureSignature& signature : sought_.signatures) {
      if (!shown.contains(signature)) {
        others.insert(signature.check.empty() ? in_words(signature.key.metric) : signature.check);
      }
    }
    if (others.empty()) return;
    add_step({.commit = found_.bad,
              .purpose = Purpose::kRest,
              .finding = Finding::kBad,
              .detail = "It also fails in " + listed({others.begin(), others.end()}) + "."});
  }

  Finding test(const CommitId& commit, CommitId against, Purpose purpose) {
    if (!gate_.is_relative()) against.clear();
    BisectGate gate = gate_;
    for (int tries_left = purpose == Purpose::kRest ? 1 : gate.is_check() ? 2 : 3;;) {
      // What is left of the bad end's build would make the good end look bad.
      last_ = tester_.trial(gate, commit, against,
                            purpose == Purpose::kEnd ? Building::kClean : building_);
      if (purpose == Purpose::kEnd) learn_from_end(commit);
      const Finding finding =
          last_.no_build.empty() ? sought_.finding_in(last_.run) : Finding::kNoBuild;
      add_step({.commit = commit,
                .against = against,
                .purpose = purpose,
                .finding = finding,
                .detail = headline(last_)});
      if (finding != Finding::kUnclear || --tries_left == 0) return finding;
      gate = gate.lengthened(last_.run);
    }
  }

  void learn_from_end(const CommitId& commit) {
    if (commit == found_.bad) {
      for (const Unfinished& part : last_.run.unfinished) {
        if (part.cause != Unfinished::Cause::kBadInput) continue;
        throw InputError(fmt::format("the gate cannot run{}: {}",
                                     found_.build.empty() ? ", and no --build is given" : "",
                                     part.detail));
      }
      sought_.signatures = signatures_in(last_.run);
    } else if (commit == found_.good && !gate_.is_relative()) {
      // What both ends fail is not sought, unless nothing else is left: then the good end is bad.
      const std::set<FailureSignature> old = signatures_in(last_.run);
      if (std::ranges::includes(old, sought_.signatures)) return;
      std::erase_if(sought_.signatures,
                    [&](const FailureSignature& signature) { return old.contains(signature); });
      sought_.old = old;
    }
  }

  std::string headline(const GateTrial& trial) const {
    if (!trial.no_build.empty()) return trial.no_build.substr(0, trial.no_build.find('\n'));
    const std::vector<Paragraph> findings = request_.describe(sought_.narrowed(trial.run)).findings;
    return findings.empty() ? "" : findings.front().text;
  }

  void add_step(BisectStep step) {
    step.subject = repository_.subject(step.commit);
    request_.tell(fmt::format("{} {}{}: {}. {}", name(step.purpose), short_id(step.commit),
                              step.against.empty() ? "" : " against " + short_id(step.against),
                              name(step.finding), step.detail));
    found_.steps.push_back(std::move(step));
  }

  void attach(const std::string& title, GateTrial trial, bool folded) {
    // One of them says where files are kept that go with the worktrees.
    if (gate_.is_check()) trial.run.notes.clear();
    std::string text = trial.no_build;
    if (text.empty()) {
      text = render_terminal(request_.describe(trial.run));
      for (const Unfinished& part : trial.run.unfinished) text += part.detail + "\n";
    }
    beside_.attachments.push_back({title, text, folded});
  }

  const BisectRequest& request_;
  const Repository& repository_;
  CommitTester& tester_;
  Bisection& found_;
  Results beside_;

  BisectGate gate_;
  SoughtRegression sought_;
  GateTrial last_;
  Building building_ = Building::kIncremental;

  // The good end, or where its branch parts from the bad end's.
  CommitId base_;
  bool first_parents_ = false;
  // Of each commit against the good end.
  std::map<CommitId, Finding> marks_;
  // The first bad commit is `tip_` or an ancestor of it, and no ancestor of one of `cleared_`.
  CommitId tip_;
  std::set<CommitId> cleared_;
};

}  // namespace

Results search_commits(const BisectRequest& request, const Repository& repository,
                       CommitTester& tester, Bisection& bisection) {
  return CommitSearch(request, repository, tester, bisection).run();
}

}  // namespace perfrig::harness
