#include "perfrig/metrics/resolve.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <unordered_map>
#include <utility>

#include "perfrig/metrics/event_name.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

constexpr double kUnknowable = std::numeric_limits<double>::quiet_NaN();

std::string metric_fault(const Metric& metric, const std::string& cause) {
  return metric.file + ": metric '" + metric.name + "': " + cause;
}

[[noreturn]] void refuse_metric(const Metric& metric, const std::string& cause) {
  throw InputError(metric_fault(metric, cause));
}

// The folded formulas of a model, in one pool of terms. A metric is folded once and then shared,
// so the pool stays as small as the files even where the expanded text would double at each level.
class FoldedFormulas {
 public:
  FoldedFormulas(const MetricModel& model, const MetricFacts& facts)
      : model_(model), facts_(facts), states_(model.metrics.size()) {
    for (std::size_t i = 0; i < model.metrics.size(); ++i) {
      const Metric& metric = model.metrics[i];
      const std::string key = reference_key(metric, metric.name);
      by_name_.emplace(key, i);
      by_name_.emplace(key + '\n' + std::to_string(file_number(metric)), i);
    }
  }

  // Why the metric cannot be folded; null if it can.
  const std::string* fault(std::size_t index) {
    formula(index);
    return states_[index].fault;
  }

  // Each gives the position of the formula's last term.
  std::uint32_t formula(std::size_t index) {
    State& state = states_[index];
    if (state.root) return *state.root;
    const Metric& metric = model_.metrics[index];
    if (!metric.fault.empty()) state.fault = &metric.fault;
    if (state.fault == nullptr) note_cycle(index);
    if (state.fault != nullptr) return add({.number = kUnknowable});
    path_.push_back(index);
    refuse_depth(path_.size() - 1);
    state.root = fold(metric.formula, metric, state.height);
    path_.pop_back();
    return *state.root;
  }

  // A metric with a fault is NaN in it.
  std::uint32_t threshold(std::size_t index) {
    State& state = states_[index];
    const Metric& metric = model_.metrics[index];
    std::size_t height = 0;
    if (!state.threshold) state.threshold = fold(*metric.threshold, metric, height);
    return *state.threshold;
  }

  // A term's name is an event or, in a kLiteral, a literal that the facts lack.
  const std::vector<FormulaTerm>& terms() const { return terms_; }
  const std::string& name(const FormulaTerm& term) const { return *names_[term.name]; }

 private:
  struct State {
    std::optional<std::uint32_t> root;
    std::optional<std::uint32_t> threshold;
    // The longest chain of references below it.
    std::size_t height = 0;
    const std::string* fault = nullptr;
  };

  static std::string reference_key(const Metric& from, const std::string& name) {
    return from.pmu + '\n' + to_lower(name);
  }

  std::size_t file_number(const Metric& metric) {
    return files_.try_emplace(metric.file, files_.size()).first->second;
  }

  // A folder may hold one name twice; the nearer definition is meant.
  std::optional<std::size_t> metric_called(const Metric& from, const std::string& name) {
    const std::string key = reference_key(from, name);
    const auto anywhere = by_name_.find(key);
    if (anywhere == by_name_.end()) return std::nullopt;
    const auto beside = by_name_.find(key + '\n' + std::to_string(file_number(from)));
    return (beside != by_name_.end() ? beside : anywhere)->second;
  }

  void note_cycle(std::size_t index) {
    auto step = std::find(path_.begin(), path_.end(), index);
    if (step == path_.end()) return;
    std::string cycle;
    for (; step != path_.end(); ++step) cycle += model_.metrics[*step].name + " -> ";
    const Metric& metric = model_.metrics[index];
    const std::string cause = "it refers to itself in a cycle: " + cycle + metric.name;
    if (cycles_.size() == kMostMetricFaults) refuse_metric(metric, cause);
    states_[index].fault = &cycles_.emplace_back(metric_fault(metric, cause));
  }

