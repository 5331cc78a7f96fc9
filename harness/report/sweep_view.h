// A comparison of strategies, sorted into cells, for the sections that describe it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/run.h"
#include "harness/results/sweep_terms.h"

namespace perfrig::harness {

// A strategy as it ran in a cell.
struct SweepSide {
  std::string strategy;
  bool unmerged = false;

  // "adaptive", or "adaptive, unmerged".
  std::string label() const;
  // The same in every chart.
  std::size_t colour() const;
  friend bool operator==(const SweepSide&, const SweepSide&) = default;
};

struct SweepPlace {
  // Without subject, phase and metric; its variant has only the tags of the whole cell.
  Key key;
  // Times of an emulated guest are shown, marked, and never compared.
  bool emulated = false;
  // The first is the one that the others are measured against.
  std::vector<SweepSide> sides;

  // "2 CPUs, 640 events", and whatever is not the plain case.
  std::string label() const;
  // Everything but the source and the CPU count.
  std::string workload() const;
  bool has(const SweepSide& side) const;
};

class SweepView {
 public:
  explicit SweepView(const Run& run);

  // In the run's order.
  const std::vector<SweepPlace>& places() const { return places_; }
  // The largest of a source's cells, by preference a plain one.
  const SweepPlace* largest(Source on) const;
  // The simulator's cell for the same work.
  const SweepPlace* model_of(const SweepPlace& place) const;

  std::optional<double> value(const SweepPlace& place, const SweepSide& side,
                              const std::string& phase, const std::string& metric) const;
  const Verdict* verdict(const SweepPlace& place, const SweepSide& side, const std::string& against,
                         const std::string& phase, const std::string& metric = "time_ns") const;
  // The verdicts of the cell's A/A control, and the idle window's figure.
  std::vector<const Verdict*> controls(const SweepPlace& place) const;
  std::optional<double> idle(const SweepPlace& place, const std::string& metric) const;

 private:
  std::vector<SweepPlace> places_;
  // Both without the tag "emulated".
  std::map<Key, double> values_;
  std::map<std::pair<Key, std::string>, const Verdict*> verdicts_;
};

}  // namespace perfrig::harness
