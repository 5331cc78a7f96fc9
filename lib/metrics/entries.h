// The JSON of a metric file as flat entries of text, whatever the letter case of their keys.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace perfrig {

struct FileEntry {
  std::string_view file;
  // Its place in the file's array, from 1. It is 0 if the file is this one object.
  std::size_t number = 0;
  // By key in lower case. A number or a truth value is kept as text, and an array or object as
  // nothing. A null is left out.
  std::map<std::string, std::optional<std::string>> fields;

  // The field as it stands, or "" if it is absent. Throws InputError if it is not text.
  std::string_view raw(std::string_view key) const;
  // The same without the white space around it.
  std::string_view text(std::string_view key) const;
  // Such as "snb.json: metric 'IPC'".
  std::string place() const;
  // Throws InputError with the entry's place.
  [[noreturn]] void refuse(const std::string& cause) const;
};

// Throws InputError, with `file` and the place, for anything but an array of objects or one object.
void read_file_entries(std::string_view json, const std::string& file,
                       const std::function<void(FileEntry)>& take);

}  // namespace perfrig
