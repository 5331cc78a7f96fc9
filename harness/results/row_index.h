// The one index of a run's rows, for baselines, reports and histories, and the rules by which rows
// of two runs may be held against each other.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/results/scenario.h"

namespace perfrig::harness {

// It points into the results, which must outlive it.
class RowIndex {
 public:
  explicit RowIndex(const Results& results);

  const Measurement* find(const Key& key) const;
  std::optional<double> value(const Key& key) const;
  const Verdict* verdict(const Key& key, const std::string& against) const;

  // In the run's order, each with its sides but for the controls.
  const std::vector<Scenario>& scenarios() const { return scenarios_; }
  // Of every side of the scenario that `key` belongs to, in the run's order.
  const std::vector<const Measurement*>& rows_beside(const Key& key) const;
  const std::vector<const Verdict*>& verdicts_beside(const Key& key) const;

 private:
  struct Group {
    std::size_t position = 0;
    std::vector<const Measurement*> rows;
    std::vector<const Verdict*> verdicts;
  };
  Group& add(const Key& key);
  const Group& group_of(const Key& key) const;

  std::map<Key, const Measurement*> rows_;
  std::map<std::pair<Key, std::string>, const Verdict*> verdicts_;
  std::map<Key, Group> groups_;
  std::vector<Scenario> scenarios_;
};

// Whether a subject that counts events of our choice is a real program, and no strategy.
bool is_build(const std::string& subject);
bool is_of_a_build(const Key& key);
// In their order, without a control.
std::vector<Side> builds_in(const Scenario& scenario);
bool is_between_builds(const Verdict& verdict);

// The same figure of naive, in the same scenario.
Key naive_key(Key key);

// The same code gives the same figure, every time.
bool is_exact_count(const Key& key);

// Whether a run has this row, or what it holds, is a matter of chance or of the machine.
bool is_optional_row(const Key& key);

// A real time, which is compared between runs as its ratio to naive's.
bool has_time_ratio(const Key& key);

}  // namespace perfrig::harness
