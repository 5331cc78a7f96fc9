#include "harness/stat/setup.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/stat/metrics/stat_metrics.h"
#include "harness/stat/tally.h"
#include "harness/stat/tasks.h"
#include "perfrig/counting/placement.h"
#include "perfrig/events/parser.h"
#include "perfrig/events/qualifiers.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"
#include "perfrig/topology/without_caches.h"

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

// Empty unless --cputype picks one.
std::string chosen_core_pmu(const StatOptions& options, EventCatalogue& catalogue) {
  if (options.core_type.empty()) return "";
  std::vector<std::string> names;
  for (const Pmu* pmu : catalogue.core_pmus()) {
    const std::string wanted = to_lower(options.core_type);
    if (pmu->name == wanted || pmu->name == "cpu_" + wanted) return pmu->name;
    names.push_back(pmu->name);
  }
  throw InputError(fmt::format("--cputype: no kind of core is '{}'; this machine has {}",
                               options.core_type,
                               names.empty() ? "no core PMU" : join(names, ", ")));
}

MetricFacts facts_of_count(const StatOptions& options, const StatMachine& machine) {
  // As in perf and `perfrig metrics`, -C without -a is not system-wide.
  const bool system_wide = asks_cpu_wide(options) && (options.all_cpus || !options.cpus) &&
                           options.breakdown != StatBreakdown::kThread;
  MetricFacts facts = read_metric_facts(tree_with_topology(machine), system_wide, options.cpus);
  add_host_facts(facts);
  // Named tasks are counted on every CPU, whatever -C says.
  if (names_tasks(options)) facts.literals["#target_cpu"] = 0;
  return facts;
}

void fill_in_constants(StatSetup& setup, const StatOptions& options, const StatMachine& machine) {
  std::optional<MetricFacts> facts;
  for (Event& event : setup.events) {
    if (event.tool != ToolEvent::kConstant) continue;
    if (event.fact.empty()) {
      setup.notes.push_back(
          event.name + (event.constant ? " is not measured: it is the mean latency in perf's files"
                                       : " has no value: only sampling measures a latency, and "
                                         "no file gives its mean"));
      continue;
    }
    if (!facts) facts = facts_of_count(options, machine);
    const auto found = facts->literals.find(event.fact);
    if (found != facts->literals.end()) event.constant = found->second;
  }
}

void note_narrowed_cpu_times(StatSetup& setup) {
  const auto is_narrowed = [](const Event& event) {
    return is_cpu_time_event(event) && (event.cgroup || event.chosen_cpus);
  };
  if (std::ranges::none_of(setup.events, is_narrowed)) return;
  setup.notes.emplace_back(
      "user_time and system_time cannot be limited to a cgroup or by cpu=; count cpu-clock");
}

// An event's own modifiers win, since its name shows them.
void limit_levels(EventList& events, StatLevels levels) {
  for (Event& event : events) {
    if (event.tool || event.exclude_user || event.exclude_kernel || event.exclude_hv) continue;
    event.exclude_kernel = levels == StatLevels::kUser;
    event.exclude_user = levels == StatLevels::kKernel;
  }
}

EventList filtered_events(const StatEventOption& option, EventCatalogue& catalogue,
                          std::string_view core_pmu) {
  EventList events = parse_events_for(option.text, catalogue, core_pmu);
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

void choose_events(StatSetup& setup, const StatOptions& options, const StatMachine& machine,
                   EventCatalogue& catalogue) {
  const std::string core_pmu = chosen_core_pmu(options, catalogue);
  MetricModel model = load_stat_metrics(options, machine, catalogue);
  std::size_t without_cgroup = 0;
  for (const StatEventOption& option : options.events) {
    setup.events.append(filtered_events(option, catalogue, core_pmu));
    if (option.cgroups.empty()) continue;
    setup.cgroups.assign(option.cgroups, setup.events, without_cgroup);
    without_cgroup = setup.events.size();
  }
  if (options.events.empty() && !asks_for_metrics(options) && !options.no_events) {
    const char* clock = asks_cpu_wide(options) ? "cpu-clock" : "task-clock";
    setup.events =
        parse_events_for(fmt::format("{},{}", clock, kDefaultEvents), catalogue, core_pmu);
  }
  for (std::size_t level = 0; level < std::min(options.detail, kDetailEvents.size()); ++level) {
    setup.events.append(parse_events_for(kDetailEvents[level], catalogue, core_pmu));
  }
  if (!asks_for_metrics(options)) return;
  plan_stat_metrics(setup, options, std::move(model), facts_of_count(options, machine), catalogue,
                    core_pmu);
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
    throw InputError("rows by CPU or by part of the machine need -a or -C, without -p and -t");
  }
}

bool rows_need_topology(const StatOptions& options) {
  return options.breakdown >= StatBreakdown::kCore;
}

