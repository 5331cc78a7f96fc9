#include "harness/check/perf/generated/hardware.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "harness/snapshots/built_in.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

constexpr int kLastLevel = 0;

std::string cpu_path(Cpu cpu, const std::string& path) {
  return fmt::format("devices/system/cpu/cpu{}/{}", number(cpu), path);
}

std::string pmu_path(const SimPmu& pmu, const std::string& path) {
  return fmt::format("bus/event_source/devices/{}/{}", pmu.name, path);
}

// A format's bits are spelt as a list of CPUs is.
CpuMap format_bits(const std::string& format) {
  return CpuMap::parse(format.substr(format.find(':') + 1));
}

std::uint64_t& config_word(EventCode& code, std::string_view name) {
  return name == "config1" ? code.config1 : name == "config2" ? code.config2 : code.config;
}

}  // namespace

const Hardware& Hardware::of(Feature machine) {
  static std::mutex mutex;
  static std::map<Feature, Hardware> known;
  const std::scoped_lock lock(mutex);
  return known.try_emplace(machine, machine).first->second;
}

Hardware::Hardware(Feature machine)
    : sysfs_(machine == Feature::kTwoCpus ? plain_machine(2) : *built_in_machine(name_of(machine))),
      model_(simulated_machine(sysfs_)),
      options_{"--machine", std::string(name_of(machine))} {
  if (machine == Feature::kTwoCpus) options_ = {"--cpus", "2"};
}

// An id that the machine does not have is printed as 0.
int Hardware::number_in(Cpu cpu, const std::string& path) const {
  return std::max(0, parse_number<int>(sysfs_.read(cpu_path(cpu, path)).value_or("")).value_or(0));
}

// A cache is named after the lowest of its CPUs.
std::string Hardware::cache_label(Cpu cpu, int level) const {
  std::string label;
  int highest = 0;
  for (const std::string& index : sysfs_.list(cpu_path(cpu, "cache"))) {
    const int own = number_in(cpu, "cache/" + index + "/level");
    if (level == kLastLevel ? own <= highest : own != level) continue;
    highest = own;
    const auto sharers = sysfs_.read(cpu_path(cpu, "cache/" + index + "/shared_cpu_list"));
    label = fmt::format("-L{}-ID{}", own, number(CpuMap::parse(sharers.value()).front()));
  }
  return label;
}

std::string Hardware::label(Cpu cpu, Feature aggregation) const {
  using enum Feature;
  const auto id = [&](const char* prefix, const std::string& file) {
    return prefix + std::to_string(number_in(cpu, "topology/" + file));
  };
  switch (aggregation) {
    case kPerCpu:
      return fmt::format("CPU{}", number(cpu));
    case kPerSocket:
      return id("S", "physical_package_id");
    case kPerDie:
      return label(cpu, kPerSocket) + id("-D", "die_id");
    case kPerCluster:
      return label(cpu, kPerDie) + id("-CLS", "cluster_id");
    case kPerCore:
      return label(cpu, kPerDie) + id("-C", "core_id");
    case kPerCache:
      return label(cpu, kPerDie) + cache_label(cpu, kLastLevel);
    case kPerL1:
      return label(cpu, kPerDie) + cache_label(cpu, 1);
    case kPerL2:
      return label(cpu, kPerDie) + cache_label(cpu, 2);
    case kPerL3:
      return label(cpu, kPerDie) + cache_label(cpu, 3);
    case kPerNode:
      for (const std::string& node : sysfs_.list("devices/system/node")) {
        const auto list = sysfs_.read("devices/system/node/" + node + "/cpulist");
        if (list && CpuMap::parse(*list).contains(cpu)) return "N" + node.substr(4);
      }
      return "N0";
    default:
      return "";
  }
}

const SimPmu* Hardware::pmu(std::string_view name) const {
  const auto found = std::ranges::find(model_.pmus, name, &SimPmu::name);
  return found == model_.pmus.end() ? nullptr : &*found;
}

std::vector<const SimPmu*> Hardware::pmus(SimPmu::Kind kind) const {
  std::vector<const SimPmu*> found;
  for (const SimPmu& pmu : model_.pmus) {
    if (pmu.kind == kind) found.push_back(&pmu);
  }
  return found;
}

std::optional<std::string> Hardware::file(const SimPmu& pmu, const std::string& path) const {
  return sysfs_.read(pmu_path(pmu, path));
}

std::vector<std::string> Hardware::aliases(const SimPmu& pmu) const {
  std::vector<std::string> names = sysfs_.list(pmu_path(pmu, "events"));
  std::erase_if(names, [](const std::string& name) { return contains(name, '.'); });
  return names;
}

std::map<std::string, std::size_t> Hardware::fields(const SimPmu& pmu) const {
  std::map<std::string, std::size_t> widths;
  for (const std::string& name : sysfs_.list(pmu_path(pmu, "format"))) {
    widths[name] = format_bits(file(pmu, "format/" + name).value()).size();
  }
  return widths;
}

void Hardware::apply(const SimPmu& pmu, std::string_view terms, EventCode& code) const {
  for (const std::string_view term : split(terms, ',')) {
    const std::size_t equals = term.find('=');
    const std::string name(term.substr(0, equals));
    std::uint64_t value =
        equals == term.npos ? 1 : parse_decimal_or_hex(term.substr(equals + 1)).value_or(0);
    if (const auto format = file(pmu, "format/" + name)) {
      std::uint64_t& word = config_word(code, format->substr(0, format->find(':')));
      for (const Cpu bit : format_bits(*format)) {
        word = (word & ~(std::uint64_t{1} << number(bit))) | (value & 1) << number(bit);
        value >>= 1;
      }
    } else if (const auto alias = file(pmu, "events/" + name)) {
      apply(pmu, *alias, code);
    } else if (name.starts_with("config")) {
      config_word(code, name) = value;
    }
  }
}

EventCode Hardware::encode(const SimPmu& pmu, std::string_view terms) const {
  EventCode code{pmu.type};
  apply(pmu, terms, code);
  return code;
}

}  // namespace perfrig::harness::generated
