// Holds the metrics of `perfrig stat` against perf 7.3's on a simulated machine.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/sim/machine_files.h"
#include "harness/snapshots/built_in.h"
#include "harness/system/mounts.h"
#include "perfrig/metrics/mapfile.h"
#include "suites/support/builds.h"

namespace perfrig::harness {

// The arch folder that scripts/fetch-metrics has fetched; empty if it has not.
inline std::string fetched_metrics(const std::string& series) {
  const Finished found =
      run_command({.arguments = {source_path("scripts/fetch-metrics"), "--cached", series}});
  return found.ok() ? std::string(trim(found.out)) : "";
}

// What `stat -a -j -M NAME` printed.
struct PrintedMetric {
  // Those that are numbers, ascending. A hybrid machine has one for each kind of core.
  std::vector<double> values;
  std::optional<double> seconds;
  // Of its events but duration_time: cpu_atom, cpu_core, or "" for any other PMU.
  std::set<std::string> kinds;
  std::string text;
};

// Whether each of the first's values is one of the second's. Both print six decimals.
inline bool is_among(const PrintedMetric& some, const PrintedMetric& all) {
  return std::ranges::all_of(some.values, [&](double x) {
    return std::ranges::any_of(
        all.values, [&](double y) { return std::abs(x - y) <= 2e-6 + 1e-9 * std::abs(x); });
  });
}

inline bool agree(const PrintedMetric& a, const PrintedMetric& b) {
  return a.values.size() == b.values.size() && is_among(a, b) && is_among(b, a);
}

class MetricsBesidePerf {
 public:
  // Without `arch`, perfrig has its built-in metrics alone.
  explicit MetricsBesidePerf(std::string machine, const std::string& arch = "")
      : machine_(std::move(machine)) {
    if (arch.empty()) return;
    // An x86 perf has no other architecture's models.
    files_ = scratch_.path();
    const Finished linked = run_command({{"cp", "-rs", arch + "/x86", arch + "/common", files_}});
    EXPECT_TRUE(linked.ok()) << linked.err;
    model_ = find_model_of({files_ + "/x86"}, perf_cpuid(*built_in_machine(machine_)));
  }

  std::set<std::string> perfs_names() const {
    std::set<std::string> names;
    for (const auto& entry : nlohmann::json::parse(run({perf_, "list", "--json", "metric"}).out)) {
      if (entry.contains("MetricName")) names.insert(entry["MetricName"].get<std::string>());
    }
    return names;
  }

  PrintedMetric perfs(const std::string& name) const {
    return stat({perf_, "stat", "--metric-no-threshold"}, name);
  }

  // The simulator's counts are the same for both, but time is real. So with files, `seconds` takes
  // the place of duration_time, as a metric of that name.
  PrintedMetric ours(const std::string& name, std::optional<double> seconds = {}) const {
    if (files_.empty()) return stat({perfrig_program(), "stat"}, name);
    std::vector<std::string> entries;
    for (const char* unit : {"cpu", "cpu_core", "cpu_atom", "L3PMC", "DFPMC", "UMCPMC"}) {
      if (!seconds) break;
      entries.push_back(
          fmt::format(R"({{"MetricName": "duration_time", "MetricExpr": "{}", "Unit": "{}"}})",
                      *seconds, unit));
    }
    for (const std::string& folder : {files_ + "/common/common", model_.value_or(files_)}) {
      write_file_in_place(folder + "/time.json", "[" + join(entries, ",") + "]");
    }
    return stat({perfrig_program(), "stat", "--metrics-file", files_}, name);
  }

  // What perfrig needs for the metric, where the machine does not give the TSC's frequency.
  bool needs_tsc_frequency(const std::string& name) const {
    const Finished done =
        run_perfrig({"metrics", files_, "--machine", machine_, "-a", "-M", name, "--json", "-"});
    return done.out.find("#system_tsc_freq") != std::string::npos;
  }

 private:
  Finished run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(),
                     {perfrig_program(), "simulate", "--machine", machine_, "--"});
    return run_command({.arguments = arguments,
                        .environment = {{"LC_ALL", "C"}, {"PERF_CPUID", std::nullopt}},
                        .before_exec = keep_mounts_private});
  }

  PrintedMetric stat(std::vector<std::string> arguments, const std::string& name) const {
    arguments.insert(arguments.end(), {"-a", "-j", "-M", name, "true"});
    PrintedMetric printed{.text = run(arguments).err};
    for (const std::string_view line : split(printed.text, '\n')) {
      const auto row = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
      if (!row.is_object()) continue;
      const auto number = [&](const char* key) {
        return parse_number<double>(row.value(key, "")).value_or(NAN);
      };
      if (row.value("event", "") == "duration_time")
        printed.seconds = number("counter-value") / 1e9;
      if (const std::string event = row.value("event", "duration_time"); event != "duration_time") {
        printed.kinds.insert(event.starts_with("cpu_") ? event.substr(0, event.find('/')) : "");
      }
      const std::string title = to_lower(row.value("metric-unit", ""));
      if (std::ranges::count(words(title), to_lower(name)) > 0 &&
          std::isfinite(number("metric-value"))) {
        printed.values.push_back(number("metric-value"));
      }
    }
    std::ranges::sort(printed.values);
    return printed;
  }

  std::string machine_;
  std::string perf_ = fetched_perf("7.3");
  ScratchFolder scratch_;
  std::string files_;
  std::optional<std::string> model_;
};

}  // namespace perfrig::harness

#define SKIP_WITHOUT_METRICS(series)                                \
  if (::perfrig::harness::fetched_metrics(series).empty())          \
  GTEST_SKIP() << "there are no metric files of Linux " << (series) \
               << "; run scripts/fetch-metrics " << (series)
