// Writing files safely, and scratch space.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perfrig::harness {

// The descriptor that "-", /dev/stdout, /dev/fd/3 and the like stand for.
std::optional<int> descriptor_named(std::string_view path);

// Writes all of `content` or leaves the old file as it was; makes missing folders. A descriptor is
// written where it stands, since its file may be a log. Throws Error, naming the path.
void write_file(const std::string& path, std::string_view content);

// Writes all of `content` to an open descriptor. Throws Error, which starts with `action`.
void write_all(int fd, std::string_view content, const std::string& action);

// For one of thousands of files that need not survive a crash. Makes missing folders.
void write_file_in_place(const std::string& path, std::string_view content);

// Removes what it can of a folder and its content.
void discard_folder(const std::string& path);

// A new private folder, removed with its content on destruction.
class ScratchFolder {
 public:
  ScratchFolder() : ScratchFolder("", "perfrig") {}
  // `parent` is made if it is missing; empty for TMPDIR. Throws InputError.
  ScratchFolder(const std::string& parent, const std::string& prefix);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

  // From now on it outlives this object.
  void keep() { kept_ = true; }

 private:
  std::string path_;
  bool kept_ = false;
};

}  // namespace perfrig::harness
