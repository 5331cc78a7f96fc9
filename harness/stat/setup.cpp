#include "harness/stat/setup.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "harness/stat/metrics/listing.h"
#include "harness/stat/tasks.h"
#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kDefaultEvents =
    "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses";
constexpr std::array<std::string_view, 3> kDetailEvents{
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
    "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
    "L1-dcache-prefetches,L1-dcache-prefetch-misses"};

bool names_tasks(const StatOptions& options) {
  return !options.processes.empty() || !options.threads.empty();
}

bool asks_cpu_wide(const StatOptions& options) {
  return !names_tasks(options) && (options.all_cpus || options.cpus || options.workload.empty());
}

const Sysfs& tree_with_topology(const StatMachine& machine) {
  const bool has_cpus = !numbered_entries(machine.described, kCpuFolder, "cpu").empty();
  return has_cpus ? machine.described : machine.actual;
}

EventList filtered_events(const StatEventOption& option, EventCatalogue& catalogue) {
  EventList events = parse_events(option.text, catalogue);
  if (option.filter.empty()) return events;
  for (Event& event : events) {
    if (event.tool || event.type != PERF_TYPE_TRACEPOINT) {
      throw InputError(fmt::format(
          "--filter: {} is not a tracepoint; give the tracepoints a -e of their own", event.name));
    }
    event.filter = option.filter;
  }
  return events;
}

void choose_events(StatSetup& setup, const StatOptions& options, const StatMachine& machine) {
  EventCatalogue catalogue(machine.described, machine.actual);
  MetricModel model;
  if (!options.metrics_file.empty() || !options.metrics.empty()) {
    model = load_metrics_or_built_in(options.metrics_file);
    if (!options.events.empty()) define_events(model, catalogue);
  }
  for (const StatEventOption& option : options.events) {
    setup.events.append(filtered_events(option, catalogue));
  }
  if (options.events.empty() && options.metrics.empty() && !options.no_events) {
    const char* clock = asks_cpu_wide(options) ? "cpu-clock" : "task-clock";
    setup.events = parse_events(fmt::format("{},{}", clock, kDefaultEvents), catalogue);
  }
  for (std::size_t level = 0; level < std::min(options.detail, kDetailEvents.size()); ++level) {
    setup.events.append(parse_events(kDetailEvents[level], catalogue));
  }
  if (options.metrics.empty()) return;
  // As in perf and `perfrig metrics`, -C without -a is not system-wide.
  const bool system_wide = asks_cpu_wide(options) && (options.all_cpus || !options.cpus) &&
                           options.breakdown != StatBreakdown::kThread;
  MetricFacts facts = read_metric_facts(tree_with_topology(machine), system_wide, options.cpus);
  add_host_facts(facts);
  setup.metrics =
      plan_metrics(model, join(options.metrics, ","), std::move(facts), catalogue, setup.events);
}

std::string task_id_list(const std::vector<pid_t>& ids) {
  std::string list;
  for (const pid_t id : ids) list += fmt::format("{}{}", list.empty() ? "" : ",", id);
  return list;
}

void choose_named_tasks(StatSetup& setup, const StatOptions& options) {
  std::vector<pid_t>& all = setup.target.threads;
  for (const pid_t process : options.processes) {
    const std::vector<pid_t> threads = threads_of_process(process);
    if (threads.empty()) throw InputError(fmt::format("-p: there is no process {}", process));
    all.insert(all.end(), threads.begin(), threads.end());
  }
  for (const pid_t thread : options.threads) {
    if (!name_of_thread(thread)) throw InputError(fmt::format("-t: there is no thread {}", thread));
    all.push_back(thread);
  }
  setup.subject = options.processes.empty()
                      ? fmt::format("thread id '{}'", task_id_list(options.threads))
                      : fmt::format("process id '{}'", task_id_list(options.processes));
  if (options.all_cpus || options.cpus) {
    setup.notes.emplace_back("-p and -t count their tasks on every CPU, so -a and -C are ignored");
  }
}

void choose_cpus(StatSetup& setup, const StatOptions& options, const StatMachine& machine) {
  const CpuMap online = online_cpus(machine.actual);
  setup.target.cpus = options.cpus.value_or(online);
  if (const CpuMap absent = subtract(setup.target.cpus, online); !absent.empty()) {
    throw InputError(fmt::format("-C: CPU {} is not online; those online are {}",
                                 absent.to_string(), online.to_string()));
  }
  setup.subject = options.cpus ? fmt::format("'CPU(s) {}'", options.cpus->to_string())
                               : std::string("'system wide'");
}

// Whether there are kernel events, and none of them can follow a task.
bool only_counts_cpu_wide(const EventList& events) {
  const auto cpu_wide = [](const Event& event) { return event.needs_cpu; };
  return std::any_of(events.begin(), events.end(), cpu_wide) &&
         std::all_of(events.begin(), events.end(),
                     [](const Event& event) { return event.needs_cpu || event.tool; });
}

