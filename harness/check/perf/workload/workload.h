// The small program that the checks give perf to measure, and start perf through. It is compiled
// with perfrig and carried inside it, so a check needs no compiler. It is C because it must start
// in a millisecond and have little DWARF.
//
// Its arguments are steps, which it takes from left to right. main.c lists them.
#pragma once

// The status when the machine refuses a step.
enum { kRefused = 125 };

// Says which call failed, and exits with kRefused.
_Noreturn void refuse(const char* call);

// A step takes its arguments from the front of `rest`.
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
