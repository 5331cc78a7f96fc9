#include "perfrig/metrics/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include "perfrig/support/error.h"
#include "perfrig/support/pattern.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

// Units whose PMU has another name. Any other is the PMU's name, with or without "uncore_".
constexpr std::array<Spelling, 14> kUnitPmus = {{
    {"cpu", ""},
    {"default_core", ""},
    {"cbo", "uncore_cbox"},
    {"sbo", "uncore_sbox"},
    {"qpi ll", "uncore_qpi"},
    {"upi ll", "uncore_upi"},
    {"imph-u", "uncore_arb"},
    {"l3pmc", "amd_l3"},
    {"dfpmc", "amd_df"},
    {"umcpmc", "amd_umc"},
    {"cpu-m-cf", "cpum_cf"},
    {"cpu-m-sf", "cpum_sf"},
    {"pai-crypto", "pai_crypto"},
    {"pai-ext", "pai_ext"},
}};

// The term of the PMU's format that takes each field.
constexpr std::array<Spelling, 13> kFieldTerms = {{
    {"UMask", "umask"},
    {"CounterMask", "cmask"},
    {"Invert", "inv"},
    {"EdgeDetect", "edge"},
    {"AnyThread", "any"},
    {"PortMask", "ch_mask"},
    {"FCMask", "fc_mask"},
    {"NodeType", "type"},
    {"RdWrMask", "rdwrmask"},
    {"EnAllCores", "enallcores"},
    {"EnAllSlices", "enallslices"},
    {"SliceId", "sliceid"},
    {"ThreadMask", "threadmask"},
}};

// Intel's files give these a fixed counter's pseudo-code, but the kernel wants the architectural
// one.
constexpr std::array<Spelling, 6> kFixedCounterTerms = {{
    {"inst_retired.any", "event=0xc0"},
    {"inst_retired.any_p", "event=0xc0"},
    {"cpu_clk_unhalted.thread", "event=0x3c"},
    {"cpu_clk_unhalted.core", "event=0x3c"},
    {"cpu_clk_unhalted.thread_any", "event=0x3c,any=0x1"},
    {"cpu_clk_unhalted.ref", "event=0x0,umask=0x3"},
}};

template <std::size_t Size>
std::optional<std::string> look_up_spelling(const std::array<Spelling, Size>& table,
                                            std::string_view key) {
  for (const auto& [from, to] : table) {
    if (from == key) return std::string(to);
  }
  return std::nullopt;
}

// A field that is copied wherever the metric goes, and so must be short.
std::string_view short_field(const FileEntry& entry, std::string_view key) {
  const std::string_view text = entry.text(key);
  if (text.size() > kLongestFormulaName) {
    entry.refuse(std::string(key) + " is longer than the limit of " +
                 std::to_string(kLongestFormulaName) + " bytes");
  }
  return text;
}

std::string pmu_of_entry(const FileEntry& entry) {
  std::string unit = to_lower(short_field(entry, "Unit"));
  if (auto pmu = look_up_spelling(kUnitPmus, unit)) return *pmu;
  // "hisi_sccl,ddrc" stands for hisi_sccl1_ddrc0 and its like.
  const std::size_t comma = unit.find(',');
  if (comma != std::string::npos) unit.replace(comma, 1, "*_").append("*");
  return unit;
}

std::pair<double, std::string> scale_and_unit(const FileEntry& entry) {
  const std::string_view text = short_field(entry, "ScaleUnit");
  if (text.empty()) return {1, ""};
  double scale = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), scale);
  const std::string_view unit = text.substr(static_cast<std::size_t>(stop - text.data()));
  if (error != std::errc() || !std::isfinite(scale) || unit.starts_with(',')) {
    entry.refuse("ScaleUnit '" + std::string(text) +
                 "' must be a factor and then a unit, such as 100% or 0.5KB");
  }
  return {scale, std::string(trim(unit))};
}

