#include "perfrig/kernel/affinity_mask.h"

#include <algorithm>
#include <limits>

namespace perfrig {
namespace {

constexpr std::size_t kMaskWordBits = std::numeric_limits<unsigned long>::digits;

std::size_t bit_of(Cpu cpu) { return static_cast<std::size_t>(number(cpu)); }

}  // namespace

AffinityMask::AffinityMask(std::size_t bits) : words_((bits + kMaskWordBits - 1) / kMaskWordBits) {}

AffinityMask::AffinityMask(std::span<const Cpu> cpus)
    : AffinityMask(cpus.empty() ? 1 : bit_of(*std::max_element(cpus.begin(), cpus.end())) + 1) {
  for (const Cpu cpu : cpus) {
    words_[bit_of(cpu) / kMaskWordBits] |= 1UL << (bit_of(cpu) % kMaskWordBits);
  }
}

void AffinityMask::set_only(Cpu cpu) {
  const std::size_t word = bit_of(cpu) / kMaskWordBits;
  words_.assign(std::max(words_.size(), word + 1), 0);
  words_[word] = 1UL << (bit_of(cpu) % kMaskWordBits);
}

CpuMap AffinityMask::cpus() const {
  std::vector<Cpu> set;
  for (std::size_t word = 0; word < words_.size(); ++word) {
    for (unsigned long rest = words_[word]; rest != 0; rest &= rest - 1) {
      set.push_back(Cpu{static_cast<int>(word * kMaskWordBits) + __builtin_ctzl(rest)});
    }
  }
  return CpuMap(std::move(set));
}

}  // namespace perfrig
