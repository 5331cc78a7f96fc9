// Makes up events for a machine, each with its right encoding.
#pragma once

#include <string>
#include <vector>

#include "harness/check/perf/generated/hardware.h"
#include "harness/check/perf/generated/seeded_random.h"
#include "harness/check/perf/generated/wanted_event.h"

namespace perfrig::harness::generated {

class EventMaker {
 public:
  EventMaker(const Features& features, std::uint64_t seed);

  // Two or three of the kind that the features name; none for metrics.
  std::vector<WantedEvent> own_events();
  // Events of the kind kBesideUncoreEvents.
  std::vector<WantedEvent> uncore_other_events();
  // One more than the PMU has counters; `terms` ends each.
  std::vector<WantedEvent> too_many(const SimPmu& pmu, const std::string& terms = "") const;

  // A software, hardware or cache event, by one of perf's own names.
  WantedEvent named(const std::string& name) const;
  // PMU/TERMS/.
  WantedEvent on(const SimPmu& pmu, const std::string& terms) const;
  // An event of perf's tables, which is `terms` on each PMU of that family.
  WantedEvent from_table(const std::string& name, const std::string& family,
                         const std::string& terms) const;

  // The core PMU that the case uses where it must name one.
  const SimPmu& core() const { return *core_; }
  // The type that --cputype names.
  std::string cputype() const { return core_->name.substr(core_->name.find('_') + 1); }

 private:
  using Family = std::vector<const SimPmu*>;

  Part part(const SimPmu& pmu, std::vector<EventCode> codes) const;
  WantedEvent on_each(std::string text, const Family& pmus, const std::string& terms) const;
  WantedEvent generic(const std::string& name, EventCode code, const std::string& alias) const;
  Family family(const std::string& name) const;
  Family any_family();
  const SimPmu& any_core();
  std::string any_terms(const SimPmu& pmu);
  std::vector<std::string> bodies(const SimPmu& pmu);
  std::vector<WantedEvent> some_named(const std::vector<std::string>& names);
  std::vector<WantedEvent> core_events(Feature kind);
  WantedEvent core_event(Feature kind);
  std::vector<WantedEvent> core_aliases();
  std::vector<WantedEvent> table_events();
  std::vector<WantedEvent> boxes();
  std::vector<WantedEvent> wildcards();
  std::vector<WantedEvent> with_trait(Trait trait) const;
  std::vector<WantedEvent> topdown();

  Features features_;
  const Hardware& hardware_;
  SeededRandom random_;
  Family cores_;
  const SimPmu* core_ = nullptr;
  // Each made-up event has an event number of its own, by which its counters are known.
  unsigned next_number_ = 0x61;
};

}  // namespace perfrig::harness::generated