MetricGrouping grouping_of_entry(const FileEntry& entry) {
  const std::string constraint = to_lower(short_field(entry, "MetricConstraint"));
  // The latter forbids a group only if it would hold the threshold's events too, as ours never do.
  if (constraint.empty() || constraint == "no_threshold_and_nmi") return MetricGrouping::kAlways;
  if (constraint == "no_group_events") return MetricGrouping::kNever;
  if (constraint == "no_group_events_smt") return MetricGrouping::kWithoutSmt;
  if (constraint == "no_group_events_nmi" || constraint == "no_nmi_watchdog") {
    return MetricGrouping::kWithoutNmiWatchdog;
  }
  entry.refuse("unknown MetricConstraint '" + std::string(entry.text("MetricConstraint")) +
               "'; use NO_GROUP_EVENTS, NO_GROUP_EVENTS_NMI, NO_GROUP_EVENTS_SMT or "
               "NO_THRESHOLD_AND_NMI");
}

// Where a field lists one number for each of several registers, the first serves.
std::optional<std::uint64_t> number_field(const FileEntry& entry, std::string_view key) {
  const std::string_view text = short_field(entry, key);
  if (text.empty()) return std::nullopt;
  const auto number = parse_decimal_or_hex(trim(text.substr(0, text.find(','))));
  if (!number) {
    entry.refuse(std::string(key) + " '" + std::string(text) +
                 "' is not a decimal or 0x number of 64 bits");
  }
  return number;
}

std::string hex_term(std::string_view name, std::uint64_t value) {
  std::array<char, 16> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), value, 16).ptr;
  return std::string(name).append("=0x").append(digits.begin(), end);
}

std::string selector_term(const FileEntry& entry) {
  for (const auto& [key, term] : {Spelling{"ConfigCode", "config"},
                                  {"LegacyConfigCode", "legacy-hardware-config"},
                                  {"LegacyCacheCode", "legacy-cache-config"}}) {
    if (const auto config = number_field(entry, key)) return hex_term(term, *config);
  }
  if (const auto id = number_field(entry, "EventidCode")) return hex_term("eventid", *id);
  return hex_term("event", number_field(entry, "EventCode").value_or(0) |
                               number_field(entry, "ExtSel").value_or(0) << 8);
}

std::string_view register_term(const FileEntry& entry, std::uint64_t index) {
  if (index == 0x1a6 || index == 0x1a7 || (index >= 0x3e0 && index <= 0x3e3)) return "offcore_rsp";
  if (index == 0x3f6) return "ldlat";
  if (index == 0x3f7) return "frontend";
  entry.refuse("unknown MSRIndex '" + std::string(entry.text("MSRIndex")) +
               "'; those known are 0x1a6, 0x1a7, 0x3e0 to 0x3e3, 0x3f6 and 0x3f7");
}

std::string terms_of_entry(const FileEntry& entry) {
  std::string terms = selector_term(entry);
  for (const auto& [key, term] : kFieldTerms) {
    const std::uint64_t value = number_field(entry, key).value_or(0);
    if (value != 0) terms += "," + hex_term(term, value);
  }
  const std::string_view filter = short_field(entry, "Filter");
  if (!filter.empty()) terms.append(",").append(filter);
  if (const std::uint64_t index = number_field(entry, "MSRIndex").value_or(0); index != 0) {
    terms +=
        "," + hex_term(register_term(entry, index), number_field(entry, "MSRValue").value_or(0));
  }
  return terms;
}

bool is_known_event_field(const std::string& key) {
  static const std::set<std::string> known = [] {
    std::set<std::string> keys = {
        "configcode", "legacyconfigcode", "legacycachecode", "eventidcode", "eventcode", "extsel",
        "filter", "msrindex", "msrvalue",
        // The rest set no bit of a count's event.
        "eventname", "archstdevent", "briefdescription", "publicdescription", "compat", "counter",
        "counterhtoff", "data_la", "deprecated", "errata", "experimental", "pebs", "perpkg",
        "sampleaftervalue", "scaleunit", "retirementlatencymean", "retirementlatencymin",
        "retirementlatencymax"};
    for (const auto& [field, term] : kFieldTerms) keys.insert(to_lower(field));
    return keys;
  }();
  return known.contains(key) || key.starts_with("metric");
}

