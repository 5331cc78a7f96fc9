#include "harness/snapshots/pmu_summary.h"

#include <fmt/format.h>

#include <boost/crc.hpp>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

// In its shortest spelling. A malformed one stays as it is, for the checks to refuse.
std::optional<std::string> pmu_cpu_list(const Sysfs& sysfs, const std::string& folder) {
  std::optional<std::string> list = sysfs.read(folder + "cpumask");
  if (!list) list = sysfs.read(folder + "cpus");
  try {
    if (list) list = CpuMap::parse(*list).to_string();
  } catch (const InputError&) {
    return list;
  }
  return list;
}

PmuSummary summarise_pmu(const Sysfs& sysfs, const std::string& name) {
  const std::string folder = kPmuFolder + "/" + name + "/";
  PmuSummary pmu{.name = name, .cpus = pmu_cpu_list(sysfs, folder)};
  const auto each_file = [&](const std::string& part, const auto& visit) {
    const std::string inside = folder + part;
    for (const std::string& file : sysfs.list(inside)) {
      if (const std::optional<std::string> text = sysfs.read(inside + file)) visit(file, *text);
    }
  };
  std::string encodings;
  const auto encode = [&](const std::string& file, const std::string& text) {
    encodings += fmt::format("{}={}\n", file, text);
  };
  each_file("format/", encode);
  each_file("events/", [&](const std::string& file, const std::string& text) {
    encode(file, text);
    // The others are an event's .scale, .unit and the like.
    if (!contains(file, '.')) pmu.events.push_back(file);
  });
  if (!encodings.empty()) {
    boost::crc_32_type digest;
    digest.process_bytes(encodings.data(), encodings.size());
    pmu.encodings = fmt::format("{:08x}", digest.checksum());
  }
  each_file("caps/", [&](const std::string& file, const std::string& text) {
    pmu.settings["caps/" + file] = text;
  });
  for (const char* file : kPmuSettings) {
    if (const std::optional<std::string> text = sysfs.read(folder + file))
      pmu.settings[file] = *text;
  }
  return pmu;
}

}  // namespace

std::vector<PmuSummary> summarise_pmus(const Sysfs& sysfs) {
  const std::vector<std::string> names = pmu_folders(sysfs);
  std::vector<PmuSummary> pmus;
  pmus.reserve(names.size());
  for (const std::string& name : names) pmus.push_back(summarise_pmu(sysfs, name));
  return pmus;
}

}  // namespace perfrig::harness
