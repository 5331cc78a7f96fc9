#include <fmt/format.h>

#include <algorithm>

#include "harness/results/names.h"
#include "harness/results/row_index.h"
#include "harness/track/import.h"
#include "harness/track/version1.h"

namespace perfrig::harness {
namespace {

SeriesTraits traits_of(const Key& key) {
  SeriesTraits traits{.unit = key.metric.is_time() ? "ns" : key.metric.unit,
                      .exact = is_exact_count(key)};
  // Whether a command's count of calls is exact, only its history can tell.
  if (key.events == 0 && key.metric == Quantity::kSyscalls && !*traits.exact) traits.exact.reset();
  if (key.variant.emulated || is_optional_row(key)) traits.better = Better::kNeither;
  return traits;
}

std::string version_in(const Run& run, const std::string& entry,
                       const std::string& otherwise = "") {
  const auto found = run.versions.find(entry);
  return found == run.versions.end() ? otherwise : found->second;
}

// A run of checks names its guests' kernels by shape alone, and they are all one.
std::string guest_kernel(const Run& run, const Variant& variant) {
  const auto first = run.versions.lower_bound(kGuestKernel);
  const bool has_any = first != run.versions.end() && first->first.starts_with(kGuestKernel);
  return version_in(run, guest_entry(kGuestKernel, variant), has_any ? first->second : "");
}

// "before" and "after" do not tell one job from another. Its command does, or the user's prefix.
std::string series_of(const Key& key, const Run& run, const ImportOptions& options) {
  const std::string command =
      options.prefix.empty() ? version_in(run, command_entry(key.subject)) : "";
  return command.empty() ? name(key) : fmt::format("{}, command '{}'", name(key), command);
}

// The run's `versions` has an entry for each subject that is a perf.
std::optional<std::string> perf_version_of(const Run& run, const std::string& subject) {
  if (run.versions.contains(subject)) return run.versions.at(subject);
  return run.binaries.empty() ? unlisted_perf_version(subject) : std::nullopt;
}

// The figure of --before that a figure of --after is tracked as a ratio to. Counts need none.
std::optional<Key> before_key(Key key) {
  const bool varies = key.metric.is_time() || key.metric.kind == Quantity::kReported;
  if (key.subject != kAfter || !varies || is_optional_row(key) || key.variant.emulated)
    return std::nullopt;
  key.subject = kBefore;
  return key;
}

// As "after/before total time_ns on host, ..., command 'new' against 'old'".
std::string command_ratio_series(Key key, const Run& run, const ImportOptions& options) {
  key.subject = fmt::format("{}/{}", kAfter, kBefore);
  const std::string after = version_in(run, command_entry(kAfter));
  if (!options.prefix.empty() || after.empty()) return name(key);
  return fmt::format("{}, command '{}' against '{}'", name(key), after,
                     version_in(run, command_entry(kBefore)));
}

// An unfinished run counts as one more check.
std::vector<Check> tracked_checks(const Run& run) {
  std::vector<Check> checks = run.checks;
  if (!run.unfinished.empty()) {
    checks.push_back(
        as_check(std::ranges::max(run.unfinished, {}, &Unfinished::cause), run.context.command));
  }
  return checks;
}

}  // namespace

Batch import_run(const Run& run, const std::string& origin, const ImportOptions& options) {
  const Context& context = run.context;
  const Moment when = context_moment(context.date, origin, options.date_order);
  const std::string machine = context.machine_key.empty() ? options.machine : context.machine_key;
  const std::string commit = context.commit.empty() ? options.commit : context.commit;
  const std::string kernel = context.kernel.empty() ? options.kernel : context.kernel;
  const auto build_on = [&](Place on, const Variant& variant) {
    return Build{.commit = commit,
                 .kernel = on == Place::kGuest ? guest_kernel(run, variant) : kernel,
                 .perf = version_in(run, "perf")};
  };
  Batch batch;
  batch.origin = origin;
  const auto add = [&](const std::string& name, const SeriesTraits& traits, double value,
                       const Build& build, Better better = Better::kLower, Spread spread = {}) {
    HistorySeries& series = batch.series[{name, machine}];
    series.traits = traits;
    series.points.push_back({when, value, &*batch.builds.insert(build).first, spread});
    series.likely_better = better;
  };

  const RowIndex rows(run);
  for (const auto& [key, value, samples] : run.measurements) {
    Build build = build_on(key.on, key.variant);
    if (is_of_a_build(key)) build.perf = version_in(run, key.subject);
    const Better better = key.metric.higher_is_better ? Better::kHigher : Better::kLower;
    add(series_of(key, run, options), traits_of(key), value, build, better, spread_of(samples));
    if (const std::optional<Key> before = before_key(key); before && rows.value(*before) > 0) {
      add(command_ratio_series(key, run, options),
          {.exact = false,
           .ratio = {series_of(key, run, options), series_of(*before, run, options)}},
          value / *rows.value(*before), build, better);
    }
    const double naive = rows.value(naive_key(key)).value_or(0);
    if (!has_time_ratio(key) || naive <= 0) continue;
    Key ratio = key;
    ratio.subject += std::string("/") + kNaive;
    add(name(ratio), {.exact = false, .ratio = {name(key), name(naive_key(key))}}, value / naive,
        build);
  }

  // A check's series counts its failures. A lone perf, such as "perf 6.1", is left out of the
  // name, so that an upgrade is an event of the same series.
  std::set<std::string> subjects;
  for (const Check& check : run.checks) subjects.insert(check.subject);
  std::vector<std::string> skipped;
  for (const Check& check : tracked_checks(run)) {
    std::string series = fmt::format("check {} on {}", check.name, name(check.on));
    const std::optional<std::string> perf = perf_version_of(run, check.subject);
    if (subjects.size() > 1 || !perf) series += ", " + check.subject;
    if (check.result == Result::kSkip) {
      skipped.push_back(series);
      batch.gaps.push_back({{series, machine}, when});
      continue;
    }
    Build build = build_on(check.on, {});
    if (perf) build.perf = *perf;
    add(series, {.unit = "failures", .exact = true}, check.result == Result::kFail ? 1 : 0, build);
  }
  if (batch.series.empty() && !run.unfinished.empty())
    batch.gaps.push_back({{"", machine}, when, Gap::Of::kRun});
  note_names(batch, "skipped, so no point", skipped);
  if (!run.metrics.empty()) batch.notes.emplace_back("its metrics are not tracked");
  return batch;
}

}  // namespace perfrig::harness
