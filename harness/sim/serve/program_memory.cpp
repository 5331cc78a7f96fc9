#include "harness/sim/serve/program_memory.h"

#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <utility>

namespace perfrig::harness {
namespace {

iovec far_range(std::uint64_t address, std::size_t size) {
  return {reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

bool ProgramMemory::read(std::uint64_t address, std::span<std::byte> bytes) {
  const iovec here{bytes.data(), bytes.size()};
  const iovec there = far_range(address, bytes.size());
  return is_whole(::process_vm_readv(thread_, &here, 1, &there, 1, 0), bytes.size());
}

bool ProgramMemory::write(std::uint64_t address, std::span<const std::byte> bytes) {
  const iovec here{const_cast<std::byte*>(bytes.data()), bytes.size()};
  const iovec there = far_range(address, bytes.size());
  return is_whole(::process_vm_writev(thread_, &here, 1, &there, 1, 0), bytes.size());
}

std::optional<std::string> ProgramMemory::text(std::uint64_t address) {
  // Aligned blocks, so that none reaches into the page after the text's last.
  std::array<char, 256> block;
  std::string text;
  while (text.size() < PATH_MAX) {
    const std::span part = std::span(block).subspan((address + text.size()) % block.size());
    if (!read(address + text.size(), std::as_writable_bytes(part))) break;
    const auto end = std::ranges::find(part, '\0');
    text.append(part.begin(), end);
    if (end != part.end()) return text;
  }
  return std::nullopt;
}

bool ProgramMemory::is_whole(ssize_t copied, std::size_t wanted) {
  if (copied < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS)) forbidden_ = true;
  return std::cmp_equal(copied, wanted);
}

}  // namespace perfrig::harness
