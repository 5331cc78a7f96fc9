#include "perfrig/events/catalogue.h"

#include <fnmatch.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "perfrig/support/error.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/pattern.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig {
namespace {

std::string pmu_path(std::string_view pmu, std::string_view file) {
  return std::string(kPmuFolder).append("/").append(pmu).append("/").append(file);
}

[[noreturn]] void refuse_pmu_file(const std::string& path, const std::string& text,
                                  std::string_view expected) {
  throw InputError("sysfs file " + path + " holds '" + text.substr(0, 80) + "', which is not " +
                   std::string(expected));
}

bool describes_an_event(std::string_view file) {
  return file.ends_with(".scale") || file.ends_with(".unit") || file.ends_with(".per-pkg") ||
         file.ends_with(".snapshot");
}

// A plain name costs no listing of the folder.
std::vector<std::string> names_matching(const Sysfs& tree, const std::string& folder,
                                        const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos) return {pattern};
  std::vector<std::string> names = tree.list(folder);
  std::erase_if(names, [&](const std::string& name) {
    return ::fnmatch(pattern.c_str(), name.c_str(), 0) != 0;
  });
  return names;
}

}  // namespace

const std::optional<std::string>& EventCatalogue::read(const std::string& path) {
  const auto [entry, added] = files_.try_emplace(path);
  if (added) entry->second = sysfs_.read(path);
  return entry->second;
}

const std::vector<std::string>& EventCatalogue::list(const std::string& path) {
  const auto [entry, added] = folders_.try_emplace(path);
  if (added) entry->second = sysfs_.list(path);
  return entry->second;
}

const std::vector<std::string>& EventCatalogue::pmu_names() { return list(kPmuFolder); }

const Pmu* EventCatalogue::load(const std::string& name) {
  if (const auto known = pmus_.find(name); known != pmus_.end()) return &known->second;
  Pmu pmu{.name = name, .core = name == "cpu" || name == "cpum_cf"};
  if (const auto& type = read(pmu_path(name, "type"))) {
    const auto number = parse_number<std::uint32_t>(*type);
    if (!number) refuse_pmu_file(pmu_path(name, "type"), *type, "a number");
    pmu.type = *number;
  } else if (name == "cpu" && !field_names(pmu).empty()) {
    // The kernel gives this PMU a fixed type, so a copy of sysfs serves without the file.
    pmu.type = PERF_TYPE_RAW;
  } else {
    return nullptr;
  }
  pmu.uncore = read(pmu_path(name, "cpumask")).has_value();
  const std::string path = pmu_path(name, pmu.uncore ? "cpumask" : "cpus");
  if (const auto& cpus = read(path)) {
    pmu.cpus = parse_cpu_file(path, *cpus, CpuNotation::kList);
    pmu.core = pmu.core || !pmu.uncore;
  }
  return &pmus_.emplace(name, std::move(pmu)).first->second;
}

std::vector<const Pmu*> EventCatalogue::pmus(std::string_view pattern) {
  if (const Pmu* exact = load(std::string(pattern))) return {exact};
  std::vector<const Pmu*> found;
  for (const std::string& name : pmu_names()) {
    if (const Pmu* pmu = pmu_matches(pattern, name) ? load(name) : nullptr) found.push_back(pmu);
  }
  std::sort(found.begin(), found.end(), [](const Pmu* a, const Pmu* b) {
    return ::strverscmp(a->name.c_str(), b->name.c_str()) < 0;
  });
  return found;
}

std::vector<const Pmu*> EventCatalogue::core_pmus() {
  for (const char* name : {"cpu", "cpum_cf"}) {
    if (const Pmu* only = load(name)) return {only};
  }
  std::vector<const Pmu*> found;
  for (const std::string& name : pmu_names()) {
    const Pmu* pmu = read(pmu_path(name, "cpus")) ? load(name) : nullptr;
    if (pmu != nullptr && pmu->core) found.push_back(pmu);
  }
  return found;
}

std::optional<FormatField> EventCatalogue::field(const Pmu& pmu, std::string_view term) {
  if (const auto word = FormatField::whole_word(term)) return word;
  const std::string path = pmu_path(pmu.name, "format/").append(term);
  const auto& text = read(path);
  if (!text) return std::nullopt;
  const auto parsed = FormatField::parse(*text);
  if (!parsed) refuse_pmu_file(path, *text, "bits of config, or of config1 to config4");
  return parsed;
}

std::vector<std::string> EventCatalogue::field_names(const Pmu& pmu) {
  return list(pmu_path(pmu.name, "format"));
}

