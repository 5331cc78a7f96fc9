// perf's JSON files of metrics and events, one CPU model at a time.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/events/catalogue.h"
#include "perfrig/metrics/expression.h"
#include "perfrig/support/file.h"

namespace perfrig {

// Of all the files of one model together.
inline constexpr std::size_t kLargestMetricModel = 8 * kMebibyte;
inline constexpr std::size_t kMostModelEntries = 100'000;
inline constexpr std::size_t kMostModelTerms = 1'000'000;

// When a metric's events may form a group.
enum class MetricGrouping { kAlways, kNever, kWithoutNmiWatchdog, kWithoutSmt };

struct Metric {
  std::string name;
  std::string description;
  std::vector<std::string> groups;
  // The kernel's name for its `Unit`; empty for the core PMU.
  std::string pmu;
  std::string file;
  Expression formula;
  std::optional<Expression> threshold;
  double scale = 1;
  std::string unit;
  MetricGrouping grouping = MetricGrouping::kAlways;
  // A `?` in its events runs over chips, not over a chip's cores.
  bool per_chip = false;
  // As an event's.
  std::string compat;
  // Why its entry was not understood. It then has no formula, and fails whatever uses it.
  std::string fault;
};

struct MetricModel {
  // The file or folder that it came from.
  std::string path;
  std::vector<Metric> metrics;
  std::vector<EventDefinition> events;
  // From metricgroups.json, by the group's name in lower case.
  std::map<std::string, std::string> group_descriptions;
  // Of the entries that inherit from one that was not found, and so may be anything: why.
  std::vector<std::string> orphans;
  // The names of what was not read for want of need, to be offered in place of a misspelt one.
  std::vector<std::string> other_metrics;
  std::vector<std::string> other_events;
  // Some of its entries are for one kind of core, such as cpu_atom.
  bool hybrid = false;
};

struct MetricNeeds {
  // A -M list, and the text of -e options. Either may be empty.
  std::string selection;
  std::string events;
};

// One file, or the .json files directly in a folder. An entry that is not understood gets a
// `fault`. Throws InputError for a file that is no array of entries; a folder that holds only other
// models' folders is refused with their names.
MetricModel load_metrics(const std::string& path);

// The same, but what `needs` cannot reach may be left out, which is far quicker.
MetricModel load_metrics(const std::string& path, const std::optional<MetricNeeds>& needs);

// Adds another model's entries. `whole` keeps its path, if it has one.
void append_metrics(MetricModel& whole, MetricModel more);

// The same for a file's text. Having no place, it cannot inherit through `ArchStdEvent`.
MetricModel parse_metrics(std::string_view json, const std::string& name);

// What load_metrics() can take at or under `path`: a file itself, or else every folder that
// directly holds a .json file, sorted. Never empty; throws InputError.
std::vector<std::string> find_metric_models(const std::string& path);

// The files of all those models.
std::vector<std::string> find_metric_files(const std::string& path);

// Makes the model's events known by name.
void define_events(const MetricModel& model, EventCatalogue& catalogue);

}  // namespace perfrig
