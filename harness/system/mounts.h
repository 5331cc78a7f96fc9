// Keeps a program from changing the machine's mounts: perf mounts tracefs unasked.
#pragma once

#include <sched.h>
#include <sys/mount.h>

#include <initializer_list>

namespace perfrig::harness {

// Gives this process a mount namespace of its own. Whoever may not have one may not mount either.
// It may be called between fork and exec.
inline void keep_mounts_private() {
  if (::unshare(CLONE_NEWNS) != 0) return;
  // In a chroot the first is no mount point.
  for (const char* top : {"/", "/sys"})
    ::mount(nullptr, top, nullptr, MS_REC | MS_PRIVATE, nullptr);
}

}  // namespace perfrig::harness
