// A CPU's number and its position in a map. They are different types because mixing them up gives
// right answers on every machine whose CPUs are 0 to n-1, and wrong ones elsewhere.
#pragma once

#include <cstddef>

namespace perfrig {

// The kernel's number for a CPU. "Any CPU" is not one: it is an empty std::optional<Cpu>.
enum class Cpu : int {};

// A position in one particular CpuMap.
enum class CpuIndex : std::size_t {};

constexpr int number(Cpu cpu) { return static_cast<int>(cpu); }
constexpr std::size_t position(CpuIndex index) { return static_cast<std::size_t>(index); }

}  // namespace perfrig
