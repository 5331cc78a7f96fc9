// Steps that keep the workload in step with `stat`, so that a count depends on no sleep.
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

static long size_of(const char* path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_size : 0;
}

int in_state(pid_t id, char state) {
  char text[256] = {0};
  snprintf(text, sizeof text, "/proc/%d/stat", id);
  const int file = open(text, O_RDONLY);
  if (file < 0 || read(file, text, sizeof text - 1) < 0) refuse("reading a process's state");
  close(file);
  const char* name_end = strrchr(text, ')');
  return name_end != NULL && name_end[2] == state;
}

static int parent_sleeps(void) { return in_state(getppid(), 'S'); }

void step_await_parent(char** rest) {
  (void)rest;
  while (!parent_sleeps()) usleep(200);
}

// The second interval to be written was read after this step began. Time in which the parent waits
// for a CPU does not count towards the limit.
void step_await_intervals(char** rest) {
  long size = size_of(rest[0]);
  long left = atol(rest[1]);
  for (int written = 0; written < 2 && left > 0; left -= parent_sleeps()) {
    usleep(1000);
    const long before = size;
    size = size_of(rest[0]);
    // The file's opening comment is written with the first interval, or before it.
    written += size != before && before != 0;
  }
}

void step_open_as(char** rest) {
  const int file = open(rest[1], O_RDWR | O_CREAT, 0600);
  if (file < 0 || dup2(file, atoi(rest[0])) < 0) refuse(rest[1]);
  if (file != atoi(rest[0])) close(file);
}

void step_fifos(char** rest) {
  (void)rest;
  unlink("ctl");
  unlink("ack");
  if (mkfifo("ctl", 0600) != 0 || mkfifo("ack", 0600) != 0) refuse("mkfifo");
}

void step_tell(char** rest) {
  const int control = open("ctl", O_WRONLY);
  const int answers = open("ack", O_RDONLY);
  char line[64];
  const int length = snprintf(line, sizeof line, "%.60s\n", rest[0]);
  if (write(control, line, (size_t)length) != length) refuse("ctl");
  errno = EPROTO;
  if (read(answers, line, sizeof line) < 4 || strncmp(line, "ack\n", 4) != 0) refuse("ack");
  close(control);
  close(answers);
}

// How many runs came before this one, which it adds to the file `runs`.
static long earlier_runs(void) {
  static long earlier = -1;
  if (earlier >= 0) return earlier;
  earlier = size_of("runs");
  const int runs = open("runs", O_WRONLY | O_APPEND | O_CREAT, 0600);
  if (runs < 0 || write(runs, "x", 1) != 1) refuse("runs");
  close(runs);
  return earlier;
}

void step_each(char** rest) {
  char* word = strsep(&rest[0], ",");
  for (long left = earlier_runs(); left > 0 && rest[0] != NULL; --left)
    word = strsep(&rest[0], ",");
  char** later = rest + 1;
  while (*later != NULL && strcmp(*later, "EACH") != 0) ++later;
  if (*later != NULL) *later = word;
}

void step_remove(char** rest) { unlink(rest[0]); }

// A data file's header has the place and size of its data at byte 40, and a bitmap of features at
// byte 72. The data is followed by a table, with 16 bytes for each feature that the file has.
void step_drop_feature(char** rest) {
  uint64_t header[10];
  char table[16 * 64];
  const uint64_t bit = 1ULL << atoi(rest[1]);
  const int file = open(rest[0], O_RDWR);
  if (pread(file, header, sizeof header, 0) == sizeof header && (header[9] & bit) != 0) {
    const int before = __builtin_popcountll(header[9] & (bit - 1));
    const size_t later = 16 * (size_t)(__builtin_popcountll(header[9]) - before - 1);
    const off_t entry = (off_t)(header[5] + header[6]) + 16 * before;
    header[9] &= ~bit;
    if (pread(file, table, later, entry + 16) == (ssize_t)later &&
        (pwrite(file, table, later, entry) < 0 || pwrite(file, header, sizeof header, 0) < 0)) {
      refuse(rest[0]);
    }
  }
  close(file);
}

void step_stamp(char** rest) {
  (void)rest;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("stamp %lld%09ld\n", (long long)now.tv_sec, now.tv_nsec);
}

void step_exit(char** rest) { exit(atoi(rest[0])); }

void step_raise(char** rest) { raise(atoi(rest[0])); }

void step_signal_parent(char** rest) { kill(getppid(), atoi(rest[0])); }

// The rest gets a process group of its own, which is what a terminal interrupts.
static pid_t start_job(void) {
  const pid_t job = fork_tied();
  setpgid(job, job);
  if (job == 0) signal(SIGINT, SIG_DFL);
  return job;
}

void step_job(char** rest) {
  (void)rest;
  const pid_t job = start_job();
  if (job != 0) exit(status_of(job));
}

static pid_t job_beside;

void step_meanwhile(char** rest) {
  job_beside = start_job();
  if (job_beside == 0) return;
  const pid_t helper = fork_tied();
  if (helper == 0) {
    char* words[64] = {0};
    for (int count = 0; rest[0] != NULL && count < 63;) words[count++] = strsep(&rest[0], " ");
    exit(take_steps(words));
  }
  const int status = status_of(job_beside);
  kill(helper, SIGKILL);
  status_of(helper);
  exit(status);
}

void step_interrupt(char** rest) {
  (void)rest;
  if (job_beside > 0) kill(-job_beside, SIGINT);
}

void step_own_processes(char** rest) {
  (void)rest;
  if (unshare(CLONE_NEWPID | CLONE_NEWNS) != 0) refuse("unshare");
  const pid_t child = fork_tied();
  if (child != 0) exit(status_of(child));
  if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) refuse("mount");
  if (mount("proc", "/proc", "proc", 0, NULL) != 0) refuse("mount");
}
