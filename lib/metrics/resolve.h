// From `-M` to metrics that stand alone: other metrics expanded, constants folded, and only the
// events left that the result depends on. It works from names, and needs no PMU.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/metrics/facts.h"
#include "perfrig/metrics/metric_file.h"

namespace perfrig {

inline constexpr std::size_t kMostMetricItems = 1000;
// Of metrics that refer to metrics.
inline constexpr std::size_t kDeepestMetricReference = 256;
// Of all that one selection expands to. A metric counts once in each metric that uses it.
inline constexpr std::size_t kMostSelectedTerms = 2'000'000;
inline constexpr std::size_t kMostSelectedEvents = 100'000;
// Of the different events that has_event() is asked about.
inline constexpr std::size_t kMostEventQuestions = 256;
// Of the metrics that may fail before their selection is refused whole.
inline constexpr std::size_t kMostMetricFaults = 1000;

// A metric that `-M` selects, and the modifiers of an item such as "IPC:k".
struct MetricChoice {
  // A position in MetricModel::metrics.
  std::size_t metric = 0;
  std::string modifiers;

  friend auto operator<=>(const MetricChoice&, const MetricChoice&) = default;
};

struct ResolvedMetric;

// Holds a `-M` list against one model, or against several in turn.
class MetricMatcher {
 public:
  // Throws InputError if the list is empty or too long.
  explicit MetricMatcher(std::string_view list);

  const std::vector<std::string>& items() const { return items_; }

  // What the items select, each once, in their order and then the files'. Perhaps nothing.
  std::vector<MetricChoice> match(const MetricModel& model);

  // Throws InputError, with the nearest known name, for an item that has selected nothing so far.
  void require_every_item(const std::string& path) const;

  // Throws InputError, with the first fault, for an item whose metrics all have one. `metrics` are
  // what became of match(model).
  void require_a_sound_metric(const MetricModel& model,
                              const std::vector<const ResolvedMetric*>& metrics) const;

 private:
  std::vector<std::string> items_;
  std::vector<bool> matched_;
  std::set<std::string> known_;
  std::string first_orphan_;
};

struct ResolvedMetric {
  // An instance of a metric with a `?` has that value as a suffix: "name_0".
  std::string name;
  MetricChoice choice;
  std::string pmu;
  std::string unit;
  double scale = 1;
  // Its constraint lets its events form a group on this machine.
  bool grouped = true;
  // The events that its value needs, each once, in the order of the formula.
  std::vector<std::string> events;
  // The further events that its threshold needs.
  std::vector<std::string> threshold_events;
  // The literals that it needs and the facts lack.
  std::vector<std::string> unknown_literals;
  // Their names are positions in `events` followed by `threshold_events`.
  std::vector<FormulaTerm> formula;
  std::vector<FormulaTerm> threshold;
  // Why it can have no value here. It then has no events and no formula.
  std::string fault;
};

// A metric that has a fault, uses one that has, or is in a cycle gets a `fault`. Throws InputError
// past the limits.
std::vector<ResolvedMetric> resolve_each_metric(const MetricModel& model,
                                                const std::vector<MetricChoice>& choices,
                                                const MetricFacts& facts);

// The same, but the first fault is thrown too.
std::vector<ResolvedMetric> resolve_metrics(const MetricModel& model,
                                            const std::vector<MetricChoice>& choices,
                                            const MetricFacts& facts);

// Matches and resolves a `-M` list. An item that selects nothing is an InputError.
std::vector<ResolvedMetric> select_metrics(const MetricModel& model, std::string_view list,
                                           const MetricFacts& facts);

struct MetricInput {
  // NaN for an event that is unsupported or was not counted. Tool events are in seconds.
  double count = 0;
  // How many PMUs' counts were merged into it.
  double sources = 1;
  // How many counts of a PMU on a CPU or thread were, if not one for each source.
  std::optional<double> sites;
};

struct MetricValue {
  // With its ScaleUnit's factor applied. NaN if it cannot be known.
  double value = 0;
  // Nothing if it has no threshold, or the threshold cannot be known.
  std::optional<bool> past_threshold;
};

// `inputs` follow `events` and then `threshold_events`. Any that are left off are NaN.
MetricValue evaluate_metric(const ResolvedMetric& metric, std::span<const MetricInput> inputs);

}  // namespace perfrig
