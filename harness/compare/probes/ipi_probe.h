// Counts the machine's "Function call interrupts", the IPIs that cross-CPU calls send. The count
// is everyone's, so a measurement needs an idle window beside it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

class IpiProbe {
 public:
  explicit IpiProbe(const std::string& path = "/proc/interrupts");

  // The IPIs since construction, or nothing if this machine does not show them. It never falls:
  // each CPU's 32-bit counter may wrap, and CPUs may go offline and return. Allocates nothing
  // unless the table grows.
  std::optional<std::uint64_t> count();

 private:
  std::string_view read_table();

  Descriptor file_;
  std::string buffer_;
  // By CPU number.
  std::vector<std::optional<std::uint32_t>> last_;
  std::uint64_t total_ = 0;
};

}  // namespace perfrig::harness
