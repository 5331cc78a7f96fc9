#include "harness/system/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

Descriptor open_to_write(const std::string& path, const std::string& action) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw_errno(action);
  return file;
}

void make_folders_for(const std::filesystem::path& file, const std::string& action) {
  std::error_code error;
  std::filesystem::create_directories(file.parent_path(), error);
  if (error) throw Error(with_errno(action, error.value()), error.value());
}

}  // namespace

void write_all(int fd, std::string_view content, const std::string& action) {
  while (!content.empty()) {
    const ssize_t written = ::write(fd, content.data(), content.size());
    if (written < 0 && errno != EINTR) throw_errno(action);
    if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::optional<int> descriptor_named(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (path.starts_with(folder)) return parse_number<int>(path.substr(folder.size()));
  }
  return std::nullopt;
}

void write_file(const std::string& path, std::string_view content) {
  namespace fs = std::filesystem;
  const std::string action = "cannot write " + (path == "-" ? "to standard output" : path);
  if (const std::optional<int> fd = descriptor_named(path)) return write_all(*fd, content, action);
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  // A device or a pipe cannot be replaced.
  if (fs::is_other(old)) return write_all(open_to_write(path, action).get(), content, action);

  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw Error(with_errno(action, error.value()), error.value());
  make_folders_for(target, action);
  const std::string draft = target.parent_path() / fmt::format(".perfrig-{}.tmp", ::getpid());
  try {
    const Descriptor file = open_to_write(draft, action);
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
    write_all(file.get(), content, action);
    if (::fsync(file.get()) != 0 || ::rename(draft.c_str(), target.c_str()) != 0) {
      throw_errno(action);
    }
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

void write_file_in_place(const std::string& path, std::string_view content) {
  const std::string action = "cannot write " + path;
  make_folders_for(std::filesystem::absolute(path), action);
  write_all(open_to_write(path, action).get(), content, action);
}

void discard_folder(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

ScratchFolder::ScratchFolder(const std::string& parent, const std::string& prefix) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path base = parent.empty() ? fs::temp_directory_path(error) : fs::path(parent);
  if (!error) fs::create_directories(base, error);
  if (!error) path_ = fs::absolute(base, error) / (prefix + "-XXXXXX");
  if (error || ::mkdtemp(path_.data()) == nullptr) {
    const int code = error ? error.value() : errno;
    throw InputError(
        with_errno("cannot make a folder in " + (parent.empty() ? "TMPDIR" : parent), code), code);
  }
}

ScratchFolder::~ScratchFolder() {
  if (!kept_) discard_folder(path_);
}

}  // namespace perfrig::harness
