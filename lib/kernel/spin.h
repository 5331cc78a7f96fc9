// One turn of a busy wait: lets an SMT sibling, or a hypervisor's other CPU, have the core.
#pragma once

namespace perfrig {

inline void spin_once() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace perfrig
