#include <fmt/core.h>

#include <algorithm>

#include "harness/history/import.h"
#include "harness/results/run_file.h"
#include "perfrig/counting/strategy.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

bool has_variant_tag(const Key& key, std::string_view tag) {
  return std::ranges::count(split(key.variant, ','), tag) > 0;
}

SeriesTraits traits_of(const Key& key) {
  SeriesTraits traits{.exact = key.on == Source::kSim};
  if (key.metric.ends_with("_ns")) {
    traits.unit = "ns";
    if (has_variant_tag(key, "emulated")) traits.better = Better::kNeither;
  } else if (key.metric.starts_with("syscalls") && key.on != Source::kSim) {
    const bool strategy = std::ranges::count(strategy_names(), key.subject) > 0;
    // Whether a command's count is exact, only its history can tell.
    traits.exact = strategy ? std::optional(!find_strategy(key.subject).threaded) : std::nullopt;
  }
  return traits;
}

class RunImporter {
 public:
  RunImporter(const Run& run, const std::string& origin, const ImportOptions& options)
      : run_(run),
        when_(context_moment(run.context.date, origin, options.date_order)),
        machine_(run.context.machine_key.empty() ? options.machine : run.context.machine_key),
        build_{.commit = run.context.commit.empty() ? options.commit : run.context.commit,
               .kernel = run.context.kernel.empty() ? options.kernel : run.context.kernel,
               .perf = version_of("perf")} {
    batch_.origin = origin;
  }

  Batch import() && {
    add_measurements();
    add_checks();
    if (!run_.metrics.empty()) batch_.notes.emplace_back("its metrics are not tracked");
    return std::move(batch_);
  }

 private:
  std::string version_of(const std::string& program) const {
    const auto found = run_.context.versions.find(program);
    return found == run_.context.versions.end() ? "" : found->second;
  }

  Build build_on(Source on) const {
    Build build = build_;
    const std::string guest = version_of("guest kernel");
    if (on == Source::kGuest && !guest.empty()) build.kernel = guest;
    return build;
  }

  void add(const std::string& name, const SeriesTraits& traits, double value, const Build& build) {
    HistorySeries& series = batch_.series[{name, machine_}];
    series.traits = traits;
    series.points.push_back({when_, value, &*batch_.builds.insert(build).first});
  }

  void add_measurements() {
    std::map<std::string, double> values;
    for (const Measurement& it : run_.measurements) values[name(it.key)] = it.value;
    for (const Measurement& it : run_.measurements) {
      const std::string series = name(it.key);
      const SeriesTraits traits = traits_of(it.key);
      add(series, traits, it.value, build_on(it.key.on));
      if (it.key.metric != "time_ns" || it.key.subject == "naive" || traits.better) continue;
      const auto naive = values.find(naive_series_name(series));
      if (naive == values.end() || naive->second <= 0) continue;
      add(ratio_series_name(series), {.exact = false}, it.value / naive->second,
          build_on(it.key.on));
    }
  }

  // A check's series counts its failures. A lone subject, such as "perf 6.1", is left out of the
  // name, so that an upgrade is an event of the same series.
  void add_checks() {
    std::set<std::string> subjects;
    for (const Check& check : run_.checks) subjects.insert(check.subject);
    std::vector<std::string> skipped;
    for (const Check& check : run_.checks) {
      std::string series = fmt::format("check {} on {}", check.name, name(check.on));
      if (subjects.size() > 1) series += ", " + check.subject;
      if (check.result == Result::kSkip) {
        skipped.push_back(series);
        continue;
      }
      Build build = build_on(check.on);
      if (check.subject.starts_with("perf ")) build.perf = check.subject.substr(5);
      add(series, {.unit = "failures", .exact = true}, check.result == Result::kFail ? 1 : 0,
          build);
    }
    note_names(batch_, "skipped, so no point", skipped);
  }

  const Run& run_;
  Moment when_;
  std::string machine_;
  Build build_;
  Batch batch_;
};

}  // namespace

Batch import_run(const Run& run, const std::string& origin, const ImportOptions& options) {
  return RunImporter(run, origin, options).import();
}

}  // namespace perfrig::harness
