#include "perfrig/metrics/mapfile.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "perfrig/metrics/facts.h"
#include "perfrig/support/error.h"
#include "perfrig/support/pattern.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig {
namespace {

bool has_mapfile(const std::filesystem::path& folder) {
  std::error_code unknown;
  return std::filesystem::is_regular_file(folder / "mapfile.csv", unknown);
}

std::string_view mapfile_field(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::optional<std::string> model_in_mapfile(const std::string& architecture,
                                            std::string_view cpuid) {
  constexpr std::size_t kLargestMapfile = std::size_t{64} << 10;
  const std::string path = architecture + "/mapfile.csv";
  const std::string bytes = read_file(path, kLargestMapfile);
  const std::string_view text = without_byte_order_mark(bytes);
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(path + ": not text in UTF-8; is it UTF-16?");
  }
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  std::size_t number = 0;
  for (const std::string_view line : split(text, line_end)) {
    ++number;
    const std::vector<std::string_view> fields = split(line, ',');
    const std::string_view id = mapfile_field(fields.front());
    if (id.empty() || id.starts_with('#')) continue;
    try {
      if (fields.size() < 3 || mapfile_field(fields[2]).empty()) {
        throw InputError("expected a CPU id, a version and a folder, separated by commas");
      }
      // The id's own title, in another column.
      if (std::ranges::count(fields, "Family-model", mapfile_field) > 0 && id != "Family-model") {
        throw InputError("the CPU id must be the first column, as perf has it");
      }
      if (cpuid_matches(id, cpuid))
        return join({architecture, std::string(mapfile_field(fields[2]))}, "/");
    } catch (const InputError& error) {
      throw InputError(path + ": line " + std::to_string(number) + ": " + error.what());
    }
  }
  return std::nullopt;
}

// By core PMU, the MIDR of its first CPU; nothing unless they differ.
std::map<std::string, std::string> midrs_of_unlike_cores(const Sysfs& sysfs) {
  std::map<std::string, std::string> midrs;
  std::set<std::string> kinds;
  EventCatalogue catalogue(sysfs);
  for (const Pmu* pmu : catalogue.core_pmus()) {
    if (!pmu->cpus || pmu->cpus->empty()) continue;
    const auto midr = sysfs.read(cpu_folder(pmu->cpus->front()) + "/regs/identification/midr_el1");
    if (midr) kinds.insert(midrs[pmu->name] = *midr);
  }
  if (kinds.size() < 2) midrs.clear();
  return midrs;
}

MetricModel only_for_core_pmu(MetricModel model, const std::string& pmu) {
  for (Metric& metric : model.metrics) {
    if (metric.pmu.empty()) metric.pmu = pmu;
  }
  for (EventDefinition& event : model.events) {
    if (event.pmu.empty()) event.pmu = pmu;
  }
  return model;
}

void add_system_models(MetricModel& whole, const std::string& architecture, const Sysfs& sysfs,
                       const std::optional<MetricNeeds>& needs) {
  std::vector<std::string> folders = find_metric_models(architecture);
  std::erase_if(folders, [](const std::string& folder) { return !folder.ends_with("/sys"); });
  if (folders.empty()) return;
  std::set<std::string> identifiers;
  for (const std::string& pmu : sysfs.list(kPmuFolder)) {
    if (auto id = sysfs.read(join({kPmuFolder, pmu, "identifier"}, "/"))) identifiers.insert(*id);
  }
  if (identifiers.empty()) return;
  const auto foreign = [&](const auto& entry) {
    return std::ranges::none_of(
        identifiers, [&](const std::string& id) { return matches_whole(entry.compat, id); });
  };
  for (const std::string& folder : folders) {
    MetricModel model = load_metrics(folder, needs);
    std::erase_if(model.metrics, foreign);
    std::erase_if(model.events, foreign);
    append_metrics(whole, std::move(model));
  }
}

}  // namespace

std::vector<std::string> find_architectures(const std::string& path) {
  if (path.empty()) return {};
  if (has_mapfile(path)) return {path};
  std::vector<std::string> found;
  std::error_code error;
  std::filesystem::path folder = path;
  if (std::filesystem::is_directory(folder / "arch", error) && !has_mapfile(folder / "arch")) {
    folder /= "arch";
  }
  for (std::filesystem::directory_iterator item(folder, error), end; !error && item != end;
       item.increment(error)) {
    std::error_code unknown;
    if (item->is_directory(unknown) && has_mapfile(item->path())) found.push_back(item->path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::optional<std::string> find_model_of(const std::vector<std::string>& architectures,
                                         std::string_view cpuid) {
  for (const std::string& architecture : architectures) {
    if (auto model = model_in_mapfile(architecture, cpuid)) return model;
  }
  return std::nullopt;
}

MetricModel load_machine_metrics(const std::vector<std::string>& architectures,
                                 std::string_view cpuid, const Sysfs& sysfs,
                                 const std::optional<MetricNeeds>& needs) {
  namespace fs = std::filesystem;
  MetricModel whole;
  const auto midrs = midrs_of_unlike_cores(sysfs);
  for (const auto& [pmu, midr] : midrs) {
    const auto folder = find_model_of(architectures, midr);
    if (folder) append_metrics(whole, only_for_core_pmu(load_metrics(*folder, needs), pmu));
  }
  const auto folder = midrs.empty() ? find_model_of(architectures, cpuid) : std::nullopt;
  if (folder) whole = load_metrics(*folder, needs);
  if (whole.path.empty()) {
    whole.path = "the default metrics, as no row of mapfile.csv matches the CPU id '" +
                 std::string(cpuid) + "' (PERF_CPUID sets another)";
  }
  if (architectures.empty()) return whole;

  std::error_code unknown;
  const fs::path common = fs::path(architectures.front()) / "../common/common";
  if (fs::is_directory(common, unknown)) {
    append_metrics(whole, load_metrics(fs::canonical(common, unknown), needs));
  }
  // Only Arm has `sys` folders, and walking the others would cost as much as loading the model.
  for (const std::string& architecture : architectures) {
    if (fs::canonical(architecture, unknown).filename() != "arm64") continue;
    if (parse_decimal_or_hex(cpuid.substr(0, cpuid.find('-')))) {
      add_system_models(whole, architecture, sysfs, needs);
    }
  }
  return whole;
}

}  // namespace perfrig
