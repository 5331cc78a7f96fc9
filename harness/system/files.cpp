#include "harness/system/files.h"

#include <fcntl.h>
#include <fmt/core.h>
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
  if (!error) fs::create_directories(target.parent_path(), error);
  if (error) throw Error(with_errno(action, error.value()), error.value());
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

ScratchFolder::ScratchFolder()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) / "perfrig-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw_errno("cannot make the folder " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace perfrig::harness