  void refuse_depth(std::size_t depth) const {
    if (depth <= kDeepestMetricReference) return;
    refuse_metric(model_.metrics[path_.front()],
                  "its references to metrics are nested deeper than the limit of " +
                      std::to_string(kDeepestMetricReference) + " levels");
  }

  std::uint32_t add(const FormulaTerm& term) {
    terms_.push_back(term);
    return static_cast<std::uint32_t>(terms_.size() - 1);
  }

  std::uint32_t add_named(Operation operation, const std::string& name) {
    names_.push_back(&name);
    return add({.operation = operation, .name = static_cast<std::uint32_t>(names_.size() - 1)});
  }

  bool has_event(const Metric& metric, const std::string& event) {
    const auto [answer, added] = answers_.try_emplace({event, metric.pmu}, false);
    if (answers_.size() > kMostEventQuestions) {
      refuse_metric(metric, "has_event() is asked about more events than the limit of " +
                                std::to_string(kMostEventQuestions));
    }
    if (!added || !facts_.has_event) return answer->second;
    try {
      answer->second = facts_.has_event(event, metric.pmu);
    } catch (const InputError&) {
      // It is there but not understood, which fails the metric if that goes on to use it.
      answer->second = true;
    }
    return answer->second;
  }

  std::uint32_t fold_name(Operation operation, const std::string& name, const Metric& metric,
                          std::size_t& height) {
    if (operation == Operation::kHasEvent)
      return add({.number = has_event(metric, name) ? 1. : 0.});
    if (operation == Operation::kCpuidMatches) {
      return add({.number = cpuid_matches(name, facts_.cpuid) ? 1. : 0.});
    }
    if (operation == Operation::kLiteral) {
      const auto known = facts_.literals.find(name);
      if (known != facts_.literals.end()) return add({.number = known->second});
    }
    const auto other = operation == Operation::kName ? metric_called(metric, name) : std::nullopt;
    if (!other) return add_named(operation, name);
    const std::uint32_t root = formula(*other);
    height = std::max(height, states_[*other].height + 1);
    // The other may have been folded earlier, so the path alone does not show the depth.
    if (path_.empty()) return root;
    refuse_depth(height);
    const std::string*& fault = states_[path_.back()].fault;
    if (fault == nullptr) fault = states_[*other].fault;
    return root;
  }

  std::uint32_t fold_operator(const FormulaTerm& term) {
    std::array<double, 3> values{};
    bool constant = true;
    for (std::size_t i = 0; i < operand_count(term.operation); ++i) {
      const FormulaTerm& operand = terms_[term.operands.at(i)];
      constant = constant && operand.operation == Operation::kNumber;
      values.at(i) = operand.operation == Operation::kNumber ? operand.number : kUnknowable;
    }
    if (term.operation == Operation::kConditional && !std::isnan(values[1])) {
      return term.operands[values[1] != 0 ? 0 : 2];
    }
    // `0 * x` keeps x on purpose: files use it to bring a group's leader in.
    return add(constant ? FormulaTerm{.number = apply_operation(term.operation, values)} : term);
  }

  std::uint32_t fold(const Expression& expression, const Metric& metric, std::size_t& height) {
    std::vector<std::uint32_t> places;
    places.reserve(expression.terms.size());
    for (FormulaTerm term : expression.terms) {
      const std::size_t operands = operand_count(term.operation);
      for (std::size_t i = 0; i < operands; ++i) term.operands.at(i) = places[term.operands.at(i)];
      if (operands > 0) {
        places.push_back(fold_operator(term));
      } else if (term.operation == Operation::kNumber) {
        places.push_back(add(term));
      } else {
        places.push_back(fold_name(term.operation, expression.names[term.name], metric, height));
      }
    }
    return places.back();
  }

  const MetricModel& model_;
  const MetricFacts& facts_;
  std::vector<State> states_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::unordered_map<std::string_view, std::size_t> files_;
  std::map<std::pair<std::string, std::string>, bool> answers_;
  // The metrics being folded, outermost first.
  std::vector<std::size_t> path_;
  std::deque<std::string> cycles_;
  std::vector<FormulaTerm> terms_;
  std::vector<const std::string*> names_;
};

