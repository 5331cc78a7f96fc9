#include "harness/compare/strategies/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/compare/strategies/ratios.h"
#include "harness/results/row_index.h"
#include "harness/results/run_file.h"
#include "harness/results/steps.h"
#include "harness/statistics/judge.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Each round's time at `key` over naive's; none if naive did not run beside it.
std::vector<double> ratios_to_naive(const RowIndex& rows, const Key& key) {
  const Measurement* row = rows.find(key);
  const Measurement* naive = rows.find(naive_key(key));
  if (row == nullptr || naive == nullptr || row->samples.size() != naive->samples.size()) return {};
  return pair_ratios(row->samples, naive->samples);
}

// What a run did not get to has not gone.
bool was_reached(const Results& run, Place on) {
  return !must_stop(run) && std::ranges::none_of(run.unfinished, [&](const Unfinished& part) {
    return part.on.value_or(on) == on;
  });
}

std::vector<Check> vanished_rows(const Results& baseline, const Results& run, const RowIndex& now) {
  // By side and scenario: the first row that is gone, and how many are.
  std::map<Key, std::pair<Key, std::size_t>> gone;
  for (const auto& [key, value, samples] : baseline.measurements) {
    if (is_optional_row(key) || now.find(key) != nullptr || !was_reached(run, key.on)) continue;
    // A build may stop making a call. Its total is still judged.
    if (is_of_a_build(key) && key.metric.kind == Quantity::kCall) continue;
    Key side = key;
    side.phase = {};
    side.metric = {};
    ++gone.try_emplace(side, key, 0).first->second.second;
  }
  std::vector<Check> checks;
  for (const auto& [side, rows] : gone) {
    const auto& [first, count] = rows;
    checks.push_back(
        {.name = "row-is-gone: " + name(first),
         .subject = kBaseline,
         .result = Result::kFail,
         .detail = fmt::format("the baseline has this row{} and this run does not; run with the "
                               "baseline's options, or record a new one",
                               count > 1 ? fmt::format(" and {} like it,", count - 1) : ""),
         .on = side.on});
  }
  return checks;
}

