#include "harness/sim/open_call.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>

namespace perfrig::harness {

std::optional<std::size_t> attr_bytes(std::uint32_t size) {
  constexpr std::uint32_t kPage = 4096;
  if (size == 0) return PERF_ATTR_SIZE_VER0;
  if (size < PERF_ATTR_SIZE_VER0 || size > kPage) return std::nullopt;
  return size;
}

bool copy_attr(std::span<const std::byte> bytes, OpenCall& call) {
  std::array<std::uint64_t, kKnownAttrSize / sizeof(std::uint64_t)> known{};
  const std::size_t size = std::min(bytes.size(), sizeof known);
  std::memcpy(known.data(), bytes.data(), size);
  std::memcpy(&call.attr, known.data(), std::min(sizeof call.attr, sizeof known));
  call.config3 = known[known.size() - 2];
  call.config4 = known.back();
  return std::ranges::all_of(bytes.subspan(size),
                             [](std::byte byte) { return byte == std::byte{}; });
}

int malformed(const OpenCall& call) {
  constexpr std::uint64_t kFlags =
      PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC;
  constexpr std::uint64_t kReadFormats = 32;
  constexpr int kKnownBits = 40;
  const perf_event_attr& attr = call.attr;
  // The word of one-bit fields follows read_format.
  std::uint64_t bits = 0;
  std::memcpy(&bits, reinterpret_cast<const char*>(&attr.read_format) + sizeof bits, sizeof bits);
  const bool wrong = (call.flags & ~kFlags) != 0 || attr.read_format >= kReadFormats ||
                     bits >> kKnownBits != 0 || (attr.inherit_thread && !attr.inherit) ||
                     (attr.remove_on_exec && attr.enable_on_exec) ||
                     (attr.sigtrap && !attr.remove_on_exec) ||
                     ((call.flags & PERF_FLAG_PID_CGROUP) != 0 && !(call.cgroup && call.site.cpu));
  return wrong ? EINVAL : 0;
}

std::size_t read_words(std::uint64_t format, std::size_t members) {
  const auto parts = [&](std::uint64_t mask) {
    return static_cast<std::size_t>(std::popcount(format & mask));
  };
  const std::size_t times = parts(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
  const std::size_t each = 1 + parts(PERF_FORMAT_ID | kFormatLost);
  return (format & PERF_FORMAT_GROUP) != 0 ? 1 + times + members * each : times + each;
}

}  // namespace perfrig::harness
