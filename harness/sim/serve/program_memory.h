// The memory of a served thread. Any address may be given: a bad one is a false, never a crash.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace perfrig::harness {

class ProgramMemory {
 public:
  explicit ProgramMemory(pid_t thread) : thread_(thread) {}

  bool read(std::uint64_t address, std::span<std::byte> bytes);
  bool write(std::uint64_t address, std::span<const std::byte> bytes);

  template <typename Value>
  std::optional<Value> get(std::uint64_t address) {
    Value value{};
    if (!read(address, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
    return value;
  }

  template <typename Value>
  bool put(std::uint64_t address, const Value& value) {
    return write(address, std::as_bytes(std::span(&value, 1)));
  }

  // Up to a NUL, which must come within PATH_MAX bytes.
  std::optional<std::string> text(std::uint64_t address);

  // Whether something failed because this process may not look, whatever the address.
  bool was_forbidden() const { return forbidden_; }

 private:
  bool is_whole(ssize_t copied, std::size_t wanted);

  pid_t thread_;
  bool forbidden_ = false;
};

}  // namespace perfrig::harness
