// The small program that the checks give perf to measure, and start perf through. It is compiled
// with perfrig and carried inside it, so a check needs no compiler. It is C because it must start
// in a millisecond and have little DWARF.
//
// Its arguments are steps, which it takes from left to right. main.c lists them.
#pragma once

#include <sys/types.h>

// The status when the machine refuses a step.
enum { kRefused = 125 };

// Left in the current folder by a refusal, since perf may lose the status and the message.
#define PERFRIG_REFUSAL_FILE "workload.refused"

// Says which call failed, on standard error and in that file, and exits with kRefused.
__attribute__((noreturn)) void refuse(const char* call);

// Forks a child that dies with its parent.
pid_t fork_tied(void);
// Waits for the child, and gives its status as a shell does.
int status_of(pid_t child);
// Whether /proc shows the thread in that state, such as 'S' for asleep.
int in_state(pid_t id, char state);

// Takes the steps in `words`, which end with NULL. Gives 2 for one that it does not know.
int take_steps(char** words);

// Writes the made-up profile's programs into `folder`, and its kernel's symbols to `kallsyms`.
void write_profile_programs(const char* folder);

// A step takes its arguments from the front of `rest`.
void step_targets(char** rest);
void step_release(char** rest);
void step_await_parent(char** rest);
void step_await_intervals(char** rest);
void step_open_as(char** rest);
void step_fifos(char** rest);
void step_tell(char** rest);
void step_each(char** rest);
void step_remove(char** rest);
void step_drop_feature(char** rest);
void step_stamp(char** rest);
void step_exit(char** rest);
void step_raise(char** rest);
void step_signal_parent(char** rest);
void step_job(char** rest);
void step_meanwhile(char** rest);
void step_interrupt(char** rest);
void step_own_processes(char** rest);
void step_profile(char** rest);
void step_burst(char** rest);
void step_in_thread(char** rest);
void step_in_child(char** rest);
void step_name(char** rest);
void step_few_kernel_symbols(char** rest);
void step_faults(char** rest);
void step_spin(char** rest);
void step_spin_elsewhere(char** rest);
void step_syscalls(char** rest);
void step_sleep(char** rest);
void step_hop(char** rest);
void step_cpus(char** rest);
void step_show_masks(char** rest);
void step_wide_kernel(char** rest);
void step_time_namespace(char** rest);
void step_beside(char** rest);
void step_terminal(char** rest);
