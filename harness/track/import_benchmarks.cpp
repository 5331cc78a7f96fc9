// Google Benchmark's results, as its JSON has them. A benchmark gives one point of each figure: its
// repetitions' median.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/statistics/robust.h"
#include "harness/system/unicode.h"
#include "harness/track/benchmark_text.h"
#include "harness/track/direction.h"
#include "harness/track/import.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using BenchmarkJson = nlohmann::json;

std::string text_field(const BenchmarkJson& object, const char* name) {
  const auto found = object.find(name);
  if (found == object.end() || found->is_null()) return "";
  // A script that rewrote 8 as 8.0 has not made it another machine.
  if (found->is_number_float()) return fmt::format("{}", found->get<double>());
  return found->is_string() ? found->get<std::string>() : found->dump();
}

// The file has no CPU model, so the count and the caches stand in for it.
std::string benchmark_machine(const BenchmarkJson& context) {
  std::vector<std::string> parts;
  if (context.contains("num_cpus")) parts.push_back(text_field(context, "num_cpus") + " CPUs");
  for (const BenchmarkJson& cache : context.value("caches", BenchmarkJson::array())) {
    if (text_field(cache, "type") == "Instruction") continue;
    const auto bytes = parse_number<double>(text_field(cache, "size"));
    if (bytes)
      parts.push_back(fmt::format("L{} {:.0f} KiB", text_field(cache, "level"), *bytes / 1024));
  }
  return join(parts, ", ");
}

struct RowKind {
  std::string benchmark;
  // Empty for a repetition; else "mean", "stddev", "BigO" and so on.
  std::string aggregate;
};

RowKind kind_of_row(const BenchmarkJson& row) {
  const std::string name = text_field(row, "name");
  const std::string type = text_field(row, "run_type");
  RowKind kind{text_field(row, "run_name"), text_field(row, "aggregate_name")};
  // Files from before 2018 say it in the name alone.
  if (type != "iteration" && kind.aggregate.empty()) {
    for (const std::string suffix : {"mean", "median", "stddev", "cv", "BigO", "RMS"}) {
      if (!name.ends_with("_" + suffix)) continue;
      return {name.substr(0, name.size() - suffix.size() - 1), suffix};
    }
    if (type == "aggregate") kind.aggregate = "aggregate";
  }
  if (kind.benchmark.empty()) kind.benchmark = name;
  return kind;
}

bool is_bookkeeping(std::string_view field) {
  constexpr auto kFields =
      std::to_array<std::string_view>({"family_index", "per_family_instance_index", "repetitions",
                                       "repetition_index", "threads", "iterations"});
  return std::ranges::count(kFields, field) > 0;
}

bool is_benchmark_time(std::string_view field) {
  return field == "real_time" || field == "cpu_time";
}

struct BenchmarkFigure {
  std::string field;
  std::vector<double> repetitions;
  std::optional<double> median;
  std::optional<double> mean;
  // From the row of the standard deviation.
  Spread spread;
  bool is_rate = false;
};

class BenchmarkImporter {
 public:
  explicit BenchmarkImporter(const std::string& origin) {
    batch_.origin = origin;
    batch_.has_common_names = true;
  }

  void read_row(const BenchmarkJson& row) {
    const std::string name = text_field(row, "name");
    if (name.empty()) refuse("has no name");
    const RowKind kind = kind_of_row(row);
    if (text_field(row, "error_occurred") == "true") {
      silent_.insert(kind.benchmark);
      failed_.push_back(name + " (" + text_field(row, "error_message") + ")");
    } else if (text_field(row, "skipped") == "true") {
      silent_.insert(kind.benchmark);
      skipped_.push_back(name + " (" + text_field(row, "skip_message") + ")");
    } else if (kind.aggregate.empty() || kind.aggregate == "median" || kind.aggregate == "mean") {
      read_figures(row, kind);
    } else {
      if (kind.aggregate == "stddev") read_deviations(row, kind);
      (kind.aggregate == "BigO" || kind.aggregate == "RMS" ? fits_ : spreads_).push_back(name);
    }
    ++row_;
  }

  Batch finish(const std::string& machine, Moment when, const Build& build,
               const std::string& program) && {
    const Build* shared = &*batch_.builds.insert(build).first;
    for (const auto& [name, figure] : figures_) {
      HistorySeries& series = batch_.series[{name, machine}];
      series.program = program;
      if (is_benchmark_time(figure.field)) {
        series.traits.unit = "ns";
      } else if (figure.is_rate || figure.field.ends_with("_per_second") ||
                 figure.field.ends_with("/s")) {
        series.traits = {.unit = "/s", .exact = false};
      }
      series.likely_better = likely_better(figure.field, series.traits.unit);
      const double value = !figure.repetitions.empty() ? median(figure.repetitions)
                           : figure.median             ? *figure.median
                                                       : *figure.mean;
      series.points.push_back(
          {when, value, shared,
           figure.repetitions.empty() ? figure.spread : spread_of(figure.repetitions)});
    }
    for (const std::string& name : silent_)
      batch_.gaps.push_back({{name + " ", machine}, when, Gap::Of::kBenchmark});
    if (row_ == 0) batch_.gaps.push_back({{"", machine}, when, Gap::Of::kRun});
    note_names(batch_, "ended in an error, so no point", failed_);
    note_names(batch_, "skipped, so no point", skipped_);
    note_names(batch_, "NaN, infinite or rounded to nothing, so no point", not_finite_);
    note_names(batch_, "complexity fits, which are not times and are not tracked", fits_);
    note_names(batch_, "statistics of repetitions, which are not tracked", spreads_);
    return with_finite_values(std::move(batch_));
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(fmt::format("{}: benchmarks[{}] {}", batch_.origin, row_, cause));
  }