void choose_target(StatSetup& setup, const StatOptions& options, const StatMachine& machine) {
  const bool by_thread = options.breakdown == StatBreakdown::kThread;
  setup.target.inherit = options.inherit;
  if (names_tasks(options)) {
    choose_named_tasks(setup, options);
  } else if (by_thread) {
    if (options.cpus || !asks_cpu_wide(options)) {
      throw InputError("--per-thread needs -p, -t or -a, and does not go with -C");
    }
    setup.target.threads = threads_of_all_processes();
    setup.subject = "'system wide'";
  } else if (asks_cpu_wide(options) || only_counts_cpu_wide(setup.events)) {
    choose_cpus(setup, options, machine);
  } else {
    setup.subject = fmt::format("'{}'", join(options.workload, " "));
  }
  if (by_thread) {
    for (const pid_t thread : setup.target.threads) {
      setup.thread_labels[thread] =
          fmt::format("{}-{}", name_of_thread(thread).value_or("unknown"), thread);
    }
  } else if (options.breakdown != StatBreakdown::kNone && setup.target.cpus.empty()) {
    throw InputError("rows by CPU, core, die, socket or node need -a or -C, without -p and -t");
  }
}

// Null for rows that need no topology.
const Units* units_of_breakdown(const Topology& topology, StatBreakdown breakdown) {
  switch (breakdown) {
    case StatBreakdown::kCore:
      return &topology.cores;
    case StatBreakdown::kDie:
      return &dies_or_packages(topology);
    case StatBreakdown::kSocket:
      return &topology.packages;
    case StatBreakdown::kNode:
      return &topology.nodes;
    default:
      return nullptr;
  }
}

void load_needed_topology(StatSetup& setup, const StatOptions& options,
                          const StatMachine& machine) {
  const bool per_package = std::any_of(setup.events.begin(), setup.events.end(),
                                       [](const Event& event) { return event.per_package; });
  if (!per_package && units_of_breakdown({}, options.breakdown) == nullptr) return;
  setup.topology = load_topology(tree_with_topology(machine));
  if (per_package && !dies_or_packages(*setup.topology).known()) {
    setup.notes.emplace_back(
        "sysfs does not give every CPU's package; per-package events take those CPUs as one");
  }
}

std::vector<Aggregate> aggregates_of_sites(const StatSetup& setup, StatBreakdown breakdown,
                                           const std::vector<Site>& sites) {
  if (breakdown == StatBreakdown::kCpu || breakdown == StatBreakdown::kThread) {
    std::vector<Aggregate> aggregates = aggregate_by_site(sites);
    for (std::size_t site = 0; site < sites.size(); ++site) {
      if (sites[site].thread) aggregates[site].label = setup.thread_labels.at(*sites[site].thread);
    }
    return aggregates;
  }
  // A kernel without NUMA has no node folders.
  if (breakdown == StatBreakdown::kNode && setup.topology->nodes.empty()) {
    return {{"N0", aggregate_all(sites).sites}};
  }
  auto aggregates = aggregate_by_unit(sites, *units_of_breakdown(*setup.topology, breakdown));
  if (breakdown == StatBreakdown::kDie && !setup.topology->dies.known()) {
    for (Aggregate& package : aggregates) package.label += "-D0";
  }
  return aggregates;
}

}  // namespace

StatSetup prepare_stat(const StatOptions& options, const StatMachine& machine) {
  StatSetup setup;
  choose_events(setup, options, machine);
  choose_target(setup, options, machine);
  load_needed_topology(setup, options, machine);
  return setup;
}

std::vector<Aggregate> stat_aggregates(const StatSetup& setup, StatBreakdown breakdown,
                                       const std::vector<Site>& sites) {
  if (breakdown == StatBreakdown::kNone) return {aggregate_all(sites)};
  if (!sites.empty()) return aggregates_of_sites(setup, breakdown, sites);
  const Site first = setup.target.cpus.empty() ? Site{.thread = setup.target.threads.at(0)}
                                               : Site{.cpu = setup.target.cpus.front()};
  return {{.label = aggregates_of_sites(setup, breakdown, {first}).front().label}};
}

bool leave_out_kernel(EventList& events) {
  bool changed = false;
  for (Event& event : events) {
    if (event.tool || event.exclude_user || event.exclude_kernel || event.exclude_hv) continue;
    event.exclude_kernel = event.exclude_hv = changed = true;
    const auto colons = std::count(event.name.begin(), event.name.end(), ':');
    const bool at_modifiers = event.name.find('/') != std::string::npos ||
                              colons > (event.type == PERF_TYPE_TRACEPOINT ? 1 : 0);
    event.name += at_modifiers ? "u" : ":u";
  }
  return changed;
}

}  // namespace perfrig::harness
