// Preloaded into a program, it lists the calls on events and on affinity, and reads the clock and
// the counts of IPIs at the calls that perfrig has marked. At any other call it enters no kernel.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "log.h"

// The function of that name that the program would have called.
#define NEXT(name)                                                \
  ({                                                              \
    static __typeof__(name)* next;                                \
    if (!next) next = (__typeof__(name)*)dlsym(RTLD_NEXT, #name); \
    next;                                                         \
  })

static struct MarkerLog* shared;
static pthread_once_t attached = PTHREAD_ONCE_INIT;
static __thread pid_t thread;

static bool is_event[1 << 21];
static size_t highest_event;

static bool holds_event(int fd) { return (size_t)fd < sizeof is_event && is_event[fd]; }

// A child's copies of its parent's events are not its own.
static void forget_parent(void) {
  thread = 0;
  memset(is_event, 0, highest_event + 1);
}

static void attach(void) {
  const char* path = getenv(PERFRIG_MARKER_LOG);
  const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return;
  void* memory = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_POPULATE, file, 0);
  NEXT(close)(file);
  if (memory != MAP_FAILED) shared = memory;
  pthread_atfork(NULL, NULL, forget_parent);
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t cross_calls(void) {
  const int counter = (int)shared->counter;
  uint64_t id = 0;
  int64_t calls = 0;
  // A wrapper may have closed the descriptor, and its number may be another file's by now.
  if (NEXT(ioctl)(counter, PERF_EVENT_IOC_ID, &id) != 0 || id != shared->counter_id) return -1;
  return NEXT(read)(counter, &calls, sizeof calls) == sizeof calls ? calls : -1;
}

static int64_t ipis(void) {
  FILE* table = fopen("/proc/interrupts", "re");
  if (!table) return -1;
  int64_t total = -1;
  char* line = NULL;
  size_t size = 0;
  while (total < 0 && getline(&line, &size, table) > 0) {
    char* rest = strchr(line, ':');
    if (!rest || !strstr(rest, "Function call interrupts")) continue;
    uint32_t sum = 0;
    ++rest;
    for (char* column = NULL; column != rest;) {
      column = rest;
      sum += (uint32_t)strtoul(column, &rest, 10);
    }
    total = sum;
  }
  free(line);
  fclose(table);
  return total;
}

// The clock is read nearest to the call, so that the time has none of the other readings in it.
static void take_reading(uint32_t which, bool before_call) {
  const int code = errno;
  struct MarkerReading* reading = (struct MarkerReading*)(shared + 1) + which - 1;
  const int64_t start = now();
  reading->ipis = ipis();
  reading->cross_calls = cross_calls();
  const int64_t end = now();
  reading->ns = before_call ? end : start;
  __atomic_fetch_add(&shared->own_ns, end - start, __ATOMIC_RELAXED);
  errno = code;
}

// Gives the reading that is due after the call.
static uint32_t enter(enum MarkerRole role) {
  pthread_once(&attached, attach);
  if (!shared) return 0;
  const uint64_t position = __atomic_fetch_add(&shared->calls, 1, __ATOMIC_RELAXED);
  if (position >= shared->capacity) return 0;
  struct MarkerCall* call =
      (struct MarkerCall*)((struct MarkerReading*)(shared + 1) + shared->readings) + position;
  if (!thread) thread = gettid();
  call->thread = thread;
  call->role = (int32_t)role;
  if (call->before) take_reading(call->before, true);
  return call->after;
}

static long leave(uint32_t due, long result) {
  if (due) take_reading(due, false);
  return result;
}

long syscall(long number, ...) {
  __typeof__(syscall)* next = NEXT(syscall);
  long words[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; ++i) words[i] = va_arg(list, long);
  va_end(list);
  const uint32_t due = number == SYS_perf_event_open ? enter(kMarkerOpen) : 0;
  const long result = next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  if (number == SYS_perf_event_open && (size_t)result < sizeof is_event) {
    is_event[result] = true;
    if ((size_t)result > highest_event) highest_event = (size_t)result;
  }
  return leave(due, result);
}

int ioctl(int fd, unsigned long request, ...) {
  __typeof__(ioctl)* next = NEXT(ioctl);
  va_list list;
  va_start(list, request);
  void* argument = va_arg(list, void*);
  va_end(list);
  const uint32_t due = !holds_event(fd)                    ? 0
                       : request == PERF_EVENT_IOC_ENABLE  ? enter(kMarkerEnable)
                       : request == PERF_EVENT_IOC_DISABLE ? enter(kMarkerDisable)
                                                           : enter(kMarkerSetUp);
  return (int)leave(due, next(fd, request, argument));
}

ssize_t read(int fd, void* buffer, size_t size) {
  __typeof__(read)* next = NEXT(read);
  const uint32_t due = holds_event(fd) ? enter(kMarkerRead) : 0;
  return leave(due, next(fd, buffer, size));
}

// What read() becomes under _FORTIFY_SOURCE.
ssize_t __read_chk(int fd, void* buffer, size_t size, size_t room) {
  __typeof__(__read_chk)* next = NEXT(__read_chk);
  const uint32_t due = holds_event(fd) ? enter(kMarkerRead) : 0;
  return leave(due, next(fd, buffer, size, room));
}

int close(int fd) {
  __typeof__(close)* next = NEXT(close);
  if (!holds_event(fd)) return next(fd);
  is_event[fd] = false;
  const uint32_t due = enter(kMarkerClose);
  return (int)leave(due, next(fd));
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t* mask) {
  __typeof__(sched_getaffinity)* next = NEXT(sched_getaffinity);
  const uint32_t due = enter(kMarkerAskAffinity);
  return (int)leave(due, next(pid, size, mask));
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t* mask) {
  __typeof__(sched_setaffinity)* next = NEXT(sched_setaffinity);
  const uint32_t due = enter(CPU_COUNT_S(size, mask) == 1 ? kMarkerPin : kMarkerUnpin);
  return (int)leave(due, next(pid, size, mask));
}
