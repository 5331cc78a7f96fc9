#include <errno.h>
#include <locale.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

void refuse(const char* call) {
  const char* cause = strerror(errno);
  fprintf(stderr, "workload: %s: %s\n", call, cause);
  FILE* file = fopen(PERFRIG_REFUSAL_FILE, "w");
  if (file != NULL) fprintf(file, "%s: %s\n", call, cause);
  exit(kRefused);
}

static void step_fork(char** rest) {
  (void)rest;
  fflush(stdout);
  const pid_t child = fork();
  if (child < 0) refuse("fork");
  if (child != 0) exit(waitpid(child, NULL, 0) == child ? 0 : kRefused);
}

static void step_write(char** rest) {
  FILE* file = fopen(rest[0], "a");
  if (file == NULL || fputs(rest[1], file) < 0 || fclose(file) != 0) refuse(rest[0]);
}

static void step_descriptors(char** rest) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = strtoul(rest[0], NULL, 10);
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) refuse("setrlimit");
}

static void step_hard_descriptors(char** rest) {
  const rlim_t most = strtoul(rest[0], NULL, 10);
  if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}) != 0) refuse("setrlimit");
}

// Root's perf would mount tracefs itself. This asks whether it could, in mounts of its own.
static void step_tracefs(char** rest) {
  if (unshare(CLONE_NEWNS) != 0) refuse("unshare");
  if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) refuse("mount");
  if (mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL) != 0) refuse("mount");
  if (access(rest[0], R_OK) != 0) refuse(rest[0]);
}

static void step_show_clock(char** rest) {
  (void)rest;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("clock %lld\n", (long long)now.tv_sec);
}

static void step_show_half(char** rest) {
  (void)rest;
  setlocale(LC_ALL, "");
  printf("half %.1f\n", 0.5);
}

static void step_exec(char** rest) {
  fflush(stdout);
  execvp(rest[0], rest);
  refuse(rest[0]);
}

static const struct Step {
  const char* name;
  int arguments;
  void (*take)(char** rest);
  const char* help;
} kSteps[] = {
    {"faults", 1, step_faults, "N: takes N page faults"},
    {"burst", 2, step_burst, "N PAGES: faults on that many in rig_burst_N, N + 1 calls deep"},
    {"in-thread", 1, step_in_thread, "'STEPS': takes them in a new thread"},
    {"in-child", 1, step_in_child, "'STEPS': takes them in a child"},
    {"name", 1, step_name, "NAME: renames its thread"},
    {"profile", 1, step_profile, "TRAIT,...: writes a made-up perf.data and its programs"},
    {"few-kernel-symbols", 0, step_few_kernel_symbols, "shortens /proc/kallsyms, if it may mount"},
    {"spin", 1, step_spin, "MS: spends CPU time in rig_inlined, inside rig_spin"},
    {"spin-elsewhere", 1, step_spin_elsewhere, "MS: spends CPU time in rig_elsewhere"},
    {"syscalls", 1, step_syscalls, "MS: spends CPU time on system calls"},
    {"sleep", 1, step_sleep, "MS: sleeps until an absolute time"},
    {"hop", 1, step_hop, "CPU: moves there and naps five times"},
    {"fork", 0, step_fork, "leaves the rest to a child"},
    {"write", 2, step_write, "FILE TEXT: appends to a file"},
    {"targets", 1, step_targets,
     "A+B,C: starts processes, of threads that wait to take that many faults; @N is an id"},
    {"release", 1, step_release,
     "all|DIGITS: lets those targets work, n times as much in their nth round"},
    {"await-parent", 0, step_await_parent, "waits until its parent sleeps"},
    {"await-intervals", 2, step_await_intervals,
     "FILE MS: waits until two more intervals are in the file"},
    {"open-as", 2, step_open_as, "N FILE: opens a file as that descriptor"},
    {"fifos", 0, step_fifos, "makes the FIFOs ctl and ack"},
    {"tell", 1, step_tell, "COMMAND: writes it to ctl, and waits for ack"},
    {"each", 1, step_each, "A,B,...: in its nth run, the nth of these replaces the next EACH"},
    {"remove", 1, step_remove, "FILE: removes it"},
    {"drop-feature", 2, step_drop_feature, "FILE BIT: takes a feature out of a data file's header"},
    {"stamp", 0, step_stamp, "prints the monotonic clock's nanoseconds"},
    {"exit", 1, step_exit, "STATUS: exits"},
    {"raise", 1, step_raise, "SIGNAL: signals itself"},
    {"signal-parent", 1, step_signal_parent, "SIGNAL: signals its parent"},
    {"job", 0, step_job, "leaves the rest to a child in a process group of its own"},
    {"meanwhile", 1, step_meanwhile, "'STEPS': the same, and takes these steps beside it"},
    {"interrupt", 0, step_interrupt, "among those steps, sends that group SIGINT"},
    {"own-processes", 0, step_own_processes, "leaves the rest a PID namespace and its /proc"},
    {"show-masks", 0, step_show_masks, "prints its own affinity and its parent's"},
    {"show-clock", 0, step_show_clock, "prints the monotonic clock's seconds"},
    {"show-half", 0, step_show_half, "prints 0.5 in the locale"},
    {"cpus", 1, step_cpus, "A,B,...: sets its affinity"},
    {"descriptors", 1, step_descriptors, "N: sets the soft limit of open files"},
    {"hard-descriptors", 1, step_hard_descriptors, "N: sets the hard limit too"},
    {"tracefs", 1, step_tracefs, "FILE: mounts tracefs privately and looks for a file"},
    {"wide-kernel", 1, step_wide_kernel, "N: refuses masks too short for N CPUs"},
    {"time-namespace", 1, step_time_namespace, "SECONDS: shifts the monotonic clock"},
    {"beside", 1, step_beside, "NAME: starts a spinner, whose id replaces the word PID"},
    {"terminal", 1, step_terminal, "'TEXT|KEYS|...': types KEYS ($ is Enter) after each TEXT"},
    {"exec", 1, step_exec, "PROGRAM...: becomes that program"},
    {NULL, 0, NULL, NULL}};

int take_steps(char** argv) {
  int argc = 0;
  while (argv[argc] != NULL) ++argc;
  for (int next = 0; next < argc;) {
    const struct Step* step = kSteps;
    while (step->name != NULL && strcmp(step->name, argv[next]) != 0) ++step;
    if (step->name == NULL || next + step->arguments >= argc) {
      fprintf(stderr, "workload: cannot take the step '%s'. The steps are:\n", argv[next]);
      for (step = kSteps; step->name != NULL; ++step) {
        fprintf(stderr, "  %-15s %s\n", step->name, step->help);
      }
      return 2;
    }
    step->take(argv + next + 1);
    next += 1 + step->arguments;
  }
  return 0;
}

int main(int argc, char** argv) { return take_steps(argv + (argc > 0)); }