bool may_group(MetricGrouping grouping, const MetricFacts& facts) {
  if (grouping == MetricGrouping::kWithoutNmiWatchdog) return !facts.nmi_watchdog;
  if (grouping != MetricGrouping::kWithoutSmt) return grouping == MetricGrouping::kAlways;
  const auto smt = facts.literals.find("#smt_on");
  return smt != facts.literals.end() && smt->second == 0;
}

// Copies out of the pool what each metric reaches, and so finds the events that it needs.
class MetricResolver {
 public:
  MetricResolver(const MetricModel& model, const MetricFacts& facts)
      : model_(model), facts_(facts), folded_(model, facts) {}

  void resolve(const MetricChoice& choice, std::vector<ResolvedMetric>& results) {
    const Metric& metric = model_.metrics.at(choice.metric);
    ResolvedMetric first = instance(choice, 0);
    if (!has_parameter_) return results.push_back(std::move(first));
    const std::size_t count = metric.per_chip ? facts_.chips : facts_.cores_per_chip;
    for (std::size_t value = 0; value < count; ++value) {
      results.push_back(instance(choice, value));
      results.back().name += "_" + std::to_string(value);
    }
  }

 private:
  ResolvedMetric instance(const MetricChoice& choice, std::size_t parameter) {
    const Metric& metric = model_.metrics[choice.metric];
    current_ = {.name = metric.name,
                .choice = choice,
                .pmu = metric.pmu,
                .unit = metric.unit,
                .scale = metric.scale,
                .grouped = may_group(metric.grouping, facts_)};
    parameter_ = std::to_string(parameter);
    has_parameter_ = false;
    event_places_.clear();
    if (const std::string* fault = folded_.fault(choice.metric)) {
      if (++faults_ > kMostMetricFaults) throw InputError(*fault);
      current_.fault = *fault;
      return std::move(current_);
    }
    current_.formula = extract(folded_.formula(choice.metric), current_.events);
    if (metric.threshold) {
      current_.threshold = extract(folded_.threshold(choice.metric), current_.threshold_events);
    }
    return std::move(current_);
  }

  void spend(std::size_t& spent, std::size_t amount, std::size_t limit, const char* what) const {
    spent += amount;
    if (spent <= limit) return;
    refuse_metric(model_.metrics[current_.choice.metric],
                  "with it the selection expands past the limit of " + std::to_string(limit) + " " +
                      what + "; select fewer metrics with -M");
  }

  std::uint32_t event_place(const std::string& written, std::vector<std::string>& events) {
    // A long name costs as much time as several terms.
    constexpr std::size_t kBytesPerTerm = 16;
    spend(terms_spent_, written.size() / kBytesPerTerm, kMostSelectedTerms, "terms");
    std::string name;
    for (const char letter : written) {
      has_parameter_ = has_parameter_ || letter == '?';
      letter == '?' ? name += parameter_ : name += letter;
    }
    name = with_event_modifiers(std::move(name), current_.choice.modifiers);
    const auto [place, added] =
        event_places_.try_emplace(event_name_key(name), event_places_.size());
    if (added) {
      spend(events_spent_, 1, kMostSelectedEvents, "events");
      events.push_back(std::move(name));
    }
    return static_cast<std::uint32_t>(place->second);
  }

  FormulaTerm copy(FormulaTerm term, std::vector<std::string>& events) {
    spend(terms_spent_, 1, kMostSelectedTerms, "terms");
    for (std::size_t i = 0; i < operand_count(term.operation); ++i) {
      term.operands.at(i) = copies_[term.operands.at(i)].place;
    }
    if (term.operation == Operation::kName || term.operation == Operation::kSourceCount ||
        term.operation == Operation::kSiteCount) {
      term.name = event_place(folded_.name(term), events);
    } else if (term.operation == Operation::kLiteral) {
      std::vector<std::string>& unknown = current_.unknown_literals;
      if (std::find(unknown.begin(), unknown.end(), folded_.name(term)) == unknown.end()) {
        unknown.push_back(folded_.name(term));
      }
      return {.number = kUnknowable};
    }
    return term;
  }

