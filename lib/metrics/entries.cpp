#include "perfrig/metrics/entries.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "perfrig/support/error.h"
#include "perfrig/support/json.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

std::optional<std::string> field_text(nlohmann::json& value) {
  if (value.is_string()) return std::move(value.get_ref<std::string&>());
  if (value.is_boolean()) return value.get<bool>() ? "1" : "0";
  if (value.is_number()) return value.dump();
  return std::nullopt;
}

FileEntry entry_of_object(nlohmann::json& object, std::string_view file, std::size_t number) {
  FileEntry entry{.file = file, .number = number};
  if (!object.is_object()) entry.refuse("a metric file is a JSON array of objects");
  for (const auto& [key, value] : object.items()) {
    if (!value.is_null()) entry.fields.emplace(to_lower(trim(key)), field_text(value));
  }
  return entry;
}

}  // namespace

std::string_view FileEntry::raw(std::string_view key) const {
  const auto field = fields.find(to_lower(key));
  if (field == fields.end()) return "";
  if (!field->second) refuse(std::string(key) + " must be a string");
  return *field->second;
}

std::string_view FileEntry::text(std::string_view key) const { return trim(raw(key)); }

std::string FileEntry::place() const {
  constexpr std::size_t kLongestShown = 200;
  for (const auto& [key, kind] : {std::pair{"metricname", "metric"}, {"eventname", "event"}}) {
    const auto name = fields.find(key);
    if (name != fields.end() && name->second && !name->second->empty()) {
      return std::string(file) + ": " + kind + " '" + name->second->substr(0, kLongestShown) + "'";
    }
  }
  return std::string(file) + (number > 0 ? ": entry " + std::to_string(number) : "");
}

void FileEntry::refuse(const std::string& cause) const { throw InputError(place() + ": " + cause); }

void read_file_entries(std::string_view json, const std::string& file,
                       const std::function<void(FileEntry)>& take) {
  nlohmann::json whole = parse_json(json, file);
  if (!whole.is_array()) return take(entry_of_object(whole, file, 0));
  std::size_t number = 0;
  for (nlohmann::json& object : whole) take(entry_of_object(object, file, ++number));
}

}  // namespace perfrig
