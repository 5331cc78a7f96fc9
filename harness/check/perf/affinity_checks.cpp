// From which CPU the tool makes its calls, and how many it makes, as strace sees them.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::conformance {

PerfChecks affinity_checks;

namespace {

// Leaves out the events that a tool opens only to probe the kernel: it never reads those.
std::vector<EventOperation> counting_operations(const EventTrace& trace) {
  std::set<std::size_t> read;
  for (const EventOperation& operation : trace.operations) {
    if (operation.action == EventAction::kRead) read.insert(trace.events[operation.event].leader);
  }
  std::vector<EventOperation> kept;
  for (const EventOperation& operation : trace.operations) {
    if (read.contains(trace.events[operation.event].leader)) kept.push_back(operation);
  }
  expect(!kept.empty(), "events to be opened and read", "no such call");
  return kept;
}

Traced trace_two_cpus(Lab& lab, const std::string& events, const Words& steps = {},
                      const Launch& launch = {}) {
  return lab.trace(Words{"stat", "-x,", "-C", comma_list(allowed_cpus().lowest(2)), "-e", events,
                         "--", kWorkload} +
                       steps,
                   launch);
}

PERF_CHECK(affinity_checks, "affinity-order", {kCpuWide, kTwoCpus, kStrace},
           "Each open, enable, disable, read and close of single events is made on their CPU") {
  const EventTrace trace = trace_two_cpus(lab, "cs,page-faults,migrations").trace;
  const std::vector<EventOperation> operations = counting_operations(trace);
  constexpr std::array kActions{"open", "enable", "disable", "read", "close"};
  std::array<std::set<std::optional<Cpu>>, kActions.size()> reached;
  for (const EventOperation& operation : operations) {
    const auto action = static_cast<std::size_t>(operation.action);
    const std::optional<Cpu> cpu = trace.events[operation.event].cpu;
    expect(cpu.has_value(), "events on the CPUs of -C", "one on any CPU");
    expect(!operation.remote, fmt::format("each {} on its event's CPU", kActions[action]),
           fmt::format("one for CPU {} from CPUs {} (strace.log:{}); {} of {} calls were away",
                       number(*cpu), operation.affinity.to_string(), operation.line,
                       std::ranges::count(operations, true, &EventOperation::remote),
                       operations.size()));
    reached[action].insert(cpu);
  }
  for (std::size_t action = 0; action < kActions.size(); ++action) {
    expect(reached[action].size() == 2, fmt::format("{} on two CPUs", kActions[action]),
           std::to_string(reached[action].size()));
  }
  const EventTrace task = lab.trace({"stat", "-x,", "-e", "page-faults", "--", kWorkload}).trace;
  for (const EventOperation& operation : counting_operations(task)) {
    expect(operation.affinity == allowed_cpus(), "no move when counting a task",
           "a move to " + operation.affinity.to_string());
  }
  return {fmt::format("all {} calls on their event's CPU", operations.size()),
          "counting a task makes no move"};
}

std::ptrdiff_t calls_away(const Traced& traced, std::optional<EventAction> action = {}) {
  return std::ranges::count_if(counting_operations(traced.trace), [&](const EventOperation& call) {
    return call.remote && call.action == action.value_or(call.action);
  });
}

PERF_CHECK(affinity_checks, "affinity-groups", {kCpuWide, kTwoCpus, kStrace},
           "Each call for a group, and for the events beside it, is made on their CPU") {
  const Traced traced =
      trace_two_cpus(lab, "page-faults,{cs,migrations},{minor-faults,major-faults}");
  const std::ptrdiff_t away = calls_away(traced);
  expect(away == 0, "every call on its event's CPU", fmt::format("{} from elsewhere", away));
  const auto reads = std::ranges::count(counting_operations(traced.trace), EventAction::kRead,
                                        &EventOperation::action);
  expect(reads == 6, "three reads on each of two CPUs", std::to_string(reads));
  return {"every call on its event's CPU", "both CPUs are read"};
}

PERF_CHECK(affinity_checks, "affinity-weak-group", {kCpuWide, kTwoCpus, kStrace},
           "The events of a weak group that is split are opened again on their own CPUs") {
  const auto expect_opens = [&](const std::string& events) {
    const std::ptrdiff_t away = calls_away(trace_two_cpus(lab, events), EventAction::kOpen);
    expect(away == 0, "each open of " + events + " on its event's CPU",
           fmt::format("{} from elsewhere", away));
    return "each open of " + events + " on its event's CPU";
  };
  const std::string whole = expect_opens("minor-faults,{migrations,cs,page-faults}:W");
  // Only a leader may be pinned, so the kernel refuses the second member.
  return {expect_opens("minor-faults,{migrations,cs:D,page-faults}:W"), whole};
}

PERF_CHECK(affinity_checks, "affinity-off", {kCpuWide, kTwoCpus, kStrace, kPerfItself},
           "With `--no-affinity`, the tool stays where it is, and still counts on every CPU") {
  const CpuMap two = allowed_cpus().lowest(2);
  const Traced traced = lab.trace({"stat", "-x,", "--no-affinity", "-A", "-C", comma_list(two),
                                   "-e", "cpu-clock,cs", "--", kWorkload});
  for (const EventOperation& operation : counting_operations(traced.trace)) {
    expect(operation.affinity == allowed_cpus(), "no move",
           "one to " + operation.affinity.to_string());
  }
  const std::string counted = expect_on_cpus({traced.finished}, "cpu-clock", two);
  require_control(calls_away(trace_two_cpus(lab, "cpu-clock,cs")) == 0,
                  "the tool does not move without the option either");
  return {"no move, and " + counted, "it moves without the option"};
}

std::string expect_mask_kept(Lab& lab, const CpuMap& mask, const Words& within = {}) {
  // For one event, a move costs more than it saves, and perf 7.3 makes none.
  const Traced traced = trace_two_cpus(lab, "cs,page-faults", {"show-masks"},
                                       {within + Words{"cpus", comma_list(mask)}});
  expect(contains(traced.finished.out, "own-mask " + comma_list(mask) + "\n"),
         "the workload on CPUs " + mask.to_string(), excerpt(traced.finished.out));
  const std::vector<EventOperation> operations = counting_operations(traced.trace);
  const CpuMap& last = traced.trace.last_affinity.at(operations.front().thread);
  expect(last == mask, "the tool to end on CPUs " + mask.to_string(), last.to_string());
  require_control(
      std::ranges::any_of(operations, [&](const auto& call) { return call.affinity != mask; }),
      "the tool did not move, so there was no mask to restore");
  return "tool and workload end on CPUs " + mask.to_string();
}

PERF_CHECK(affinity_checks, "affinity-restored", {kCpuWide, kTwoCpus, kStrace},
           "The workload and the tool end with the caller's mask") {
  const CpuMap two = allowed_cpus().lowest(2);
  return {expect_mask_kept(lab, two), expect_mask_kept(lab, two.lowest(1))};
}

PERF_CHECK(affinity_checks, "affinity-repeat", {kCpuWide, kTwoCpus},
           "With `-r`, each run of the workload starts with the caller's mask") {
  const auto expect_masks = [&](const CpuMap& mask) {
    const std::string out =
        run_stat(lab,
                 {"-r", "3", "-C", comma_list(allowed_cpus().lowest(2)), "-e", "cs,page-faults"},
                 {"await-parent", "show-masks"}, {{"cpus", comma_list(mask)}})
            .finished.out;
    const std::string run = fmt::format("own-mask {0}\nparent-mask {0}\n", comma_list(mask));
    std::string what = "tool and workload on CPUs " + mask.to_string() + " in three runs";
    expect(out == run + run + run, what, excerpt(out));
    return what;
  };
  return {expect_masks(allowed_cpus().lowest(2)), expect_masks(allowed_cpus().lowest(1))};
}

PERF_CHECK(affinity_checks, "wide-cpu-masks", {kCpuWide, kTwoCpus, kStrace, kSeccomp},
           "With more than 1,024 possible CPUs, affinity masks are wide enough to be restored") {
  const MadeUpSysfs sysfs(lab, Layout::kOnePackage);
  sysfs.set(kCpuFolder + "/possible", "0-8191");
  // The step fails unless the filter refuses a cpu_set_t.
  const std::string seen = expect_mask_kept(lab, allowed_cpus().lowest(2), {"wide-kernel", "8192"});
  return {"with 8,192 possible CPUs, " + seen, "a mask of 1,024 bits is refused"};
}

PERF_CHECK(affinity_checks, "group-read", {kCpuWide, kTwoCpus, kStrace},
           "A group takes one read on each CPU") {
  const auto expect_reads = [&](const std::string& events, std::ptrdiff_t right) {
    const Traced traced = trace_two_cpus(lab, events);
    const std::ptrdiff_t reads = std::ranges::count(counting_operations(traced.trace),
                                                    EventAction::kRead, &EventOperation::action);
    std::string what = fmt::format("{} reads for {} on two CPUs", right, events);
    expect(reads == right, what, std::to_string(reads));
    for (const char* event : {"cs", "page-faults", "migrations"}) {
      StatOutput{traced.finished}.count(event);
    }
    return what;
  };
  return {expect_reads("{cs,page-faults,migrations}", 2),
          expect_reads("cs,page-faults,migrations", 6)};
}

}  // namespace

}  // namespace perfrig::harness::conformance
