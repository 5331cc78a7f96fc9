// Joins the results of many machines into one run, with the machines in groups. The run earns the
// gravest status that any of them earned. It keeps one summary for each kind of machine, and takes
// time in proportion to the machines.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "harness/results/results.h"

namespace perfrig::harness {

// The check that an expected machine fails if it gave no file.
inline constexpr const char* kAnsweredCheck = "machine-answered";

class FleetGatherer {
 public:
  // Of `results`, it takes the summary, checks, attachments, notes and unfinished parts.
  void add(FleetMember member, Results results);
  void add_unreadable(FleetMember member, Unfinished why);
  void add_missing(FleetMember member);

  // Differences are counted from the commonest kind of machine, or of its CPU model.
  Results finish() &&;
  // Or from this one.
  Results finish(const std::string& name, const MachineSummary& reference) &&;

 private:
  struct Kind {
    MachineSummary summary;
    std::string first;
    std::size_t machines = 0;
    bool fails = false;
  };
  struct Group {
    FleetGroup shown;
    std::optional<std::size_t> kind;
    // Of its first machine.
    int status = 0;
    bool warns = false;
  };

  void join_group(FleetMember member, Group group, const std::string& outcomes);
  void compare_groups(const MachineSummary& reference);
  // The results, with the groups put into `fleet`.
  Results sorted(Fleet fleet) &&;

  Results results_;
  std::vector<Kind> kinds_;
  std::map<std::string, std::size_t> kind_by_fingerprint_;
  std::vector<Group> groups_;
  std::map<std::tuple<FleetGroup::State, std::optional<std::size_t>, std::string>, std::size_t>
      group_by_traits_;
  // The machines that have each.
  std::map<std::string, std::vector<std::string>> notes_;
  std::size_t answered_ = 0;
  std::size_t attached_bytes_ = 0;
};

}  // namespace perfrig::harness
