// The setup of each benchmark that times a command.
#pragma once

#include <benchmark/benchmark.h>
#include <malloc.h>

namespace perfrig::harness {

// A fork copies the page tables of the heap that earlier benchmarks left, which takes as long as a
// short command does.
inline void trim_heap(const benchmark::State& /*state*/) { ::malloc_trim(0); }

}  // namespace perfrig::harness