// Passing over a field that selects the event, as a newer file may have one, would count another.
void refuse_unknown_selector(const FileEntry& entry) {
  const auto has_code = [&] {
    return std::ranges::any_of(entry.fields, [](const auto& field) {
      return field.first.ends_with("code") && is_known_event_field(field.first);
    });
  };
  for (const auto& [key, value] : entry.fields) {
    if (!value || is_known_event_field(key)) continue;
    const auto number =
        parse_decimal_or_hex(trim(std::string_view(*value).substr(0, value->find(','))));
    const auto named = [&key = key](const char* part) { return contains(key, part); };
    const bool selects = named("code") || named("config") || named("mask") || named("filter") ||
                         named("msr") || key == "equal";
    if (number && (*number != 0 ? selects || !has_code() : selects && !has_code())) {
      entry.refuse("the unknown field '" + key.substr(0, 80) + "' may select another event");
    }
  }
}

std::string compat_of_entry(const FileEntry& entry) {
  const std::string_view compat = short_field(entry, "Compat");
  try {
    matches_whole(compat, "");
  } catch (const InputError& error) {
    entry.refuse(std::string("Compat: ") + error.what());
  }
  return std::string(compat);
}

// The start of a field, whatever is wrong with it, by which a faulty entry is still found.
std::string name_field(const FileEntry& entry, const std::string& lower_key) {
  const auto field = entry.fields.find(lower_key);
  if (field == entry.fields.end() || !field->second) return "";
  return std::string(trim(*field->second).substr(0, kLongestFormulaName));
}

void fill_metric(Metric& metric, const FileEntry& entry) {
  for (const std::string_view group : split(short_field(entry, "MetricGroup"), ';')) {
    if (!trim(group).empty()) metric.groups.emplace_back(trim(group));
  }
  metric.pmu = pmu_of_entry(entry);
  metric.compat = compat_of_entry(entry);
  const bool named = !short_field(entry, "MetricName").empty();
  if (!entry.fields.contains("metricexpr")) entry.refuse("it has no MetricExpr");
  if (!named && short_field(entry, "EventName").empty()) {
    entry.refuse("it has a MetricExpr but no MetricName");
  }
  metric.description = entry.text("BriefDescription");
  metric.formula = parse_expression(entry.raw("MetricExpr"), entry.place() + ": MetricExpr");
  if (!entry.text("MetricThreshold").empty()) {
    metric.threshold =
        parse_expression(entry.raw("MetricThreshold"), entry.place() + ": MetricThreshold");
  }
  std::tie(metric.scale, metric.unit) = scale_and_unit(entry);
  metric.grouping = grouping_of_entry(entry);
  metric.per_chip = to_lower(entry.text("AggregationMode")) == "perchip";
}

void fill_event(EventDefinition& event, const FileEntry& entry) {
  short_field(entry, "EventName");
  event.pmu = pmu_of_entry(entry);
  event.compat = compat_of_entry(entry);
  refuse_unknown_selector(entry);
  event.terms =
      look_up_spelling(kFixedCounterTerms, to_lower(event.name)).value_or(terms_of_entry(entry));
  std::tie(event.scale, event.unit) = scale_and_unit(entry);
  event.per_package = number_field(entry, "PerPkg").value_or(0) != 0;
  event.mean_latency = parse_number<double>(entry.text("RetirementLatencyMean"));
}

}  // namespace

std::optional<Metric> metric_of_entry(const FileEntry& entry) {
  Metric metric{.name = name_field(entry, "metricname")};
  if (metric.name.empty() && !entry.fields.contains("metricexpr")) return std::nullopt;
  // Older files hang a formula on an event, without a name of its own.
  if (metric.name.empty()) metric.name = name_field(entry, "eventname");
  if (metric.name.empty()) metric.name = "entry " + std::to_string(entry.number);
  metric.file = entry.file;
  try {
    fill_metric(metric, entry);
  } catch (const InputError& error) {
    metric.fault = error.what();
  }
  return metric;
}

std::optional<EventDefinition> event_of_entry(const FileEntry& entry) {
  EventDefinition event{.name = name_field(entry, "eventname")};
  if (event.name.empty()) return std::nullopt;
  try {
    fill_event(event, entry);
  } catch (const InputError& error) {
    event.fault = error.what();
  }
  return event;
}

}  // namespace perfrig