std::vector<Verdict> judge_exact_counts(const RowIndex& before, const Results& run) {
  std::vector<Verdict> verdicts;
  for (const auto& [key, value, samples] : run.measurements) {
    if (!is_exact_count(key) || is_optional_row(key)) continue;
    const bool is_one_call = key.metric.kind == Quantity::kCall;
    Key all_calls = key;
    all_calls.metric = Quantity::kSyscalls;
    // A call that was never made has no row.
    if (before.find(key) == nullptr && (!is_one_call || before.find(all_calls) == nullptr))
      continue;
    const double was = before.value(key).value_or(0);
    const Outcome outcome = judge_exact(value, was);
    // Of the rows that are equal, the totals speak for the rest.
    if (outcome == Outcome::kUnchanged && (key.phase != Phase::kTotal || is_one_call)) continue;
    Verdict verdict{.key = key, .against = kBaseline, .outcome = outcome, .gate = true};
    if (was > 0) verdict.interval = {{value / was, value / was}};
    if (was > 0) verdict.ratio = value / was;
    verdict.detail = fmt::format("{} in the baseline, {} now", was, value);
    verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

// Why the two runs' ratios at `key` cannot be compared, if they cannot.
std::string why_not_comparable(const Key& key, const RowIndex& before, const RowIndex& now,
                               double error_rate) {
  if (ratios_to_naive(before, key).empty() || ratios_to_naive(now, key).empty()) {
    return "a time is judged as a ratio to naive's, so naive must be in both runs";
  }
  Key twin = naive_key(key);
  twin.variant.control = true;
  const auto failed_in = [&](const RowIndex& rows) {
    const Verdict* verdict = rows.verdict(twin, kNaive);
    return verdict != nullptr && control_failed(*verdict);
  };
  if (failed_in(now)) return "the A/A control failed";
  if (failed_in(before)) return "the baseline's A/A control failed";
  // The controls also take the gate's own test, which needs fewer pairs than their verdicts do.
  const std::vector<double> control = ratios_to_naive(now, twin);
  const std::vector<double> old_control = ratios_to_naive(before, twin);
  if (control.empty() || old_control.empty())
    return "both runs need an A/A control, and so 2 pairs or more";
  const Verdict drift{.interval = ratio_of_ratios(control, old_control, error_rate).interval};
  return control_failed(drift) ? "the two runs' A/A controls differ" : "";
}

std::vector<Verdict> judge_time_ratios(const Run& baseline, const RowIndex& before, const Run& run,
                                       const RowIndex& now, double threshold) {
  std::vector<Verdict> verdicts;
  std::vector<Key> keys;
  for (const Measurement& row : run.measurements) {
    const bool has_reference = !is_of_a_build(row.key) || now.find(naive_key(row.key)) != nullptr;
    if (has_time_ratio(row.key) && has_reference && before.find(row.key) != nullptr) {
      keys.push_back(row.key);
    }
  }
  const std::string& machine = baseline.context.machine_key;
  const double error_rate = kSweepErrorRate / static_cast<double>(keys.size());
  for (const Key& key : keys) {
    Verdict verdict{.key = key, .against = kBaseline};
    verdict.detail = machine != run.context.machine_key
                         ? "the baseline is of another kind of machine: " + machine
                         : why_not_comparable(key, before, now, error_rate);
    if (verdict.detail.empty()) {
      const RatioEstimate estimate =
          ratio_of_ratios(ratios_to_naive(now, key), ratios_to_naive(before, key), error_rate);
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
        verdict.outcome != Outcome::kInconclusive || (key.phase == Phase::kTotal && !not_worse);
    verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

// A scenario that the baseline lacks has been compared with nothing.
std::vector<std::string> note_new_rows(const RowIndex& before, const Results& run) {
  std::vector<Key> added;
  for (const Measurement& row : run.measurements) {
    const bool stands_for_side =
        row.key.phase == Phase::kTotal && row.key.metric == Quantity::kSyscalls;
    if (stands_for_side && !is_optional_row(row.key) && before.find(row.key) == nullptr) {
      added.push_back(row.key);
    }
  }
  if (added.empty()) return {};
  return {
      fmt::format("Not judged, since the baseline lacks it: {}{}.", name(added.front()),
                  added.size() > 1 ? fmt::format("; and {} more like it", added.size() - 1) : "")};
}

std::vector<std::string> note_unjudged_builds(const Results& run, const RowIndex& now) {
  const auto lacks_naive = [&](const Measurement& row) {
    return is_of_a_build(row.key) && has_time_ratio(row.key) &&
           now.find(naive_key(row.key)) == nullptr;
  };
  if (std::ranges::none_of(run.measurements, lacks_naive)) return {};
  return {
      "The builds' times were not held against the baseline: that takes --strategies naive in both "
      "runs, as a yardstick."};
}

// In the run's order.
std::vector<std::string> builds_of(const Results& run) {
  std::vector<std::string> names;
  for (const Measurement& row : run.measurements) {
    if (is_of_a_build(row.key) && std::ranges::count(names, row.key.subject) == 0)
      names.push_back(row.key.subject);
  }
  return names;
}

// A new version has a new name. The builds that only one run has are paired in order, if the two
// have equally many. Gives a note for each pair.
std::vector<std::string> rename_builds_as_in(const Results& run, Results& baseline) {
  std::vector<std::string> stored = builds_of(baseline);
  std::vector<std::string> measured = builds_of(run);
  std::erase_if(measured, [&](const std::string& name) { return std::erase(stored, name) > 0; });
  std::vector<std::string> notes;
  for (std::size_t i = 0; stored.size() == measured.size() && i < stored.size(); ++i) {
    for (Measurement& row : baseline.measurements) {
      if (row.key.subject == stored[i]) row.key.subject = measured[i];
    }
    notes.push_back(fmt::format("{} is held against the baseline's {}.", measured[i], stored[i]));
  }
  return notes;
}

// Such as threaded strategies in an emulated guest, where neither counts nor times are steady.
std::vector<Verdict> gate_on_nothing_judged(const RowIndex& before, const Results& run) {
  const auto shared = std::ranges::find_if(
      run.measurements, [&](const Measurement& row) { return before.find(row.key) != nullptr; });
  // Then the baseline's rows are gone, which has failed.
  if (shared == run.measurements.end()) return {};
  return {{.key = shared->key,
           .against = kBaseline,
           .gate = true,
           .detail = "no row is an exact count or a real time; add a strategy "
                     "without threads, or --on sim"}};
}

}  // namespace

Run load_sweep_baseline(const std::string& path) {
  Run baseline = load_baseline(path);
  const auto of_a_strategy = [](const Measurement& row) {
    return row.key.events > 0 && !is_optional_row(row.key);
  };
  if (std::ranges::none_of(baseline.measurements, of_a_strategy)) {
    throw InputError(path +
                     ": no strategy or build was measured in this run, so it cannot be a baseline");
  }
  return baseline;
}

Results judge_against_baseline(Run baseline, double threshold, const Run& run) {
  const std::vector<std::string> renamed = rename_builds_as_in(run, baseline);
  const RowIndex before(baseline);
  const RowIndex now(run);
  Results gates{.verdicts = judge_exact_counts(before, run),
                .checks = vanished_rows(baseline, run, now),
                .notes = note_new_rows(before, run)};
  gates += {.verdicts = judge_time_ratios(baseline, before, run, now, threshold)};
  gates += {.notes = renamed};
  const std::vector<std::string> stored = builds_of(baseline);
  for (const std::string& build : builds_of(run)) {
    if (std::ranges::count(stored, build) > 0) continue;
    gates.unfinished.push_back({Unfinished::Cause::kUnavailable,
                                "the baseline has no build to hold " + build +
                                    " against; record one with as many builds, or use --gate"});
  }
  gates += {.notes = note_unjudged_builds(run, now)};
  const auto varies = [](const Measurement& row) {
    return row.key.metric == Quantity::kIpis && !is_exact_count(row.key);
  };
  if (std::ranges::any_of(run.measurements, varies)) {
    gates.notes.emplace_back(
        "A real kernel's IPIs vary, so they were not held against the baseline; the simulator's "
        "are.");
  }
  if (gates.verdicts.empty()) gates.verdicts = gate_on_nothing_judged(before, run);
  return gates;
}

}  // namespace perfrig::harness