  // Depth first and left to right, with a stack of its own: a sum is as deep as it is long.
  std::vector<FormulaTerm> extract(std::uint32_t root, std::vector<std::string>& events) {
    const std::vector<FormulaTerm>& pool = folded_.terms();
    copies_.resize(pool.size());
    ++pass_;
    std::vector<FormulaTerm> terms;
    for (std::vector<std::uint32_t> stack{root}; !stack.empty();) {
      const FormulaTerm& term = pool[stack.back()];
      const std::span operands(term.operands.data(), operand_count(term.operation));
      const auto missing = std::find_if(operands.begin(), operands.end(), [&](std::uint32_t at) {
        return copies_[at].pass != pass_;
      });
      if (missing != operands.end()) {
        stack.push_back(*missing);
        continue;
      }
      terms.push_back(copy(term, events));
      copies_[stack.back()] = {pass_, static_cast<std::uint32_t>(terms.size() - 1)};
      stack.pop_back();
    }
    return terms;
  }

  // Where a term of the pool was last copied to, and in which call of extract().
  struct Copy {
    std::uint32_t pass = 0;
    std::uint32_t place = 0;
  };

  const MetricModel& model_;
  const MetricFacts& facts_;
  FoldedFormulas folded_;
  std::vector<Copy> copies_;
  std::uint32_t pass_ = 0;
  std::size_t terms_spent_ = 0;
  std::size_t events_spent_ = 0;
  std::size_t faults_ = 0;

  ResolvedMetric current_;
  std::map<std::string, std::size_t> event_places_;
  std::string parameter_;
  bool has_parameter_ = false;
};

double evaluate_terms(const std::vector<FormulaTerm>& terms, std::span<const MetricInput> inputs) {
  std::vector<double> values;
  values.reserve(terms.size());
  for (const FormulaTerm& term : terms) {
    if (term.operation == Operation::kNumber) {
      values.push_back(term.number);
    } else if (operand_count(term.operation) > 0) {
      const auto [a, b, c] = term.operands;
      values.push_back(apply_operation(term.operation, {values[a], values[b], values[c]}));
    } else if (term.name >= inputs.size()) {
      values.push_back(kUnknowable);
    } else {
      const MetricInput& input = inputs[term.name];
      const bool by_site = term.operation == Operation::kSiteCount && input.sites;
      values.push_back(term.operation == Operation::kName ? input.count
                       : by_site                          ? *input.sites
                                                          : input.sources);
    }
  }
  return values.empty() ? kUnknowable : values.back();
}

}  // namespace

std::vector<ResolvedMetric> resolve_each_metric(const MetricModel& model,
                                                const std::vector<MetricChoice>& choices,
                                                const MetricFacts& facts) {
  MetricResolver resolver(model, facts);
  std::vector<ResolvedMetric> results;
  for (const MetricChoice& choice : choices) resolver.resolve(choice, results);
  return results;
}

std::vector<ResolvedMetric> resolve_metrics(const MetricModel& model,
                                            const std::vector<MetricChoice>& choices,
                                            const MetricFacts& facts) {
  std::vector<ResolvedMetric> results = resolve_each_metric(model, choices, facts);
  for (const ResolvedMetric& metric : results) {
    if (!metric.fault.empty()) throw InputError(metric.fault);
  }
  return results;
}

MetricValue evaluate_metric(const ResolvedMetric& metric, std::span<const MetricInput> inputs) {
  MetricValue result{.value = evaluate_terms(metric.formula, inputs) * metric.scale};
  if (!std::isfinite(result.value)) result.value = kUnknowable;
  const double threshold = evaluate_terms(metric.threshold, inputs);
  if (!std::isnan(threshold)) result.past_threshold = threshold != 0;
  return result;
}

}  // namespace perfrig
