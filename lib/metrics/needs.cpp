#include "perfrig/metrics/needs.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "perfrig/metrics/event_name.h"
#include "perfrig/metrics/expression.h"
#include "perfrig/support/error.h"
#include "perfrig/support/json.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

struct EntryOutline {
  std::string_view file;
  std::size_t number = 0;
  std::string_view json;
  std::string_view metric;
  std::string_view groups;
  std::string_view event;
};

bool is_key(std::string_view key, std::string_view lower) {
  return key.size() == lower.size() && to_lower(key) == lower;
}

bool names_kind_of_core(const JsonMember& member) {
  return is_key(trim(member.key), "unit") && is_key(trim(member.value).substr(0, 4), "cpu_");
}

// False if the members do not plainly say what the entry is called.
bool name_outline(EntryOutline& outline, std::span<const JsonMember> members) {
  bool has_formula = false;
  for (const auto& [written, value, quoted] : members) {
    const std::string_view key = trim(written);
    if (is_key(key, "archstdevent") || contains(key, '\\')) return false;
    has_formula = has_formula || is_key(key, "metricexpr");
    std::string_view* name = is_key(key, "metricname")    ? &outline.metric
                             : is_key(key, "metricgroup") ? &outline.groups
                             : is_key(key, "eventname")   ? &outline.event
                                                          : nullptr;
    if (name == nullptr) continue;
    if (!quoted || !name->empty() || contains(value, '\\')) return false;
    *name = trim(value);
  }
  return !has_formula || !outline.metric.empty();
}

class NeedFinder {
 public:
  // False if the file has to be read whole.
  bool add(const MetricFileText& file) {
    // An object describes groups, which no count depends on.
    if (file.path.ends_with("metricgroups.json") && trim(file.json).starts_with('{')) return true;
    std::size_t number = 0;
    return skim_json_objects(file.json, [&](std::string_view json, auto members) {
      EntryOutline& outline =
          outlines_.emplace_back(EntryOutline{.file = file.path, .number = ++number, .json = json});
      if (outlines_.size() > kMostModelEntries || !name_outline(outline, members)) return false;
      hybrid_ = hybrid_ || std::ranges::any_of(members, names_kind_of_core);
      for (const std::string_view name : {outline.metric, outline.event}) {
        if (!name.empty()) by_name_[to_lower(name)].push_back(outlines_.size() - 1);
      }
      return true;
    });
  }

  void select(std::string_view selection) {
    std::set<std::string> items;
    for (const std::string_view item : split(selection, ',')) {
      items.insert({to_lower(trim(item)), to_lower(trim(item.substr(0, item.rfind(':'))))});
    }
    items.erase("");
    const auto named = [&](std::string_view name) { return items.contains(to_lower(trim(name))); };
    const bool any = named("all") || named("no_group");
    for (std::size_t at = 0; at < outlines_.size(); ++at) {
      const EntryOutline& outline = outlines_[at];
      if (outline.metric.empty()) continue;
      if (any || named(outline.metric) || std::ranges::any_of(split(outline.groups, ';'), named)) {
        pending_.push_back(at);
      }
    }
  }

  // False if the names are not known before they are resolved.
  bool mention(std::string_view text) {
    std::vector<std::string_view> names = event_name_words(text);
    // "hv_24x7/E,chip=?/" is fine, but "E?" may stand for any name.
    const auto is_open = [](std::string_view name) {
      return name.size() > 1 && contains(name, '?');
    };
    if (std::ranges::any_of(names, is_open)) return false;
    names.push_back(text);
    for (const std::string_view name : names) {
      auto found = by_name_.extract(to_lower(name));
      if (found) append(pending_, found.mapped());
    }
    return true;
  }

  // Throws InputError for an entry that is not JSON.
  bool read_pending() {
    while (!pending_.empty()) {
      const std::size_t at = pending_.back();
      pending_.pop_back();
      if (read_.contains(at)) continue;
      FileEntry& entry = read_[at];
      read_file_entries(outlines_[at].json, "", [&](FileEntry read) { entry = std::move(read); });
      entry.file = outlines_[at].file;
      entry.number = outlines_[at].number;
      for (const std::string_view key : {"MetricExpr", "MetricThreshold"}) {
        if (!mention_names_of(entry, key)) return false;
      }
    }
    return true;
  }

  NeededEntries finish() {
    NeededEntries needed{.hybrid = hybrid_};
    for (std::size_t at = 0; at < outlines_.size(); ++at) {
      const EntryOutline& outline = outlines_[at];
      if (const auto entry = read_.find(at); entry != read_.end()) {
        needed.entries.push_back(std::move(entry->second));
        continue;
      }
      if (!outline.event.empty()) needed.other_events.emplace_back(outline.event);
      if (outline.metric.empty()) continue;
      needed.other_metrics.emplace_back(outline.metric);
      for (const std::string_view group : split(outline.groups, ';')) {
        if (!trim(group).empty()) needed.other_metrics.emplace_back(trim(group));
      }
    }
    return needed;
  }

 private:
  bool mention_names_of(const FileEntry& entry, std::string_view key) {
    try {
      if (entry.text(key).empty()) return true;
      const Expression formula = parse_expression(entry.raw(key));
      return std::ranges::all_of(formula.names, [this](auto& name) { return mention(name); });
    } catch (const InputError&) {
      // The metric will have a fault, and need nothing.
      return true;
    }
  }

  std::vector<EntryOutline> outlines_;
  // By the names, in lower case, that nothing has mentioned yet.
  std::unordered_map<std::string, std::vector<std::size_t>> by_name_;
  std::vector<std::size_t> pending_;
  std::map<std::size_t, FileEntry> read_;
  bool hybrid_ = false;
};

}  // namespace

std::optional<NeededEntries> needed_entries(const std::vector<MetricFileText>& files,
                                            const MetricNeeds& needs) {
  NeedFinder finder;
  for (const MetricFileText& file : files) {
    if (!finder.add(file)) return std::nullopt;
  }
  finder.select(needs.selection);
  try {
    if (!finder.mention(needs.events) || !finder.read_pending()) return std::nullopt;
  } catch (const InputError&) {
    // Reading the whole file gives the mistake its line.
    return std::nullopt;
  }
  return finder.finish();
}

}  // namespace perfrig