std::optional<EventDefinition> EventCatalogue::sysfs_alias(const Pmu& pmu, std::string_view name) {
  const std::vector<std::string>& files = list(pmu_path(pmu.name, "events"));
  const auto file = std::find_if(files.begin(), files.end(), [&](const std::string& candidate) {
    return candidate.size() == name.size() && to_lower(candidate) == to_lower(name);
  });
  if (file == files.end() || describes_an_event(*file)) return std::nullopt;
  const std::string path = pmu_path(pmu.name, "events/" + *file);
  const auto& terms = read(path);
  if (!terms) return std::nullopt;
  const auto has = [&](const char* suffix) {
    return std::binary_search(files.begin(), files.end(), *file + suffix);
  };
  EventDefinition alias{.name = *file,
                        .pmu = pmu.name,
                        .terms = *terms,
                        .per_package = has(".per-pkg"),
                        .snapshot = has(".snapshot")};
  if (has(".unit")) alias.unit = read(path + ".unit").value_or("");
  if (has(".scale")) {
    const std::string text = read(path + ".scale").value_or("");
    const auto scale = parse_number<double>(text);
    if (!scale || !std::isfinite(*scale)) refuse_pmu_file(path + ".scale", text, "a number");
    alias.scale = *scale;
  }
  return alias;
}

bool EventCatalogue::is_defined_for(const EventDefinition& definition, const Pmu& pmu) {
  const bool for_cores = definition.pmu.empty() || definition.pmu == "cpu";
  if (!(for_cores ? pmu.core : pmu_matches(definition.pmu, pmu.name))) return false;
  if (definition.compat.empty()) return true;
  const auto& identifier = read(pmu_path(pmu.name, "identifier"));
  return !identifier || matches_whole(definition.compat, *identifier);
}

std::optional<EventDefinition> EventCatalogue::alias(const Pmu& pmu, std::string_view name) {
  if (auto found = sysfs_alias(pmu, name)) return found;
  const auto [first, last] = definitions_.equal_range(to_lower(name));
  const auto found = std::find_if(
      first, last, [&](const auto& entry) { return is_defined_for(entry.second, pmu); });
  if (found == last) return std::nullopt;
  if (!found->second.fault.empty()) throw InputError(found->second.fault);
  return found->second;
}

std::vector<std::string> EventCatalogue::alias_names(const Pmu& pmu) {
  std::vector<std::string> names = list(pmu_path(pmu.name, "events"));
  std::erase_if(names, describes_an_event);
  for (const auto& [key, definition] : definitions_) {
    if (is_defined_for(definition, pmu)) names.push_back(definition.name);
  }
  return names;
}

std::vector<const Pmu*> EventCatalogue::pmus_with_alias(std::string_view name) {
  std::vector<const Pmu*> found;
  for (const std::string& pmu_name : pmu_names()) {
    const Pmu* pmu = load(pmu_name);
    if (pmu != nullptr && alias(*pmu, name)) found.push_back(pmu);
  }
  return found;
}

void EventCatalogue::define(EventDefinition definition) {
  std::string key = to_lower(definition.name);
  definitions_.emplace(std::move(key), std::move(definition));
}

void EventCatalogue::add_suggestions(const std::vector<std::string>& names) {
  append(suggestions_, names);
}

std::vector<EventDefinition> EventCatalogue::definitions(std::string_view name) const {
  std::vector<EventDefinition> found;
  const auto [first, last] = definitions_.equal_range(to_lower(name));
  for (auto entry = first; entry != last; ++entry) found.push_back(entry->second);
  return found;
}

std::vector<std::string> EventCatalogue::defined_names() const {
  std::vector<std::string> names = suggestions_;
  names.reserve(names.size() + definitions_.size());
  for (const auto& [key, definition] : definitions_) names.push_back(definition.name);
  return names;
}

std::optional<std::string> EventCatalogue::tracepoint_folder() const {
  for (const char* folder : {"kernel/tracing/events", "kernel/debug/tracing/events"}) {
    if (!tracing_.list(folder).empty()) return folder;
  }
  return std::nullopt;
}

std::map<std::string, std::uint64_t> EventCatalogue::tracepoints(std::string_view system,
                                                                 std::string_view event) const {
  std::map<std::string, std::uint64_t> found;
  const auto root = tracepoint_folder();
  if (!root) return found;
  for (const std::string& group : names_matching(tracing_, *root, std::string(system))) {
    const std::string folder = *root + "/" + group;
    for (const std::string& name : names_matching(tracing_, folder, std::string(event))) {
      const auto text = tracing_.read(join({folder, name, "id"}, "/"));
      const auto id = parse_number<std::uint64_t>(text.value_or(""));
      if (id) found.emplace(join({group, name}, ":"), *id);
    }
  }
  return found;
}

}  // namespace perfrig
