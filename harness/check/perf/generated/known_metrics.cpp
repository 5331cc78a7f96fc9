#include "harness/check/perf/generated/known_metrics.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <map>

#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

using Counts = std::vector<double>;
using Metrics = std::vector<KnownMetric>;

KnownMetric ratio_metric(std::string name, WantedEvent above, WantedEvent below) {
  return {std::move(name),
          {std::move(above), std::move(below)},
          [](const Counts& n) { return n[0] / n[1]; },
          "{0} / {1}"};
}

KnownMetric percent_metric(std::string name, WantedEvent above, WantedEvent below) {
  return {std::move(name),
          {std::move(above), std::move(below)},
          [](const Counts& n) { return 100 * n[0] / n[1]; },
          "{0} / {1}",
          "100%"};
}

KnownMetric count_metric(std::string name, WantedEvent event, int factor) {
  return {std::move(name),
          {std::move(event)},
          [=](const Counts& n) { return factor * n[0]; },
          fmt::format("{} * {{0}}", factor)};
}

WantedEvent in_kernel(WantedEvent event) {
  event.modifiers = "k";
  return event;
}

Metrics sandy_bridge_metrics(const Features& features, const EventMaker& maker) {
  const auto core = [&](const char* name, const char* terms) {
    return maker.from_table(name, "cpu", terms);
  };
  const Hardware& hardware = Hardware::of(Feature::kOddServer);
  const WantedEvent clocks = core("CPU_CLK_UNHALTED.THREAD", "event=0x3c");
  const WantedEvent tsc = maker.on(*hardware.pmu("msr"), "tsc");
  if (features.has(Feature::kMachineMetrics)) {
    const auto cpus = static_cast<double>(hardware.online().size());
    return {{"tma_info_system_cpu_utilization",
             {core("CPU_CLK_UNHALTED.REF_TSC", "event=0,umask=3"), tsc},
             [=](const Counts& n) { return n[0] / n[1] / cpus; },
             "{0} / {1} / #num_cpus_online"}};
  }
  if (features.has(Feature::kUncoreMetrics)) {
    const auto residency = [&](const char* name, const char* pmu) {
      return percent_metric(name, maker.on(*hardware.pmu(pmu), "c6-residency"), tsc);
    };
    return {residency("C6_Core_Residency", "cstate_core"),
            residency("C6_Pkg_Residency", "cstate_pkg")};
  }
  if (features.has(Feature::kMetrics)) {
    return {ratio_metric("tma_info_thread_ipc", core("INST_RETIRED.ANY", "event=0xc0"), clocks),
            count_metric("tma_info_thread_clks", clocks, 1),
            ratio_metric("tma_info_system_kernel_utilization",
                         in_kernel(core("CPU_CLK_UNHALTED.THREAD_P", "event=0x3c")), clocks)};
  }
  // A share of the core's four slots a cycle. Where both threads of each core are counted, each
  // reads the whole core's clock; elsewhere a thread's share of it is estimated.
  const auto share = [&](const char* name, const WantedEvent& event) -> KnownMetric {
    if (!features.counts_tasks() && !features.has_any({Feature::kCpuList, Feature::kOneCpu})) {
      return {name,
              {event, core("CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=1")},
              [](const Counts& n) { return 100 * n[0] / (2 * n[1]); },
              "{0} / (2 * {1})",
              "100%",
              "TopdownL1"};
    }
    return {name,
            {event, clocks, core("CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", "event=0x3c,umask=2"),
             core("CPU_CLK_UNHALTED.REF_XCLK", "event=0x3c,umask=1")},
            [](const Counts& n) { return 100 * n[0] / (2 * n[1] * (1 + n[2] / n[3])); },
            "{0} / (2 * {1} * (1 + {2} / {3}))",
            "100%",
            "TopdownL1"};
  };
  KnownMetric frontend =
      share("tma_frontend_bound", core("IDQ_UOPS_NOT_DELIVERED.CORE", "event=0x9c,umask=1"));
  frontend.most_good = 15;
  return {frontend, share("tma_retiring", core("UOPS_RETIRED.RETIRE_SLOTS", "event=0xc2,umask=2"))};
}

