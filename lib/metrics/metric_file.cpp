#include "perfrig/metrics/metric_file.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include "perfrig/metrics/entries.h"
#include "perfrig/metrics/fields.h"
#include "perfrig/metrics/needs.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

namespace fs = std::filesystem;

// As in arm64/freescale/imx95/sys.
constexpr int kLevelsBelowArchitecture = 3;
constexpr int kDeepestModelFolder = 8;
constexpr std::size_t kMostFoldersSearched = 10'000;

struct FolderContent {
  std::vector<std::string> json_files;
  std::vector<std::string> folders;
  std::error_code error;
};

// Sorted, without hidden files such as an editor's or an archiver's.
FolderContent list_metric_folder(const fs::path& folder) {
  FolderContent content;
  for (fs::directory_iterator item(folder, content.error), end; !content.error && item != end;
       item.increment(content.error)) {
    if (item->path().filename().string().starts_with('.')) continue;
    std::error_code unknown;
    if (item->is_directory(unknown)) {
      content.folders.push_back(item->path());
    } else if (to_lower(item->path().extension().string()) == ".json" && !item->is_other(unknown)) {
      content.json_files.push_back(item->path());
    }
  }
  std::sort(content.json_files.begin(), content.json_files.end());
  std::sort(content.folders.begin(), content.folders.end());
  return content;
}

FolderContent must_list_metric_folder(const std::string& folder) {
  FolderContent content = list_metric_folder(folder);
  if (content.error) throw InputError(with_errno("cannot read " + folder, content.error.value()));
  return content;
}

bool is_metric_folder(const std::string& path) {
  std::error_code unknown;
  return fs::is_directory(path, unknown);
}

// The entries that ArchStdEvent can name. Folders are read nearest first, and only until the name
// turns up, since the folders above a model's may have nothing to do with it.
class StandardEntries {
 public:
  StandardEntries() = default;

  explicit StandardEntries(const fs::path& model_folder) {
    std::error_code unknown;
    const fs::path own = fs::canonical(model_folder, unknown);
    fs::path folder = own;
    for (int level = 0; level < kLevelsBelowArchitecture; ++level) {
      if (fs::exists(folder / "mapfile.csv", unknown)) break;
      folder = folder.parent_path();
      unread_.insert(unread_.begin(), folder);
    }
    unread_.insert(unread_.begin(), own);
  }

  // Null if there is none.
  const FileEntry* find(std::string_view name) {
    const std::string key = to_lower(name);
    for (; !entries_.contains(key) && !unread_.empty(); unread_.pop_back()) read(unread_.back());
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
  }

  std::string why_missing(const FileEntry& heir, const std::string& name) const {
    return heir.place() + ": ArchStdEvent '" + name +
           "' is in no file of the architecture's folder; keep the model's folder below it" +
           trouble_;
  }

 private:
  void read(const fs::path& folder) {
    for (const std::string& file : list_metric_folder(folder).json_files) {
      try {
        const std::string json = read_file(file, bytes_left_);
        bytes_left_ -= json.size();
        read_file_entries(json, file, [this](const FileEntry& entry) { keep(entry); });
      } catch (const InputError& error) {
        if (trouble_.empty()) trouble_ = std::string(" (passed over ") + error.what() + ")";
      }
    }
  }

  void keep(const FileEntry& entry) {
    if (entry.fields.contains("archstdevent")) return;
    for (const std::string_view key : {"EventName", "MetricName"}) {
      if (entry.text(key).empty()) continue;
      entries_.try_emplace(to_lower(entry.text(key)), FileEntry{.fields = entry.fields});
    }
  }

  // The nearest is last.
  std::vector<fs::path> unread_;
  std::map<std::string, FileEntry> entries_;
  std::size_t bytes_left_ = kLargestMetricModel / 4;
  std::string trouble_;
};

class ModelReader {
 public:
  ModelReader(const std::string& path, StandardEntries standard) : standard_(std::move(standard)) {
    model_.path = path;
  }

  void weigh(std::string_view json) { spend(bytes_, json.size(), kLargestMetricModel, "bytes"); }

  void read(std::string_view json, const std::string& file) {
    read_file_entries(json, file, [this](FileEntry entry) { take(entry); });
  }

  void read(NeededEntries needed) {
    for (FileEntry& entry : needed.entries) take(entry);
    model_.other_metrics = std::move(needed.other_metrics);
    model_.other_events = std::move(needed.other_events);
    model_.hybrid = needed.hybrid;
  }

  MetricModel finish() { return std::move(model_); }

 private:
  void spend(std::size_t& spent, std::size_t amount, std::size_t limit, const char* what) const {
    spent += amount;
    if (spent <= limit) return;
    throw InputError(model_.path + ": more than the limit of " + std::to_string(limit) + " " +
                     what + " for one model");
  }

  void take(FileEntry& entry) {
    spend(entries_, 1, kMostModelEntries, "entries");
    if (entry.number == 0) return describe_groups(entry);
    if (!inherit(entry)) return;
    if (auto event = event_of_entry(entry)) {
      model_.hybrid = model_.hybrid || event->pmu.starts_with("cpu_");
      model_.events.push_back(std::move(*event));
    }
    if (auto metric = metric_of_entry(entry)) {
      model_.hybrid = model_.hybrid || metric->pmu.starts_with("cpu_");
      const std::size_t threshold = metric->threshold ? metric->threshold->terms.size() : 0;
      spend(terms_, metric->formula.terms.size() + threshold + metric->groups.size(),
            kMostModelTerms, "formula terms and group names");
      model_.metrics.push_back(std::move(*metric));
    }
  }

