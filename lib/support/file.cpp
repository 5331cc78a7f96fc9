#include "perfrig/support/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"

namespace perfrig {
namespace {

// Returns 0 or an errno; EFBIG past the limit.
int read_into(std::string& bytes, const std::string& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return errno;
  if (static_cast<std::size_t>(status.st_size) > limit) return EFBIG;
  std::array<char, 65536> block;
  // Not for small files: sysfs gives each the size of a page.
  if (const auto size = static_cast<std::size_t>(status.st_size); size > block.size())
    bytes.reserve(size);
  while (bytes.size() <= limit) {
    const ssize_t got = ::read(file.get(), block.data(), block.size());
    if (got == 0) return 0;
    if (got < 0) return errno;
    bytes.append(block.data(), static_cast<std::size_t>(got));
  }
  return EFBIG;
}

}  // namespace

std::string read_file(const std::string& path, std::size_t limit) {
  std::string bytes;
  const int code = read_into(bytes, path, limit);
  if (code == EFBIG) {
    const std::string size = limit % kMebibyte == 0 ? std::to_string(limit / kMebibyte) + " MiB"
                                                    : std::to_string(limit) + " bytes";
    throw InputError(path + ": larger than the limit of " + size, code);
  }
  if (code != 0) throw InputError(with_errno("cannot read " + path, code), code);
  return bytes;
}

std::optional<std::string> try_read_file(const std::string& path, std::size_t limit) {
  std::string bytes;
  if (read_into(bytes, path, limit) != 0) return std::nullopt;
  return bytes;
}

}  // namespace perfrig
