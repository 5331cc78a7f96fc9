// Says whether what a known workload measured is right. Nothing here measures.
//
// A busy machine must not earn a failure, nor a pass that proves nothing: figures that load could
// explain are a skip.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/check/framework/judgement.h"
#include "perfrig/counting/readings.h"

namespace perfrig::harness::machine_checks {

double relative_error(std::uint64_t seen, std::uint64_t expected);

inline bool ran_throughout(const Reading& reading) {
  return reading.running > 0 && reading.running >= reading.enabled;
}

// A pass, or a failure that says what it does to perf's numbers and what is known to cause it.
Judgement pass_if(bool right, const std::string& detail, std::string_view effect,
                  std::string_view known_cause = {});

// What this user could open.
struct Access {
  std::optional<int> paranoid;
  bool own_user_code = false;
  bool own_kernel_code = false;
  bool cpu_wide = false;
};
Judgement judge_access(const Access& access);

Judgement judge_page_faults(std::uint64_t pages, std::uint64_t faults);

struct ClockSample {
  Cpu cpu{};
  std::chrono::nanoseconds counted{};
};
// The wall time between the two reads of each CPU's clock is from `least` to `most`.
Judgement judge_cpu_clocks(const std::vector<ClockSample>& clocks, std::chrono::nanoseconds least,
                           std::chrono::nanoseconds most);

// A group's member, and two single events of which one ran inside its time and one around it.
struct NestedCounts {
  std::string event;
  std::uint64_t inner = 0;
  std::uint64_t grouped = 0;
  std::uint64_t outer = 0;
};
Judgement judge_group_read(const std::vector<NestedCounts>& members);

// Machine-wide IPIs during `reads` reads of another CPU's counter, and during as long a time idle.
struct IpiCounts {
  std::uint64_t reads = 0;
  std::uint64_t from_afar = 0;
  std::uint64_t after_moving = 0;
  std::uint64_t idle = 0;
};
Judgement judge_ipis(const IpiCounts& counts);

// An absolute sleep in a time namespace whose monotonic clock is moved by `offset`.
struct NamespaceSleep {
  std::chrono::nanoseconds offset{};
  // By how much the clock jumped on entering.
  std::chrono::nanoseconds jump{};
  std::chrono::nanoseconds asked{};
  std::chrono::nanoseconds slept{};
};
Judgement judge_namespace_sleep(const NamespaceSleep& sleep);

}  // namespace perfrig::harness::machine_checks
