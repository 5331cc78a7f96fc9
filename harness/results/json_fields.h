// Turns structs into JSON and back. A struct takes part through one function, found by
// argument-dependent lookup, that lists its fields for both directions:
//
//   void list_fields(auto& io, Thing& thing) { io.required("name", thing.name); }
//
// An enum takes part through `spellings(Enum)`, its names in the order of its values.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "harness/system/moment.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

// Up to here a double holds every whole number.
inline constexpr double kLargestExactWhole = 9007199254740992.0;

template <typename T>
concept JsonOptional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <typename T>
concept JsonDictionary = std::is_same_v<T, std::map<std::string, typename T::mapped_type>>;
template <typename T>
concept JsonList = !std::is_same_v<T, std::string> && requires(T list) { list.data(); };

class FieldWriter {
 public:
  using Json = nlohmann::ordered_json;

  // Always written, and a file must have it.
  template <typename T>
  void required(const char* name, T& value) {
    object_[name] = write(value);
  }
  // Always written, but a file may lack it.
  template <typename T>
  void defaulted(const char* name, T& value) {
    required(name, value);
  }
  // Left out when it is empty, false or 0.
  template <typename T>
  void optional(const char* name, T& value) {
    if constexpr (JsonOptional<T>) {
      if (!value) return;
    } else if constexpr (requires { value.empty(); }) {
      if (value.empty()) return;
    } else if (value == T{}) {
      return;
    }
    required(name, value);
  }
  // Whether the file has the field; for a default that depends on other fields.
  static bool has(const char* /*name*/) { return true; }

  template <typename T>
  static Json write(T& value) {
    if constexpr (JsonOptional<T>) {
      return value ? write(*value) : Json();
    } else if constexpr (std::is_enum_v<T>) {
      return spellings(value).at(static_cast<std::size_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      const bool whole = std::abs(value) <= kLargestExactWhole && value == std::trunc(value);
      return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
    } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
      return value;
    } else if constexpr (std::is_same_v<T, Moment>) {
      return to_string(value);
    } else if constexpr (JsonDictionary<T>) {
      Json object = Json::object();
      for (auto& [name, item] : value) object[name] = write(item);
      return object;
    } else if constexpr (JsonList<T>) {
      Json list = Json::array();
      for (auto& item : value) list.push_back(write(item));
      return list;
    } else {
      FieldWriter writer;
      list_fields(writer, value);
      return std::move(writer.object_);
    }
  }

 private:
  Json object_ = Json::object();
};

// Ignores the fields that it does not know, and takes null for an absent field.
class FieldReader {
 public:
  using Json = nlohmann::json;

  // `origin` names the file in messages, and must outlive the reader.
  FieldReader(const Json& json, const std::string& origin) : json_(json), origin_(origin) {}

  template <typename T>
  void required(const char* name, T& value) const {
    if (!has(name)) refuse(std::string("lacks the field '") + name + "'");
    optional(name, value);
  }
  template <typename T>
  void defaulted(const char* name, T& value) const {
    optional(name, value);
  }
  template <typename T>
  void optional(const char* name, T& value) const {
    if (has(name)) child(json_.at(name), name).read(value);
  }
  bool has(const char* name) const {
    const auto found = json_.find(name);
    return found != json_.end() && !found->is_null();
  }

  template <typename T>
  void read(T& value) const {
    if constexpr (JsonOptional<T>) {
      if (!json_.is_null()) read(value.emplace());
    } else if constexpr (std::is_enum_v<T>) {
      const auto names = spellings(value);
      value = static_cast<T>(choice({names.begin(), names.end()}));
    } else if constexpr (std::is_same_v<T, bool>) {
      value = expect(json_.is_boolean(), "true or false").template get<T>();
    } else if constexpr (std::is_floating_point_v<T>) {
      value = expect(json_.is_number(), "a number").template get<T>();
    } else if constexpr (std::is_integral_v<T>) {
      value = whole_number<T>();
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = expect(json_.is_string(), "text").template get<T>();
    } else if constexpr (std::is_same_v<T, Moment>) {
      const auto moment = parse_moment(json_.is_string() ? json_.get<std::string>() : "");
      expect(moment.has_value(), "a date such as 2026-03-04");
      value = *moment;
    } else if constexpr (JsonDictionary<T>) {
      for (const auto& [name, item] : expect(json_.is_object(), "an object").items()) {
        child(item, name).read(value[name]);
      }
    } else if constexpr (JsonList<T>) {
      read_list(value);
    } else {
      expect(json_.is_object(), "an object");
      list_fields(*this, value);
    }
  }

 private:
  FieldReader child(const Json& json, std::string_view name, std::size_t index = 0) const {
    FieldReader reader(json, origin_);
    reader.parent_ = this;
    reader.name_ = name;
    reader.index_ = index;
    return reader;
  }

  template <typename T>
  void read_list(T& list) const {
    expect(json_.is_array(), "a list");
    if constexpr (requires { list.resize(0); }) {
      // Item by item, so that a long list of the wrong things is refused before it takes memory.
      list.clear();
      for (const Json& item : json_) {
        const FieldReader reader = child(item, "", list.size());
        reader.read(list.emplace_back());
      }
    } else {
      if (json_.size() != list.size())
        refuse("must have " + std::to_string(list.size()) + " items");
      for (std::size_t i = 0; i < list.size(); ++i) child(json_[i], "", i).read(list[i]);
    }
  }

  template <typename T>
  T whole_number() const {
    if (json_.is_number_unsigned()) {
      const auto number = json_.get<std::uint64_t>();
      if (std::in_range<T>(number)) return static_cast<T>(number);
    } else if (json_.is_number()) {
      const auto number = json_.get<double>();
      if (std::abs(number) <= kLargestExactWhole && number == std::trunc(number) &&
          std::in_range<T>(static_cast<std::int64_t>(number))) {
        return static_cast<T>(number);
      }
    }
    refuse("must be a whole number up to " + std::to_string(std::numeric_limits<T>::max()) +
           ", not " + shown());
  }

  std::size_t choice(const std::vector<std::string>& names) const {
    const std::string text = json_.is_string() ? to_lower(trim(json_.get<std::string>())) : "";
    const auto found = std::find(names.begin(), names.end(), text);
    if (found == names.end()) refuse("must be one of " + join(names, ", ") + ", not " + shown());
    return static_cast<std::size_t>(found - names.begin());
  }

  const Json& expect(bool holds, const char* kind) const {
    if (!holds) refuse(std::string("must be ") + kind + ", not " + shown());
    return json_;
  }

  std::string shown() const {
    if (json_.is_structured()) return json_.is_array() ? "a list" : "an object";
    return json_.dump(-1, ' ', true).substr(0, 60);
  }

  std::string path() const {
    if (parent_ == nullptr) return "";
    const std::string above = parent_->path();
    if (name_.empty()) return above + "[" + std::to_string(index_) + "]";
    return above + (above.empty() ? "" : ".") + std::string(name_);
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(origin_ + ": " + (parent_ == nullptr ? "the file" : path()) + " " + cause);
  }

  const Json& json_;
  const std::string& origin_;
  const FieldReader* parent_ = nullptr;
  std::string_view name_;
  std::size_t index_ = 0;
};

}  // namespace perfrig::harness
