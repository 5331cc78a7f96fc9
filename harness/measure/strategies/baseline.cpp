#include "harness/measure/strategies/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/measure/strategies/ratios.h"
#include "harness/results/row_kinds.h"
#include "harness/results/run_file.h"
#include "harness/results/variant.h"
#include "harness/stats/judge.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

class RowsByKey {
 public:
  explicit RowsByKey(const Run& run) {
    for (const Measurement& row : run.measurements) rows_[row.key] = &row;
    for (const Verdict& verdict : run.verdicts) {
      if (has_tag(verdict.key.variant, kControlTag) && control_failed(verdict)) {
        Key judged = verdict.key;
        judged.variant = without_tag(judged.variant, kControlTag);
        distrusted_.insert(judged);
      }
    }
  }

  const Measurement* find(const Key& key) const {
    const auto found = rows_.find(key);
    return found == rows_.end() ? nullptr : found->second;
  }

  // Each round's time at `key` over naive's; none if naive did not run beside it.
  std::vector<double> ratios_to_naive(const Key& key) const {
    const Measurement* row = find(key);
    const Measurement* naive = find(naive_of(key));
    if (row == nullptr || naive == nullptr || row->samples.size() != naive->samples.size())
      return {};
    return pair_ratios(row->samples, naive->samples);
  }

  // The same for naive's second run in each round.
  std::vector<double> control_ratios(const Key& key) const {
    const Key control = naive_of(key);
    for (const auto& [known, row] : rows_) {
      if (known.subject == "naive" && has_tag(known.variant, kControlTag) &&
          naive_of(known) == control) {
        return ratios_to_naive(known);
      }
    }
    return {};
  }

  bool control_failed_for(const Key& key) const { return distrusted_.contains(naive_of(key)); }

 private:
  static Key naive_of(Key key) {
    key.subject = "naive";
    key.variant = without_tag(without_tag(key.variant, kUnmergedTag), kControlTag);
    return key;
  }

  std::map<Key, const Measurement*> rows_;
  std::set<Key> distrusted_;
};

bool is_syscall_by_name(const Key& key) { return key.metric.starts_with("syscalls:"); }

void fail_vanished_rows(const Run& baseline, const RowsByKey& now, Run& run) {
  // By strategy and cell: the first row that is gone, and how many are.
  std::map<Key, std::pair<Key, std::size_t>> gone;
  for (const Measurement& row : baseline.measurements) {
    if (may_come_and_go(row.key) || now.find(row.key) != nullptr) continue;
    Key side = row.key;
    side.phase = side.metric = "";
    ++gone.try_emplace(side, row.key, 0).first->second.second;
  }
  for (const auto& [side, rows] : gone) {
    const auto& [first, count] = rows;
    run.checks.push_back(
        {.name = "row-is-gone: " + name(first),
         .subject = "baseline",
         .result = Result::kFail,
         .detail = fmt::format("the baseline has this row{} and this run does not; run with the "
                               "baseline's options, or record a new one",
                               count > 1 ? fmt::format(" and {} like it,", count - 1) : ""),
         .on = side.on});
  }
}

void judge_exact_counts(const RowsByKey& before, Run& run) {
  for (const Measurement& row : run.measurements) {
    if (!is_exact_count(row.key) || may_come_and_go(row.key)) continue;
    Key all_calls = row.key;
    all_calls.metric = "syscalls";
    const Measurement* old = before.find(row.key);
    // A call that was never made has no row.
    if (old == nullptr && (!is_syscall_by_name(row.key) || before.find(all_calls) == nullptr))
      continue;
    const double was = old != nullptr ? old->value : 0;
    const Outcome outcome = judge_exact(row.value, was);
    // Of the rows that are equal, the totals speak for the rest.
    const bool is_total = row.key.phase == "total" && !is_syscall_by_name(row.key);
    if (outcome == Outcome::kUnchanged && !is_total) continue;
    Verdict verdict{.key = row.key, .against = "baseline", .outcome = outcome, .gate = true};
    if (was > 0) verdict.interval = {{row.value / was, row.value / was}};
    if (was > 0) verdict.ratio = row.value / was;
    verdict.detail = fmt::format("{} in the baseline, {} now", was, row.value);
    run.verdicts.push_back(std::move(verdict));
  }
}

