// The rules that a machine's sysfs should obey. A contradiction fails; an oddity that misleads perf
// is a warning; a platform's quirk passes, with a note. To add one, write a SYSFS_RULE in the file
// of its topic.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "harness/check/framework/definition.h"
#include "harness/check/machine/quirks.h"
#include "perfrig/kernel/sysfs.h"
#include "perfrig/topology/set_reader.h"
#include "perfrig/topology/sibling_files.h"
#include "perfrig/topology/topology.h"

// The body has `sysfs`, `topology`, and empty `faults`.
#define SYSFS_RULE(topic, name, right_answer)                                                    \
  PERFRIG_CHECK(([[maybe_unused]] const Sysfs& sysfs, const Topology& topology, Faults& faults), \
                topic, name, {}, right_answer)

namespace perfrig::harness::machine_checks {

// What one rule finds. Each fault names the files that disagree.
struct Faults {
  // A fault, unless it is a `quirk`.
  void add(std::string finding, Quirk quirk = {});

  // A CPU's set must have the CPU, and every other CPU in it must name the same set.
  void expect_symmetric(const Units& units);
  // Each of `inner` must lie within one of `outer`.
  void expect_inside(const Units& inner, const Units& outer,
                     const std::function<Quirk(const Unit&)>& quirk = {});
  // The CPUs of a unit must give it one id, which no other unit in the same one of `scopes` has.
  void expect_ids_match(const Sysfs& sysfs, const Units& units, std::string_view id_file,
                        const Units* scopes,
                        const std::function<Quirk(const Unit&, const Unit&)>& quirk);
  // All of `files` that a unit's folder has must name one set.
  void expect_one_set(SetReader& reader, const Units& units, std::span<const SetFile> files,
                      const std::function<Quirk(const CpuMap&, const CpuMap&)>& quirk = {});

  // `result` with the first few faults and their `effect`; without any, a pass that notes
  // each quirk; but a skip if sysfs has no `files`.
  Judgement judge(Result result, const std::string& files, std::string_view effect) const;

  // Whether the machine has the files that the rule is about.
  bool looked = false;

 private:
  std::vector<std::string> found_;
  std::map<Quirk, std::vector<std::string>> noted_;
};

using Rules = std::vector<CheckDefinition<const Sysfs&, const Topology&, Faults&>>;

// The topics, each in the file of its name, in the order in which they run.
#define PERFRIG_RULE_TOPICS cpu_rules, sharing_rules, pmu_rules
extern Rules PERFRIG_RULE_TOPICS;

Rules all_rules();

// What `machine show` says beside its counts: the rules that `verify` does not pass, if any.
std::vector<std::string> doubts_about(const Sysfs& sysfs, const Topology& topology);

// For each folder that names one of `units`, what each of its `files` says.
void for_each_spelling(SetReader& reader, const Units& units, std::span<const SetFile> files,
                       const std::function<void(const std::vector<NamedSet>&)>& visit);

// A path as messages give it: "cpu3/topology/core_id", "node1/cpulist", "uncore_imc_0/cpumask".
std::string short_path(std::string_view path);

// The path of the file `name` beside the one in which a CPU names a set.
std::string beside(const Witness& witness, std::string_view name);

// "CPU 3", "CPUs 0-3" or "no online CPU". A very long list is cut short.
std::string name_cpus(const CpuMap& cpus);

// "cpu0/topology/thread_siblings_list names CPUs 0,8", of the unit's first file.
std::string quote_set(const Unit& unit);

}  // namespace perfrig::harness::machine_checks