Metrics zen4_metrics(const Features& features, const EventMaker& maker) {
  const auto core = [&](const char* name, const char* terms) {
    return maker.from_table(name, "cpu", terms);
  };
  const WantedEvent clocks = core("ls_not_halted_cyc", "event=0x76");
  if (features.has(Feature::kUncoreMetrics)) {
    return {
        count_metric("l3_misses",
                     maker.from_table("l3_lookup_state.l3_miss", "amd_l3", "event=4,umask=1"), 1),
        percent_metric("umc_cas_cmd_write_ratio",
                       maker.from_table("umc_cas_cmd.wr", "amd_umc", "event=0xa,rdwrmask=2"),
                       maker.from_table("umc_cas_cmd.all", "amd_umc", "event=0xa"))};
  }
  const WantedEvent retired = core("ex_ret_ops", "event=0xc1");
  if (features.has(Feature::kMetrics)) {
    return {
        count_metric("total_dispatch_slots", clocks, 6),
        count_metric("macro_ops_retired", retired, 1),
        count_metric("macro_ops_dispatched", core("de_src_op_disp.all", "event=0xaa,umask=7"), 1)};
  }
  const auto share = [&](const char* name, const WantedEvent& event) -> KnownMetric {
    return {name,
            {event, clocks},
            [](const Counts& n) { return 100 * n[0] / (6 * n[1]); },
            "{0} / (6 * {1})",
            "100%",
            "PipelineL1"};
  };
  return {share("frontend_bound",
                core("de_no_dispatch_per_slot.no_ops_from_frontend", "event=0x1a0,umask=1")),
          share("backend_bound",
                core("de_no_dispatch_per_slot.backend_stalls", "event=0x1a0,umask=0x1e")),
          share("retiring", retired)};
}

Metrics sapphire_rapids_metrics(const Features& features, const EventMaker& maker) {
  const auto core = [&](const char* name, const char* terms) {
    return maker.from_table(name, "cpu", terms);
  };
  if (features.has(Feature::kMachineMetrics)) {
    // The machine has four such boxes in each of two packages, and a line is 64 bytes.
    return {
        {.name = "uncore_frequency",
         .operands = {maker.from_table("UNC_CHA_CLOCKTICKS", "uncore_cha", "event=1")},
         .value = [](const Counts& n) { return n[0] / (4 * 2) / 1e9 / n[1]; },
         .formula = "{0} / source_count({0}) / #num_packages / 1e9 / duration_time",
         .is_timed = true},
        {.name = "memory_bandwidth_read",
         .operands = {maker.from_table("UNC_M_CAS_COUNT.RD", "uncore_imc", "event=5,umask=0xcf")},
         .value = [](const Counts& n) { return 64 * n[0] / 1e6 / n[1]; },
         .formula = "64 * {0} / 1e6 / duration_time",
         .is_timed = true}};
  }
  if (features.has(Feature::kUncoreMetrics)) {
    return {count_metric(
        "tma_info_system_socket_clks",
        maker.on(*Hardware::of(Feature::kSapphireRapids).pmu("uncore_cha_0"), "event=1"), 1)};
  }
  if (features.has(Feature::kMetrics)) {
    const WantedEvent clocks = core("CPU_CLK_UNHALTED.THREAD", "event=0x3c");
    return {ratio_metric("tma_info_thread_ipc", core("INST_RETIRED.ANY", "event=0xc0"), clocks),
            count_metric("tma_info_thread_clks", clocks, 1)};
  }
  std::vector<WantedEvent> four;
  for (const char* name :
       {"topdown-retiring", "topdown-be-bound", "topdown-fe-bound", "topdown-bad-spec"}) {
    four.push_back(maker.on(maker.core(), name));
  }
  const auto share = [&](const char* name, std::size_t at) -> KnownMetric {
    return {name,
            four,
            [=](const Counts& n) { return 100 * n[at] / (n[0] + n[1] + n[2] + n[3]); },
            fmt::format("0 * slots + {{{}}} / ({{0}} + {{1}} + {{2}} + {{3}})", at),
            "100%",
            "TopdownL1"};
  };
  return {share("tma_retiring", 0), share("tma_backend_bound", 1)};
}

// What `stat` prints without -e. Before they were metrics, perf had built in one of the ratios.
Metrics default_metrics(const Features& features, const Build& build, const EventMaker& maker) {
  WantedEvent cycles = maker.named("cycles");
  cycles.keys.emplace_back("cpu-cycles");
  const WantedEvent instructions = maker.named("instructions");
  if (!build.is_newest()) return {ratio_metric("insn per cycle", instructions, cycles)};
  const WantedEvent clock = maker.named(features.counts_tasks() ? "task-clock" : "cpu-clock");
  const auto per_second = [&](const char* name, const char* event) -> KnownMetric {
    return {name, {maker.named(event), clock}, [](const Counts& n) { return 1e9 * n[0] / n[1]; }};
  };
  KnownMetric misses =
      percent_metric("branch_miss_rate", maker.named("branch-misses"), maker.named("branches"));
  misses.most_good = 5;
  if (features.has(Feature::kDetailed)) {
    const auto cache = [&](const char* name, const std::string& which) {
      return percent_metric(name, maker.named(which + "-load-misses"),
                            maker.named(which + "-loads"));
    };
    return {misses, cache("l1d_miss_rate", "L1-dcache"), cache("itlb_miss_rate", "iTLB")};
  }
  return {ratio_metric("insn_per_cycle", instructions, cycles),
          misses,
          ratio_metric("cycles_frequency", cycles, clock),
          per_second("cs_per_second", "context-switches"),
          per_second("migrations_per_second", "cpu-migrations"),
          per_second("page_faults_per_second", "page-faults")};
}

