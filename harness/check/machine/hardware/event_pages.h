// The seam for what a program does with an event beyond system calls: its mapped pages, and reading
// its counter with an instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace perfrig::harness::machine_checks {

class EventPages {
 public:
  virtual ~EventPages() = default;

  // A perf_event_mmap_page, and the ring of records that it points to.
  virtual std::span<const std::byte> bytes() const = 0;
  // rdpmc, or arm64's mrs. Nothing if the instruction traps. Throws Unavailable on any other
  // architecture.
  virtual std::optional<std::uint64_t> read_counter(std::uint32_t counter) const = 0;
};

// Of an event of the real kernel. `ring_pages` is 0 or a power of two. Throws Unavailable.
std::unique_ptr<EventPages> map_event(int fd, std::size_t ring_pages);

}  // namespace perfrig::harness::machine_checks
