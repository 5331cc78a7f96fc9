#include "harness/check/machine/verify.h"

#include "harness/check/machine/capabilities.h"
#include "harness/check/machine/rules.h"
#include "harness/results/steps.h"
#include "harness/system/process.h"
#include "harness/system/progress.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness::machine_checks {

Results check_consistency(const Sysfs& sysfs, const Topology& topology,
                          const std::string& subject) {
  return run_each(all_rules(), [&](const auto& rule) {
    Faults faults;
    return rule.results(subject, rule.judge(sysfs, topology, faults));
  });
}

std::vector<Workload> all_workloads() { return concatenated(PERFRIG_WORKLOAD_TOPICS); }

Results verify_machine(const Machine& machine, const LiveMachine& live,
                       const Requirements& required) {
  const std::string path = machine.snapshot.value_or(kThisMachine);
  // Without its folders, so that a check keeps its name wherever the snapshot is put.
  const std::string subject = path.substr(path.rfind('/', path.find_last_not_of('/')) + 1);
  Results results = machine_summary(machine);
  results += check_consistency(*machine.sysfs, machine.topology, subject);
  for (const Unfinished& part : results.unfinished) {
    if (part.cause == Unfinished::Cause::kBadInput) throw InputError(path + ": " + part.detail);
  }
  const std::vector<Check> rules = results.checks;
  results += run_each(all_workloads(), [&](const Workload& check) {
    if (machine.snapshot) return check.results(subject, {Result::kSkip, "needs the live machine"});
    show_progress("verify: " + check.name);
    return check.results(subject, check.judge(live));
  });
  if (!machine.snapshot) add_capabilities(rules, live, results);
  enforce(required, subject, results);
  std::vector<std::string> again = required.arguments();
  again.insert(again.begin(), {"perfrig", "machine", "verify"});
  if (machine.snapshot) again.push_back(*machine.snapshot);
  for (Check& check : results.checks) {
    if (check.result == Result::kFail) check.reproduce = shell_words(again);
  }
  if (!machine.snapshot && results.unfinished.empty() && !probe_access(live).own_user_code) {
    results.unfinished = {
        {Unfinished::Cause::kUnavailable,
         "no counter could be opened, so whether perf can be trusted is not known"}};
  }
  return results;
}

}  // namespace perfrig::harness::machine_checks
