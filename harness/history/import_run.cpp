#include <fmt/core.h>

#include <algorithm>

#include "harness/history/import.h"
#include "harness/results/row_kinds.h"
#include "harness/results/run_file.h"
#include "harness/results/variant.h"

namespace perfrig::harness {
namespace {

SeriesTraits traits_of(const Key& key) {
  SeriesTraits traits{.unit = key.metric.ends_with("_ns") ? "ns" : "",
                      .exact = is_exact_count(key)};
  // Whether a command's count of calls is exact, only its history can tell.
  if (key.events == 0 && key.metric == "syscalls" && !*traits.exact) traits.exact.reset();
  if (has_tag(key.variant, kEmulatedTag) || may_come_and_go(key)) traits.better = Better::kNeither;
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
               .perf = version_of("perf", "")},
        prefixed_(!options.prefix.empty()) {
    batch_.origin = origin;
  }

  Batch import() && {
    add_measurements();
    add_checks();
    if (!run_.metrics.empty()) batch_.notes.emplace_back("its metrics are not tracked");
    return std::move(batch_);
  }

 private:
  std::string version_of(const std::string& program, const std::string& otherwise) const {
    const auto found = run_.context.versions.find(program);
    return found == run_.context.versions.end() ? otherwise : found->second;
  }

  // A run with several guests names each one's kernel as "guest kernel (TAGS)".
  Build build_on(Source on, std::string_view variant) const {
    Build build = build_;
    if (on != Source::kGuest) return build;
    build.kernel.clear();
    for (const auto& [program, version] : run_.context.versions) {
      if (!program.starts_with("guest kernel")) continue;
      const bool this_guest =
          program == fmt::format("guest kernel ({})", without_tag(variant, kEmulatedTag));
      if (this_guest || build.kernel.empty()) build.kernel = version;
    }
    return build;
  }

  void add(const std::string& name, const SeriesTraits& traits, double value, const Build& build) {
    HistorySeries& series = batch_.series[{name, machine_}];
    series.traits = traits;
    series.points.push_back({when_, value, &*batch_.builds.insert(build).first});
  }

  // "before" and "after" do not tell one job from another. Its command does, or the user's prefix.
  std::string series_of(const Key& key) const {
    const std::string command = prefixed_ ? "" : version_of("command " + key.subject, "");
    return command.empty() ? name(key) : fmt::format("{}, command '{}'", name(key), command);
  }

  void add_measurements() {
    std::map<std::string, double> values;
    for (const Measurement& it : run_.measurements) values[name(it.key)] = it.value;
    for (const Measurement& it : run_.measurements) {
      const std::string series = series_of(it.key);
      const Build build = build_on(it.key.on, it.key.variant);
      add(series, traits_of(it.key), it.value, build);
      const auto naive = values.find(naive_series_name(series));
      if (!has_time_ratio(it.key) || naive == values.end() || naive->second <= 0) continue;
      add(ratio_series_name(series), {.exact = false}, it.value / naive->second, build);
    }
  }

  // A check's series counts its failures. A lone perf, such as "perf 6.1", is left out of the
  // name, so that an upgrade is an event of the same series.
  void add_checks() {
    std::set<std::string> subjects;
    for (const Check& check : run_.checks) subjects.insert(check.subject);
    std::vector<std::string> skipped;
    for (const Check& check : run_.checks) {
      std::string series = fmt::format("check {} on {}", check.name, name(check.on));
      const bool perf = check.subject.starts_with("perf ");
      if (subjects.size() > 1 || !perf) series += ", " + check.subject;
      if (check.result == Result::kSkip) {
        skipped.push_back(series);
        continue;
      }
      Build build = build_on(check.on, "");
      if (perf) build.perf = version_of(check.subject, check.subject.substr(5));
      add(series, {.unit = "failures", .exact = true}, check.result == Result::kFail ? 1 : 0,
          build);
    }
    note_names(batch_, "skipped, so no point", skipped);
  }

  const Run& run_;
  Moment when_;
  std::string machine_;
  Build build_;
  bool prefixed_;
  Batch batch_;
};

}  // namespace

Batch import_run(const Run& run, const std::string& origin, const ImportOptions& options) {
  return RunImporter(run, origin, options).import();
}

}  // namespace perfrig::harness
