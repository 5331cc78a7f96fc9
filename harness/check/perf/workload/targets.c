// Processes that wait to be attached to, and take their page faults only when they are released.
// They and the step that releases them meet in the file `targets`.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

enum { kMostTargets = 10 };

struct Target {
  sem_t start;
  sem_t done;
  int number;
  pid_t id;
  long amount;
  // 'c': in a new child; 't': in a new thread; 'x': and then ends; 'z': ends at once. With 's' and
  // 'k', the amount is milliseconds of spinning and of system calls.
  char manner;
  int ended;
};

struct Targets {
  int count;
  struct Target each[kMostTargets];
};

static struct Targets* map_targets(int flags) {
  const int file = open("targets", O_RDWR | flags, 0600);
  if (file < 0 || ftruncate(file, sizeof(struct Targets)) != 0) refuse("targets");
  struct Targets* targets =
      mmap(NULL, sizeof *targets, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (targets == MAP_FAILED) refuse("mmap");
  close(file);
  return targets;
}

static void* take_faults(void* count) {
  step_faults((char*[]){count});
  return NULL;
}

static void work(char manner, long amount) {
  char text[24];
  snprintf(text, sizeof text, "%ld", amount);
  if (manner == 's') {
    step_spin((char*[]){text});
  } else if (manner == 'k') {
    step_syscalls((char*[]){text});
  } else if (manner == 't') {
    pthread_t thread;
    if (pthread_create(&thread, NULL, take_faults, text) != 0) refuse("pthread_create");
    pthread_join(thread, NULL);
  } else if (manner == 'c') {
    const pid_t child = fork_tied();
    if (child == 0) _exit(take_faults(text) != NULL);
    status_of(child);
  } else {
    take_faults(text);
  }
}

static void* serve(void* argument) {
  struct Target* target = argument;
  char name[16];
  snprintf(name, sizeof name, "target%d", target->number);
  prctl(PR_SET_NAME, name);
  target->id = (pid_t)syscall(SYS_gettid);
  // The first round brings in the code and the stack, so that later ones take no other faults.
  work(target->manner, 1);
  target->ended = target->manner == 'z';
  for (long round = 1;; ++round) {
    sem_post(&target->done);
    if (target->manner == 'z') syscall(SYS_exit, 0);
    if (target->ended) return NULL;
    while (sem_wait(&target->start) != 0) continue;
    work(target->manner, target->amount * round);
    target->ended = target->manner == 'x';
  }
}

static pid_t start_process(struct Target* first, const struct Target* end) {
  const pid_t child = fork_tied();
  if (child != 0) return child;
  for (struct Target* other = first + 1; other != end; ++other) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, other) != 0) refuse("pthread_create");
  }
  serve(first);
  _exit(0);
}

static char* with_ids(const char* word, const struct Targets* targets) {
  char* text = NULL;
  size_t size = 0;
  FILE* stream = open_memstream(&text, &size);
  for (; *word != '\0'; ++word) {
    if (word[0] == '@' && word[1] >= '0' && word[1] < '0' + targets->count) {
      fprintf(stream, "%d", targets->each[*++word - '0'].id);
    } else {
      fputc(*word, stream);
    }
  }
  fclose(stream);
  return text;
}

void step_targets(char** rest) {
  struct Targets* targets = map_targets(O_CREAT | O_TRUNC);
  pid_t processes[kMostTargets];
  int started = 0;
  struct Target* first = targets->each;
  for (char* next = rest[0]; *next != '\0' && targets->count < kMostTargets;) {
    struct Target* target = &targets->each[targets->count];
    *target = (struct Target){.number = targets->count++, .amount = strtol(next, &next, 10)};
    if (*next >= 'a') target->manner = *next++;
    sem_init(&target->start, 1, 0);
    sem_init(&target->done, 1, 0);
    if (*next != '+') {
      processes[started++] = start_process(first, target + 1);
      first = target + 1;
    }
    next += *next != '\0';
  }
  for (int i = 0; i < targets->count; ++i) {
    sem_wait(&targets->each[i].done);
    while (targets->each[i].ended && !in_state(targets->each[i].id, 'Z')) usleep(200);
    printf("target%d-%d\n", i, targets->each[i].id);
  }
  for (char** word = rest; *word != NULL; ++word) *word = with_ids(*word, targets);
  const pid_t child = fork_tied();
  if (child == 0) return;
  // A target that ends is reaped at once, so that it leaves /proc.
  siginfo_t ended = {0};
  while (waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0 && ended.si_pid != child) {
    for (int i = 0; i < started; ++i) {
      if (processes[i] == ended.si_pid) processes[i] = 0;
    }
    status_of(ended.si_pid);
  }
  for (int i = 0; i < started; ++i) {
    if (processes[i] != 0 && kill(processes[i], SIGKILL) == 0) status_of(processes[i]);
  }
  exit(status_of(child));
}

void step_release(char** rest) {
  struct Targets* targets = map_targets(0);
  for (int i = 0; i < targets->count; ++i) {
    struct Target* target = &targets->each[i];
    if (target->ended || (strcmp(rest[0], "all") != 0 && !strchr(rest[0], '0' + i))) continue;
    sem_post(&target->start);
    while (sem_wait(&target->done) != 0) continue;
  }
}
