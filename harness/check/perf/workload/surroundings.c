// Steps that prepare the surroundings of the program which a later `exec` step starts.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

pid_t fork_tied(void) {
  fflush(stdout);
  const pid_t child = fork();
  if (child < 0) refuse("fork");
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return child;
}

int status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

// A kernel refuses to fill a mask that is too short for its possible CPUs. This filter does the
// same, for this process and its children alone.
void step_wide_kernel(char** rest) {
  const unsigned bytes = (unsigned)atoi(rest[0]) / 8;
  const unsigned low_word = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0;
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_getaffinity, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1]) + low_word),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, bytes, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) refuse("prctl");
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) refuse("seccomp");
  cpu_set_t narrow;
  if (sched_getaffinity(0, sizeof narrow, &narrow) == 0) refuse("refusing a narrow mask");
}

void step_time_namespace(char** rest) {
  if (unshare(CLONE_NEWTIME) != 0) refuse("unshare");
  const int offsets = open("/proc/self/timens_offsets", O_WRONLY | O_CLOEXEC);
  // A new second then starts in 100 ms, so that a difference of times has to borrow.
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (dprintf(offsets, "monotonic %s %ld\n", rest[0], (1900000000 - now.tv_nsec) % 1000000000) <
      0) {
    refuse("/proc/self/timens_offsets");
  }
  const pid_t child = fork_tied();
  if (child != 0) exit(status_of(child));
}

void step_beside(char** rest) {
  // The name is inherited, so the spinner has it from its first instruction.
  prctl(PR_SET_NAME, rest[0]);
  const pid_t spinner = fork_tied();
  if (spinner == 0) {
    step_spin((char*[]){"60000"});
    _exit(0);
  }
  static char pid[16];
  snprintf(pid, sizeof pid, "%d", spinner);
  for (char** word = rest; *word != NULL; ++word) {
    if (strcmp(*word, "PID") == 0) *word = pid;
  }
  const pid_t child = fork_tied();
  if (child == 0) return;
  const int status = status_of(child);
  kill(spinner, SIGKILL);
  status_of(spinner);
  exit(status);
}

// Copies the screen's bytes to standard output until `text` has passed, or else to their end.
static void watch(int terminal, const char* text) {
  char last[256] = {0};
  const size_t length = text == NULL ? 0 : strnlen(text, sizeof last);
  char* const end = last + sizeof last;
  for (char byte = 0; read(terminal, &byte, 1) == 1;) {
    putchar(byte);
    memmove(last, last + 1, sizeof last - 1);
    end[-1] = byte;
    if (text != NULL && memcmp(end - length, text, length) == 0) return;
  }
}

void step_terminal(char** rest) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) refuse("posix_openpt");
  ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 40, .ws_col = 160});
  const int screen = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (screen < 0) refuse("opening the terminal");
  const pid_t child = fork_tied();
  if (child == 0) {
    if (setsid() < 0 || ioctl(screen, TIOCSCTTY, 0) != 0) refuse("taking the terminal");
    for (int stream = 0; stream < 3; ++stream) dup2(screen, stream);
    return;
  }
  close(screen);
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (char* script = rest[0]; script != NULL;) {
    watch(terminal, strsep(&script, "|"));
    for (const char* key = strsep(&script, "|"); key != NULL && *key != '\0'; ++key) {
      if (write(terminal, *key == '$' ? "\r" : key, 1) != 1) break;
    }
  }
  watch(terminal, NULL);
  exit(status_of(child));
}