void load_needed_topology(StatSetup& setup, const StatOptions& options, const StatMachine& machine,
                          EventCatalogue& catalogue) {
  const auto any = [&](auto test) { return std::ranges::any_of(setup.events, test); };
  const bool per_package = any(&Event::per_package);
  const bool per_core = options.breakdown == StatBreakdown::kCpu && any(&Event::per_core);
  const bool has_uncore = !setup.target.cpus.empty() && any(&Event::needs_cpu);
  const bool by_place = has_uncore && options.breakdown != StatBreakdown::kNone;
  const bool narrowed =
      has_uncore &&
      (options.cpus || any([](const Event& event) { return event.chosen_cpus.has_value(); }));
  if (!per_package && !per_core && !by_place && !narrowed && !rows_need_topology(options)) return;
  const Sysfs& tree = tree_with_topology(machine);
  // Most of a CPU's files are its caches'. An uncore box may belong to a cache.
  const bool needs_caches = options.breakdown == StatBreakdown::kCache || by_place || narrowed;
  setup.topology = needs_caches ? load_topology(tree) : load_topology_without_caches(tree);
  if (per_package && !dies_or_packages(*setup.topology).known()) {
    setup.notes.emplace_back(
        "sysfs does not give every CPU's package; per-package events take those CPUs as one");
  }
  if (by_place) {
    MetricFacts facts;
    add_host_facts(facts);
    place_boxes_in_nodes(setup.events, catalogue, *setup.topology, facts.cpuid);
  }
  if (narrowed)
    place_uncore_events(setup.events, setup.target.cpus, *setup.topology, machine.described);
}

// Where the kernel names no dies, or no clusters, the next larger part is the only one.
std::vector<Aggregate> aggregates_below_package(const Topology& topology, StatBreakdown breakdown,
                                                const std::vector<Site>& sites) {
  const bool by_cluster = breakdown == StatBreakdown::kCluster;
  if (by_cluster && !topology.clusters.empty()) return aggregate_by_unit(sites, topology.clusters);
  std::vector<Aggregate> aggregates = aggregate_by_unit(sites, dies_or_packages(topology));
  for (Aggregate& part : aggregates) {
    part.label.append(topology.dies.known() ? "" : "-D0").append(by_cluster ? "-CLS0" : "");
  }
  return aggregates;
}

std::vector<Aggregate> aggregates_of_sites(const StatSetup& setup, const StatOptions& options,
                                           const std::vector<Site>& sites) {
  if (!rows_need_topology(options)) {
    std::vector<Aggregate> aggregates = aggregate_by_site(sites);
    for (std::size_t site = 0; site < sites.size(); ++site) {
      if (!sites[site].thread) continue;
      aggregates[site].label = setup.thread_labels.at(*sites[site].thread);
      if (!sites[site].cpu) continue;
      // A thread on one CPU belongs to that thread's row.
      const auto whole = std::ranges::find(sites, Site{.thread = sites[site].thread});
      aggregates[static_cast<std::size_t>(whole - sites.begin())].sites.push_back(site);
      aggregates[site].sites.clear();
    }
    std::erase_if(aggregates, [](const Aggregate& part) { return part.sites.empty(); });
    return aggregates;
  }
  const Topology& topology = setup.topology.value();
  switch (options.breakdown) {
    case StatBreakdown::kCore:
      return aggregate_by_unit(sites, topology.cores);
    case StatBreakdown::kSocket:
      return aggregate_by_unit(sites, topology.packages);
    case StatBreakdown::kCache:
      return aggregate_by_cache(sites, topology, options.cache_level);
    case StatBreakdown::kNode:
      // A kernel without NUMA has no node folders.
      if (topology.nodes.empty()) return {{"N0", aggregate_all(sites).sites}};
      return aggregate_by_unit(sites, topology.nodes);
    default:
      return aggregates_below_package(topology, options.breakdown, sites);
  }
}

}  // namespace

StatSetup prepare_stat(const StatOptions& options, const StatMachine& machine) {
  StatSetup setup;
  EventCatalogue catalogue(machine.described, machine.actual);
  choose_events(setup, options, machine, catalogue);
  limit_levels(setup.events, options.levels);
  fill_in_constants(setup, options, machine);
  if (!options.each_cgroup.empty()) {
    setup.cgroups.repeat_for_each(options.each_cgroup, setup.events, setup.metrics);
  }
  note_narrowed_cpu_times(setup);
  choose_target(setup, options, machine);
  if (!setup.cgroups.empty() && setup.target.cpus.empty()) {
    throw InputError("a cgroup is counted on CPUs, so it needs -a or -C, without -p and -t");
  }
  load_needed_topology(setup, options, machine, catalogue);
  return setup;
}

std::vector<Aggregate> stat_aggregates(const StatSetup& setup, const StatOptions& options,
                                       const std::vector<Site>& sites) {
  if (options.breakdown == StatBreakdown::kNone) return {aggregate_all(sites)};
  if (!sites.empty()) return aggregates_of_sites(setup, options, sites);
  const Site first = setup.target.cpus.empty() ? Site{.thread = setup.target.threads.at(0)}
                                               : Site{.cpu = setup.target.cpus.front()};
  return {{.label = aggregates_of_sites(setup, options, {first}).front().label}};
}

bool leave_out_kernel(EventList& events) {
  bool changed = false;
  for (Event& event : events) {
    if (event.tool || event.exclude_user || event.exclude_kernel || event.exclude_hv) continue;
    event.exclude_kernel = event.exclude_hv = changed = true;
    add_modifier_to_name(event, 'u');
  }
  return changed;
}

}  // namespace perfrig::harness
