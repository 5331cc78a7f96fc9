// Work whose counts and profile are known. The checks look for the rig_ names in perf's reports.
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

enum { kMaskCpus = 16384, kTurns = 200000 };

static volatile unsigned long rig_sink;

static long cpu_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void rig_inlined(void) {
  for (unsigned long turn = 0; turn < kTurns; ++turn) rig_sink += turn * turn;
}

__attribute__((noinline)) void rig_spin(void) { rig_inlined(); }

__attribute__((noinline)) void rig_elsewhere(void) {
  for (unsigned long turn = 0; turn < kTurns; ++turn) rig_sink ^= turn;
}

// By CPU time, so that a loaded machine takes as many samples as an idle one.
static void repeat_for(const char* milliseconds, void (*work)(void)) {
  const long end = cpu_milliseconds() + atol(milliseconds);
  while (cpu_milliseconds() < end) work();
}

static void enter_kernel(void) {
  for (int call = 0; call < 1000; ++call) syscall(SYS_getppid);
}

void step_spin(char** rest) { repeat_for(rest[0], rig_spin); }
void step_spin_elsewhere(char** rest) { repeat_for(rest[0], rig_elsewhere); }
void step_syscalls(char** rest) { repeat_for(rest[0], enter_kernel); }

void step_faults(char** rest) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  volatile char* memory =
      mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) refuse("mmap");
  // One page, given back each time, cannot become part of a huge one.
  for (long left = atol(rest[0]); left > 0; --left) {
    *memory = 1;
    madvise((void*)memory, page, MADV_DONTNEED);
  }
}

void step_sleep(char** rest) {
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &end);
  const long long nanoseconds = end.tv_nsec + atoll(rest[0]) * 1000000;
  end.tv_sec += (time_t)(nanoseconds / 1000000000);
  end.tv_nsec = (long)(nanoseconds % 1000000000);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) != 0) continue;
}

void step_cpus(char** rest) {
  cpu_set_t mask[kMaskCpus / CPU_SETSIZE] = {0};
  for (char* next = rest[0]; *next != '\0'; next += *next != '\0') {
    CPU_SET_S(strtoul(next, &next, 10), sizeof mask, mask);
  }
  if (sched_setaffinity(0, sizeof mask, mask) != 0) refuse("sched_setaffinity");
}

void step_hop(char** rest) {
  step_cpus(rest);
  for (int nap = 0; nap < 5; ++nap) usleep(1000);
}

static void show_mask(const char* whose, pid_t pid) {
  cpu_set_t mask[kMaskCpus / CPU_SETSIZE] = {0};
  if (sched_getaffinity(pid, sizeof mask, mask) != 0) refuse("sched_getaffinity");
  const char* separator = " ";
  printf("%s", whose);
  for (size_t cpu = 0; cpu < kMaskCpus; ++cpu) {
    if (!CPU_ISSET_S(cpu, sizeof mask, mask)) continue;
    printf("%s%zu", separator, cpu);
    separator = ",";
  }
  printf("\n");
}

void step_show_masks(char** rest) {
  (void)rest;
  show_mask("own-mask", 0);
  show_mask("parent-mask", getppid());
}