  // Two benchmarks may be registered under one name; they are not repetitions of each other.
  std::string distinct_name(const std::string& benchmark, const BenchmarkJson& row) {
    auto& seen = instances_[benchmark];
    const std::string instance =
        text_field(row, "family_index") + "/" + text_field(row, "per_family_instance_index");
    const std::size_t number = seen.emplace(instance, seen.size() + 1).first->second;
    return number == 1 ? benchmark : fmt::format("{} #{}", benchmark, number);
  }

  void read_figures(const BenchmarkJson& row, const RowKind& kind) {
    const std::string unit = row.contains("time_unit") ? text_field(row, "time_unit") : "ns";
    const std::optional<double> nanoseconds = nanoseconds_in(unit);
    if (!nanoseconds) refuse("has the time_unit " + quote_input(unit) + ", not ns, us, ms or s");
    if (!row.contains("real_time") && !row.contains("cpu_time"))
      refuse("has no real_time or cpu_time");
    const std::string benchmark = distinct_name(kind.benchmark, row);
    for (const auto& [field, json] : row.items()) {
      const bool time = is_benchmark_time(field);
      if (is_bookkeeping(field)) continue;
      if (!json.is_number() && !json.is_null()) {
        if (time) refuse("has a " + field + " that is not a number");
        continue;
      }
      const double value = json.is_null() ? NAN : json.get<double>() * (time ? *nanoseconds : 1);
      if (!std::isfinite(value)) {
        silent_.insert(kind.benchmark);
        not_finite_.push_back(fmt::format("{} {}", text_field(row, "name"), field));
        continue;
      }
      BenchmarkFigure& figure = figures_[fmt::format("{} {}", benchmark, field)];
      figure.field = field;
      figure.is_rate = row.contains(kRateFields) && row[kRateFields].contains(field);
      if (kind.aggregate.empty()) {
        figure.repetitions.push_back(value);
      } else {
        (kind.aggregate == "median" ? figure.median : figure.mean) = value;
      }
    }
  }

  // Such a row gives the number of repetitions as its iterations.
  void read_deviations(const BenchmarkJson& row, const RowKind& kind) {
    const int count = parse_number<int>(text_field(row, row.contains("repetitions") ? "repetitions"
                                                                                    : "iterations"))
                          .value_or(0);
    const double nanoseconds = nanoseconds_in(text_field(row, "time_unit")).value_or(1);
    if (count < 2 || count > kMostRepetitions) return;
    const std::string benchmark = distinct_name(kind.benchmark, row);
    for (const auto& [field, json] : row.items()) {
      const auto figure = figures_.find(fmt::format("{} {}", benchmark, field));
      if (figure == figures_.end() || !json.is_number()) continue;
      figure->second.spread = {
          count, std::abs(json.get<double>()) * (is_benchmark_time(field) ? nanoseconds : 1)};
    }
  }

  Batch batch_;
  std::size_t row_ = 0;
  std::map<std::string, BenchmarkFigure> figures_;
  std::map<std::string, std::map<std::string, std::size_t>> instances_;
  std::set<std::string> silent_;
  std::vector<std::string> failed_;
  std::vector<std::string> skipped_;
  std::vector<std::string> not_finite_;
  std::vector<std::string> fits_;
  std::vector<std::string> spreads_;
};

}  // namespace

Batch import_benchmarks(const BenchmarkJson& document, const std::string& origin,
                        const ImportOptions& options) {
  BenchmarkJson context = document.value("context", BenchmarkJson());
  if (context.is_null()) context = BenchmarkJson::object();
  if (!context.is_object()) throw InputError(origin + ": context is not an object");
  const Moment when = context.contains("date")
                          ? context_moment(text_field(context, "date"), origin, options.date_order)
                          : date_for_undated(origin, options, "has no context.date");
  // --benchmark_context=commit=ID and the like put these there.
  const auto stated = [&](const char* field, const std::string& otherwise) {
    return context.contains(field) ? text_field(context, field) : otherwise;
  };
  BenchmarkImporter importer(origin);
  for (const BenchmarkJson& row : document["benchmarks"]) importer.read_row(row);
  return std::move(importer).finish(
      stated("machine_key", options.machine.empty() ? benchmark_machine(context) : options.machine),
      when,
      {stated("commit", options.commit), stated("kernel", options.kernel), stated("perf", "")},
      std::filesystem::path(text_field(context, "executable")).filename());
}

}  // namespace perfrig::harness
