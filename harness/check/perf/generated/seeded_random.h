// Seeded choices that are the same under every compiler and library, as <random>'s distributions
// and std::shuffle are not.
#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

namespace perfrig::harness::generated {

// FNV-1a.
constexpr std::uint64_t digest(std::string_view text, std::uint64_t sum = 0xcbf29ce484222325) {
  for (const char letter : text) sum = (sum ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return sum;
}

class SeededRandom {
 public:
  // Each purpose has choices of its own, so that leaving one out does not change the others.
  SeededRandom(std::uint64_t seed, std::string_view purpose)
      : engine_(digest(purpose, digest("") ^ seed)) {}

  std::uint64_t word() { return engine_(); }
  std::size_t below(std::size_t bound) { return word() % bound; }
  bool coin() { return below(2) == 0; }

  template <typename Item>
  Item one_of(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  // Up to `count` different items, in any order.
  template <typename Item>
  std::vector<Item> some_of(std::vector<Item> items, std::size_t count) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
    while (items.size() > count) items.pop_back();
    return items;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace perfrig::harness::generated