// Why the two runs' ratios at `key` cannot be compared, if they cannot.
std::string obstacle_at(const Key& key, const RowsByKey& before, const RowsByKey& now,
                        double error_rate) {
  if (before.ratios_to_naive(key).empty() || now.ratios_to_naive(key).empty()) {
    return "a time is judged as a ratio to naive's, so naive must be in both runs";
  }
  if (now.control_failed_for(key)) return "the A/A control failed";
  if (before.control_failed_for(key)) return "the baseline's A/A control failed";
  // The controls also take the gate's own test, which needs fewer pairs than their verdicts do.
  const std::vector<double> control = now.control_ratios(key);
  const std::vector<double> old_control = before.control_ratios(key);
  if (control.empty() || old_control.empty())
    return "both runs need an A/A control, and so 2 pairs or more";
  const Verdict drift{.interval = ratio_of_ratios(control, old_control, error_rate).interval};
  return control_failed(drift) ? "the two runs' A/A controls differ" : "";
}

void judge_time_ratios(const Run& baseline, const RowsByKey& before, const RowsByKey& now,
                       double threshold, Run& run) {
  std::vector<Key> keys;
  for (const Measurement& row : run.measurements) {
    if (has_time_ratio(row.key) && before.find(row.key) != nullptr) keys.push_back(row.key);
  }
  const std::string& machine = baseline.context.machine_key;
  const double error_rate = kSweepErrorRate / static_cast<double>(keys.size());
  for (const Key& key : keys) {
    Verdict verdict{.key = key, .against = "baseline"};
    verdict.detail = machine != run.context.machine_key
                         ? "the baseline is of another kind of machine: " + machine
                         : obstacle_at(key, before, now, error_rate);
    if (verdict.detail.empty()) {
      const RatioEstimate estimate =
          ratio_of_ratios(now.ratios_to_naive(key), before.ratios_to_naive(key), error_rate);
      verdict.outcome = judge(estimate.interval, {threshold, threshold});
      verdict.ratio = estimate.ratio;
      verdict.interval = estimate.interval;
      verdict.detail = !estimate.interval ? "too few pairs for an interval"
                       : verdict.outcome == Outcome::kInconclusive
                           ? "its interval spans the threshold; more pairs would narrow it"
                           : "its ratio to naive's time, over that in the baseline";
    }
    // Any phase can fail the gate, but only the total must be decided: a phase may be too short to.
    const bool not_worse = verdict.interval && verdict.ratio <= 1 + threshold &&
                           (*verdict.interval)[1] < 1 + 2 * threshold;
    verdict.gate =
        verdict.outcome != Outcome::kInconclusive || (key.phase == "total" && !not_worse);
    run.verdicts.push_back(std::move(verdict));
  }
}

// A cell that the baseline lacks has been compared with nothing.
void note_new_rows(const RowsByKey& before, Run& run) {
  std::vector<Key> added;
  for (const Measurement& row : run.measurements) {
    const bool stands_for_side = row.key.phase == "total" && row.key.metric == "syscalls";
    if (stands_for_side && !may_come_and_go(row.key) && before.find(row.key) == nullptr) {
      added.push_back(row.key);
    }
  }
  if (added.empty()) return;
  run.notes.push_back(
      fmt::format("Not judged, since the baseline lacks it: {}{}.", name(added.front()),
                  added.size() > 1 ? fmt::format("; and {} more like it", added.size() - 1) : ""));
}

// Such as threaded strategies in an emulated guest, where neither counts nor times are steady.
void refuse_to_pass_unjudged(const RowsByKey& before, Run& run) {
  if (std::ranges::count(run.verdicts, "baseline", &Verdict::against) > 0) return;
  const auto shared = std::ranges::find_if(
      run.measurements, [&](const Measurement& row) { return before.find(row.key) != nullptr; });
  // Then the baseline's rows are gone, which has failed.
  if (shared == run.measurements.end()) return;
  run.verdicts.push_back({.key = shared->key,
                          .against = "baseline",
                          .gate = true,
                          .detail = "no row is an exact count or a real time; add a strategy "
                                    "without threads, or --on sim"});
}

}  // namespace

Run load_sweep_baseline(const std::string& path) {
  Run baseline = load_run(path);
  const auto of_a_strategy = [](const Measurement& row) {
    return row.key.events > 0 && !may_come_and_go(row.key);
  };
  if (std::ranges::none_of(baseline.measurements, of_a_strategy)) {
    throw InputError(path + ": no strategy was measured in this run, so it cannot be a baseline");
  }
  return baseline;
}

void judge_against_baseline(const Run& baseline, double threshold, Run& run) {
  const RowsByKey before(baseline);
  const RowsByKey now(run);
  fail_vanished_rows(baseline, now, run);
  judge_exact_counts(before, run);
  judge_time_ratios(baseline, before, now, threshold, run);
  note_new_rows(before, run);
  refuse_to_pass_unjudged(before, run);
}

}  // namespace perfrig::harness
