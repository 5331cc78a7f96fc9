// Metric files and PMUs for tests, benchmarks and fuzzers. It needs the library alone.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "perfrig/kernel/memory_sysfs.h"
#include "perfrig/metrics/plan.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {

struct MetricText {
  std::string name;
  std::string formula;
  // Further fields, such as R"("MetricGroup": "Power")".
  std::string fields;
};

inline std::string metrics_json(const std::vector<MetricText>& metrics) {
  std::vector<std::string> entries;
  for (const auto& [name, formula, fields] : metrics) {
    std::string entry = R"({"MetricName": ")" + name + R"(", "MetricExpr": ")";
    for (const char letter : formula) entry.append(letter == '\\' ? 2 : 1, letter);
    entries.push_back(entry.append(fields.empty() ? "\"" : "\", ").append(fields).append("}"));
  }
  return "[" + join(entries, ",\n") + "]";
}

inline MetricModel model_of(const std::vector<MetricText>& metrics) {
  return parse_metrics(metrics_json(metrics), "test.json");
}

struct PmuText {
  std::string name;
  // Files of its folder, such as {"format/event", "config:0-7"}.
  std::vector<std::pair<std::string, std::string>> files;
};

inline void add_pmu_text(MemorySysfs& sysfs, const PmuText& pmu) {
  const std::string folder = kPmuFolder + "/" + pmu.name + "/";
  const std::size_t type = pmu.name == "cpu" ? 4 : 10 + sysfs.list(kPmuFolder).size();
  sysfs.set(folder + "type", std::to_string(type));
  sysfs.set(folder + "format/event", "config:0-7");
  sysfs.set(folder + "format/umask", "config:8-15");
  for (const auto& [file, text] : pmu.files) sysfs.set(folder + file, text);
}

// The PMUs of a two-package Intel server, with `boxes` of each uncore kind and their formats
// merged.
inline MemorySysfs intel_server_pmus(int boxes) {
  MemorySysfs sysfs;
  PmuText core{"cpu",
               {{"format/edge", "config:18"},
                {"format/any", "config:21"},
                {"format/inv", "config:23"},
                {"format/cmask", "config:24-31"},
                {"format/offcore_rsp", "config1:0-63"},
                {"format/ldlat", "config1:0-15"},
                {"format/frontend", "config1:0-23"},
                {"events/slots", "event=0,umask=0x4"}}};
  int umask = 0x80;
  for (const std::string share : {"retiring", "bad-spec", "fe-bound", "be-bound", "heavy-ops",
                                  "br-mispredict", "fetch-lat", "mem-bound"}) {
    core.files.emplace_back("events/topdown-" + share, "event=0,umask=" + std::to_string(umask++));
  }
  add_pmu_text(sysfs, core);
  add_pmu_text(
      sysfs,
      {"msr", {{"events/tsc", "event=0"}, {"events/aperf", "event=1"}, {"events/smi", "event=4"}}});
  for (const char* name : {"cstate_core", "cstate_pkg"}) {
    PmuText states{name, {{"cpumask", "0,8"}}};
    for (const std::string state : {"1", "2", "3", "6", "7", "8", "9", "10"}) {
      states.files.emplace_back("events/c" + state + "-residency", "event=" + state);
    }
    add_pmu_text(sysfs, states);
  }
  for (const std::string kind : {"cha", "imc", "iio", "upi", "m2m", "pcu", "arb"}) {
    for (int box = 0; box < boxes; ++box) {
      add_pmu_text(sysfs, {"uncore_" + kind + "_" + std::to_string(box),
                           {{"cpumask", "0,8"},
                            {"format/umask", "config:8-15,32-63"},
                            {"format/thresh", "config:24-31"},
                            {"format/cmask", "config:24-31"},
                            {"format/ch_mask", "config:36-47"},
                            {"format/fc_mask", "config:48-50"}}});
    }
  }
  return sysfs;
}

// Each group as "{a,b}", with ":W" if it is weak; a single event bare.
inline std::vector<std::string> group_texts(const EventList& list) {
  std::vector<std::string> texts;
  for (const EventGroup& group : list.groups()) {
    std::vector<std::string> names;
    names.reserve(group.size);
    for (std::size_t i = 0; i < group.size; ++i) names.push_back(list[group.first + i].name);
    texts.push_back(group.size == 1 ? names[0]
                                    : "{" + join(names, ",") + (group.weak ? "}:W" : "}"));
  }
  return texts;
}

// What `count_of` gives each event of the list, by position.
template <typename CountOf>
std::vector<std::optional<double>> counts_for(const EventList& list, CountOf count_of) {
  std::vector<std::optional<double>> counts;
  for (const Event& event : list) counts.emplace_back(count_of(event));
  return counts;
}

}  // namespace perfrig::harness
