// Page faults of which each is known: its thread, function, call chain, address and time.
#include "bursts.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

static volatile int depth_left;

// The call keeps a frame in a function that would otherwise have none.
#define BURST_FUNCTION(n)                                                    \
  __attribute__((noinline, aligned(kBurstFunctionSize))) void rig_burst_##n( \
      volatile char* memory, size_t pages, size_t page) {                    \
    for (size_t i = 0; i < pages; ++i) memory[i * page] = (n) + 1;           \
    if (depth_left < 0) abort();                                             \
    __asm__ volatile("" : : "r"(__builtin_frame_address(0)));                \
  }
BURST_FUNCTION(0)
BURST_FUNCTION(1)
BURST_FUNCTION(2)
BURST_FUNCTION(3)
BURST_FUNCTION(4)

typedef void Toucher(volatile char*, size_t, size_t);
static Toucher* const kTouchers[] = {rig_burst_0, rig_burst_1, rig_burst_2, rig_burst_3,
                                     rig_burst_4};

// Calls itself until it is `levels` deep.
__attribute__((noinline)) void rig_descend(int levels, Toucher* touch, char* memory, size_t pages) {
  if (levels > 1) {
    rig_descend(levels - 1, touch, memory, pages);
  } else {
    touch(memory, pages, (size_t)getpagesize());
  }
  depth_left = levels;
}

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void step_burst(char** rest) {
  const size_t number = strtoul(rest[0], NULL, 10) % (sizeof kTouchers / sizeof *kTouchers);
  const size_t pages = strtoul(rest[1], NULL, 10);
  const size_t size = pages * (size_t)getpagesize();
  // It stays mapped, so that no later burst has its addresses.
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) refuse("mmap");
  madvise(memory, size, MADV_NOHUGEPAGE);
  // The function's code, data and stack take their own faults outside it.
  depth_left = *(volatile unsigned char*)kTouchers[number];
  rig_descend(16, kTouchers[number] == rig_burst_0 ? rig_burst_1 : rig_burst_0, memory, 0);
  struct Burst burst = {.function = (uintptr_t)kTouchers[number],
                        .first_page = (uintptr_t)memory,
                        .pages = pages,
                        .began = now(),
                        .pid = (uint32_t)getpid(),
                        .tid = (uint32_t)syscall(SYS_gettid)};
  rig_descend((int)number + 1, kTouchers[number], memory, pages);
  burst.ended = now();
  madvise(memory, size, MADV_DONTNEED);
  const int file = open(PERFRIG_BURSTS_FILE, O_WRONLY | O_APPEND | O_CREAT, 0600);
  if (write(file, &burst, sizeof burst) != sizeof burst) refuse(PERFRIG_BURSTS_FILE);
  close(file);
}

static void* take_quoted_steps(void* text) {
  char* words[64] = {0};
  char* left = text;
  for (int count = 0; left != NULL && count < 63;) words[count++] = strsep(&left, " ");
  if (take_steps(words) != 0) refuse("a step");
  return NULL;
}

void step_in_thread(char** rest) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, take_quoted_steps, rest[0]) != 0) refuse("pthread_create");
  pthread_join(thread, NULL);
}

void step_in_child(char** rest) {
  const pid_t child = fork_tied();
  if (child == 0) _exit(take_quoted_steps(rest[0]) != NULL);
  status_of(child);
}

void step_name(char** rest) { prctl(PR_SET_NAME, rest[0]); }

// Only those who may mount also see the kernel's symbols, which `record` takes 0.1 s to read.
void step_few_kernel_symbols(char** rest) {
  (void)rest;
  if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) return;
  write_profile_programs(".");
  mount("kallsyms", "/proc/kallsyms", NULL, MS_BIND, NULL);
}
