#include "harness/guest/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::vector<GuestShape> named_shapes() {
  return {
      // Each CPU has four caches of its own, as on some KVM hosts.
      {.name = "odd-caches", .sockets = 2, .model = "EPYC"},
      {.name = "two-dies", .sockets = 2, .dies = 2, .cores = 2, .threads = 2},
      {.name = "cpuless-node", .cores = 2, .memory_node = true},
      {.name = "offline-cpus", .cores = 16, .online = 4},
      {.name = "wide-masks", .cores = 2, .possible = 1100},
  };
}

// Sockets, dies, cores and threads.
using LevelCounts = std::array<int, 4>;

GuestShape shape_of_levels(const LevelCounts& counts) {
  const auto [sockets, dies, cores, threads] = counts;
  const std::string name = sockets == 1 && dies == 1 && threads == 1
                               ? std::to_string(cores)
                               : fmt::format("{}x{}x{}x{}", sockets, dies, cores, threads);
  const auto refuse = [&](std::string_view why) {
    return InputError(fmt::format("cannot make a guest of {} CPUs: {}", name, why));
  };
  // Each level has a whole number of bits in a CPU's APIC id.
  long last_id = 0;
  for (const int count : counts) {
    if (count < 1) throw refuse("every count must be at least 1");
    last_id = last_id * std::bit_ceil(static_cast<unsigned>(count)) + count - 1;
    if (last_id >= GuestShape::kMostCpus) {
      throw refuse(
          fmt::format("QEMU has {} CPU ids, and rounds dies, cores and threads up to "
                      "powers of two; use --on sim for a larger machine",
                      GuestShape::kMostCpus));
    }
  }
  return {.name = name, .sockets = sockets, .dies = dies, .cores = cores, .threads = threads};
}

int level_count(std::string_view text, std::string_view number) {
  if (const auto count = parse_number<int>(trim(number))) return *count;
  throw InputError(fmt::format("guest shape '{}': '{}' is not a count", text, number));
}

LevelCounts parse_named_levels(std::string_view text) {
  const std::vector<std::string> levels{"sockets", "dies", "cores", "threads"};
  LevelCounts counts{1, 1, 1, 1};
  std::array<bool, 4> seen{};
  for (const std::string_view field : split(text, ',')) {
    const std::vector<std::string_view> sides = split(field, '=');
    const std::string_view key = trim(sides.front());
    const auto level = static_cast<std::size_t>(std::ranges::find(levels, key) - levels.begin());
    if (sides.size() != 2 || level == levels.size()) {
      throw InputError(
          fmt::format("guest shape '{}': '{}' is not sockets=N, dies=N, cores=N or threads=N{}",
                      text, field, sides.size() == 2 ? suggest(key, levels) : ""));
    }
    if (std::exchange(seen[level], true)) {
      throw InputError(fmt::format("guest shape '{}' gives {} twice", text, key));
    }
    counts[level] = level_count(text, sides[1]);
  }
  return counts;
}

}  // namespace

GuestShape plain_shape(int cpus) { return shape_of_levels({1, 1, cpus, 1}); }

GuestShape parse_shape(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  for (const GuestShape& shape : named_shapes()) {
    if (shape.name == lower) return shape;
  }
  if (const auto cpus = parse_number<int>(lower)) return plain_shape(*cpus);
  if (lower.find('=') != std::string::npos) return shape_of_levels(parse_named_levels(lower));
  if (const auto fields = split(lower, 'x'); fields.size() == 4) {
    LevelCounts counts{};
    std::ranges::transform(fields, counts.begin(),
                           [&](std::string_view field) { return level_count(text, field); });
    return shape_of_levels(counts);
  }
  throw InputError(fmt::format(
      "unknown guest shape '{}': use {}, a number of CPUs, or sockets=N,dies=N,cores=N,threads=N{}",
      text, join(shape_names(), ", "), suggest(lower, shape_names())));
}

std::vector<std::string> shape_names() {
  std::vector<std::string> names;
  for (const GuestShape& shape : named_shapes()) names.push_back(shape.name);
  return names;
}

}  // namespace perfrig::harness