  void describe_groups(const FileEntry& entry) {
    for (const auto& [group, description] : entry.fields) {
      if (!description || group == "metricexpr" || group == "eventname") {
        entry.refuse(
            "a metric file is a JSON array of entries in perf's format, within [ and ]; an object "
            "only describes groups, as metricgroups.json does");
      }
      model_.group_descriptions.emplace(group, *description);
    }
  }

  // Nothing says whether it is a metric or an event, so its name fails as either.
  void add_orphan(const FileEntry& entry, const std::string& name) {
    const std::string fault = standard_.why_missing(entry, name);
    model_.orphans.push_back(fault);
    Metric metric = metric_of_entry(entry).value_or(Metric{.file = std::string(entry.file)});
    if (!entry.fields.contains("metricname")) metric.name = name;
    EventDefinition event = event_of_entry(entry).value_or(EventDefinition{.name = name});
    metric.fault = event.fault = fault;
    model_.metrics.push_back(std::move(metric));
    model_.events.push_back(std::move(event));
  }

  // False for an orphan.
  bool inherit(FileEntry& entry) {
    const std::string_view name = entry.text("ArchStdEvent");
    if (name.empty()) return true;
    const FileEntry* standard = standard_.find(name);
    if (standard == nullptr) {
      add_orphan(entry, std::string(name.substr(0, kLongestFormulaName)));
      return false;
    }
    // Each field weighs at least this, so that many heirs of many small fields meet the limit too.
    constexpr std::size_t kFieldWeight = 16;
    for (const auto& [key, value] : standard->fields) {
      spend(bytes_, kFieldWeight + key.size() + (value ? value->size() : 0), kLargestMetricModel,
            "bytes, with what is inherited,");
      const auto [own, added] = entry.fields.try_emplace(key, value);
      if (!added && own->second == "") own->second = value;
    }
    return true;
  }

  MetricModel model_;
  StandardEntries standard_;
  std::size_t bytes_ = 0;
  std::size_t entries_ = 0;
  std::size_t terms_ = 0;
};

void collect_models(const std::string& folder, int depth, std::size_t& searched,
                    std::vector<std::string>& models) {
  if (depth > kDeepestModelFolder || ++searched > kMostFoldersSearched) {
    throw InputError(folder + ": past the limit of " + std::to_string(kDeepestModelFolder) +
                     " levels and " + std::to_string(kMostFoldersSearched) +
                     " folders; name a model's or an architecture's folder");
  }
  const FolderContent content = must_list_metric_folder(folder);
  if (!content.json_files.empty()) models.push_back(folder);
  for (const std::string& inner : content.folders) {
    collect_models(inner, depth + 1, searched, models);
  }
}

[[noreturn]] void refuse_many_models(const std::string& path) {
  constexpr std::size_t kShown = 3;
  std::vector<std::string> models = find_metric_models(path);
  models.resize(std::min(models.size(), kShown));
  throw InputError(path + " holds folders of CPU models; name one, such as " +
                   join(models, " or "));
}

}  // namespace

MetricModel load_metrics(const std::string& path) { return load_metrics(path, std::nullopt); }

MetricModel load_metrics(const std::string& path, const std::optional<MetricNeeds>& needs) {
  const bool whole_folder = is_metric_folder(path);
  const std::vector<std::string> files =
      whole_folder ? must_list_metric_folder(path).json_files : std::vector{path};
  if (files.empty()) refuse_many_models(path);
  const fs::path folder = whole_folder ? fs::path(path) : ("." / fs::path(path)).parent_path();
  ModelReader reader(path, StandardEntries(folder));
  std::vector<MetricFileText> texts;
  texts.reserve(files.size());
  for (const std::string& file : files) {
    texts.push_back({file, read_file(file, kLargestMetricModel)});
    reader.weigh(texts.back().json);
  }
  if (auto needed = needs ? needed_entries(texts, *needs) : std::nullopt) {
    reader.read(std::move(*needed));
  } else {
    for (const auto& [file, json] : texts) reader.read(json, file);
  }
  return reader.finish();
}

void append_metrics(MetricModel& whole, MetricModel more) {
  const auto append = [](auto& to, auto& from) { std::ranges::move(from, std::back_inserter(to)); };
  if (whole.path.empty()) whole.path = more.path;
  append(whole.metrics, more.metrics);
  append(whole.events, more.events);
  append(whole.orphans, more.orphans);
  append(whole.other_metrics, more.other_metrics);
  append(whole.other_events, more.other_events);
  whole.hybrid = whole.hybrid || more.hybrid;
  whole.group_descriptions.merge(more.group_descriptions);
}

MetricModel parse_metrics(std::string_view json, const std::string& name) {
  ModelReader reader(name, StandardEntries());
  reader.weigh(json);
  reader.read(json, name);
  return reader.finish();
}

std::vector<std::string> find_metric_models(const std::string& path) {
  if (!is_metric_folder(path)) return {path};
  std::vector<std::string> models;
  std::size_t searched = 0;
  collect_models(path, 0, searched, models);
  if (models.empty()) throw InputError(path + " holds no .json file");
  return models;
}

std::vector<std::string> find_metric_files(const std::string& path) {
  if (!is_metric_folder(path)) return {path};
  std::vector<std::string> files;
  for (const std::string& model : find_metric_models(path)) {
    for (std::string& file : list_metric_folder(model).json_files) files.push_back(std::move(file));
  }
  return files;
}

void define_events(const MetricModel& model, EventCatalogue& catalogue) {
  for (const EventDefinition& event : model.events) catalogue.define(event);
  catalogue.add_suggestions(model.other_events);
}

}  // namespace perfrig