// As a formula names it.
std::string operand_text(const WantedEvent& event) {
  std::string text;
  for (const char letter : event.spelt(event.modifiers)) {
    if (letter == '-' || letter == '=' || letter == ',') text += R"(\\)";
    text += letter == '/' ? '@' : letter;
  }
  return text;
}

std::string table_entry(const WantedEvent& event) {
  const std::map<std::string_view, std::string_view> keys{
      {"event", "EventCode"},
      {"umask", "UMask"},
      {"cmask", "CounterMask"},
      {"inv", "Invert"},
      {"edge", "EdgeDetect"},
      {"any", "AnyThread"},
      {"rdwrmask", "RdWrMask"},
      {"offcore_rsp", R"(MSRIndex":"0x1a6","MSRValue)"},
      {"ldlat", R"(MSRIndex":"0x3F6","MSRValue)"},
      {"frontend", R"(MSRIndex":"0x3F7","MSRValue)"}};
  const std::map<std::string_view, std::string_view> units{{"uncore_imc_0", "iMC"},
                                                           {"uncore_cha_0", "CHA"},
                                                           {"amd_l3", "L3PMC"},
                                                           {"amd_umc_0", "UMCPMC"}};
  std::string entry = fmt::format(R"({{"EventName":"{}")", event.text);
  for (const std::string_view term : split(event.definition, ',')) {
    const std::vector<std::string_view> sides = split(term, '=');
    entry += fmt::format(R"(,"{}":"{}")", keys.at(sides[0]), sides[1]);
  }
  if (event.is_uncore())
    entry += fmt::format(R"(,"Unit":"{}")", units.at(event.parts[0].pmu->name));
  return entry + "}";
}

}  // namespace

std::vector<KnownMetric> known_metrics(const Features& features, const Build& build,
                                       const EventMaker& maker, std::uint64_t seed) {
  if (!features.has_metrics()) return {};
  if (features.has(Feature::kDefaultEvents)) return default_metrics(features, build, maker);
  SeededRandom random(seed, "metrics");
  if (features.has(Feature::kCommonMetrics)) {
    return random.some_of(default_metrics(features, build, maker), 3);
  }
  const Metrics metrics = features.has(Feature::kOddServer) ? sandy_bridge_metrics(features, maker)
                          : features.has(Feature::kZen4)    ? zen4_metrics(features, maker)
                                                         : sapphire_rapids_metrics(features, maker);
  // Each would have a duration_time of its own, and they are read one after another.
  return random.some_of(metrics, metrics.front().is_timed ? 1 : 3);
}

std::string metric_file(const std::vector<KnownMetric>& metrics,
                        const std::vector<WantedEvent>& events) {
  std::map<std::string, std::string> entries;
  for (const WantedEvent& event : events) {
    if (!event.definition.empty()) entries[event.text] = table_entry(event);
  }
  for (const KnownMetric& metric : metrics) {
    if (metric.formula.empty() || contains(metric.name, ' ')) continue;
    fmt::dynamic_format_arg_store<fmt::format_context> operands;
    for (const WantedEvent& operand : metric.operands) operands.push_back(operand_text(operand));
    std::string entry = fmt::format(R"({{"MetricName":"{}","MetricExpr":"{}")", metric.name,
                                    fmt::vformat(metric.formula, operands));
    if (!metric.group.empty()) entry += fmt::format(R"(,"MetricGroup":"{}")", metric.group);
    if (!metric.scale_unit.empty()) entry += fmt::format(R"(,"ScaleUnit":"{}")", metric.scale_unit);
    entries[metric.name] = entry + "}";
  }
  std::vector<std::string> list;
  list.reserve(entries.size());
  for (const auto& [name, entry] : entries) list.push_back(entry);
  return list.empty() ? "" : "[" + join(list, ",") + "]";
}

}  // namespace perfrig::harness::generated
