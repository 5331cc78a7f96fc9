// A made-up profile: what a few processes did on a machine of twelve CPUs, sample by sample. The
// step `profile` writes it as perf.data, and the checks of `report` and `script` work out their
// right answers from it. This file is both C and C++.
#pragma once

#include <stdint.h>

// What a recording of the profile has beyond one event's samples, each with a task, time, CPU and
// period. The step takes these names.
enum ProfileTrait {
  kChains = 1 << 0,
  kTwoEvents = 1 << 1,
  // The two events are a group.
  kGrouped = 1 << 2,
  // Only the first event samples, and each sample reads the counts of both.
  kLeaderSampled = 1 << 3,
  // The period is in the event's attributes, and not in the samples.
  kFixedPeriod = 1 << 4,
  kKernelFrames = 1 << 5,
  // Data addresses, weights and page sizes.
  kMemory = 1 << 6,
  kRegisters = 1 << 7,
  kBranches = 1 << 8,
  kLosses = 1 << 9,
  kSwitches = 1 << 10,
  kThreadCounts = 1 << 11,
  kCgroupIds = 1 << 12,
  // A process id is used again.
  kReusedId = 1 << 13,
  kPiped = 1 << 14,
  // The programs are named as on another machine, and kept under the folder `root`.
  kForeignRoot = 1 << 15,
  // Written by a machine of the other byte order.
  kSwapped = 1 << 16,
  // The second event's samples have neither periods nor chains.
  kMixed = 1 << 17,
  // Two programs have a function of one name.
  kNamesakes = 1 << 18,
  // Samples on one CPU have the same time.
  kTies = 1 << 19,
  // Where a sample is in the kernel, the user's frames follow in a record of their own.
  kDeferred = 1 << 20,
};
static const char* const kTraitNames[] = {
    "chains",    "two-events",   "grouped", "leader",   "fixed-period",  "kernel",  "memory",
    "registers", "branches",     "losses",  "switches", "thread-counts", "cgroups", "reused-id",
    "piped",     "foreign-root", "swapped", "mixed",    "namesakes",     "ties",    "deferred"};

enum { kProfileCpus = 12, kCpusInSocket = 4, kTextOffset = 0x1000 };

static const struct ProfileEvent {
  const char* name;
  uint64_t config;
  uint64_t fixed_period;
} kProfileEvents[] = {{"cpu-clock", 0, 700}, {"page-faults", 2, 30}};

// Each one's text is at kTextOffset in its file.
enum ProgramIndex { kApp, kLibWork, kLibNew, kTool, kVmlinux, kUnmapped };
static const struct ProfileProgram {
  const char* name;
  uint64_t mapped_at;
  uint64_t linked_at;
  uint64_t size;
} kProfilePrograms[] = {{"app", 0x555500001000, 0x1000, 0x1000},
                        {"libwork.so", 0x7f0000010000, 0x5000, 0x3000},
                        // Over the middle of the one before.
                        {"libnew.so", 0x7f0000011000, 0x1000, 0x1000},
                        {"tool", 0x401000, 0x401000, 0x1000},
                        {"[kernel.kallsyms]", 0xffffffff81000000, 0xffffffff81000000, 0x1000},
                        // Just past the first.
                        {"[unknown]", 0x555500002000, 0, 0}};

// One without a name has no symbol.
static const struct ProfileFunction {
  char letter;
  const char* name;
  enum ProgramIndex program;
  uint64_t offset;
  uint64_t size;
} kProfileFunctions[] = {{'m', "main", kApp, 0, 0x40},
                         {'p', "parse", kApp, 0x40, 0x30},
                         {'e', "evaluate", kApp, 0x70, 0x50},
                         {'w', "walk", kApp, 0xc0, 0x24},
                         {'?', "", kApp, 0xe4, 1},
                         {'k', "pack", kLibWork, 0x10, 0x60},
                         {'h', "hash", kLibWork, 0x1020, 0x28},
                         {'s', "sort_keys", kLibWork, 0x2040, 0x90},
                         {'n', "fresh", kLibNew, 0x20, 0x38},
                         {'t', "start", kTool, 0, 0x44},
                         {'c', "convert", kTool, 0x44, 0x70},
                         {'x', "parse_all", kTool, 0xb4, 0x1c},
                         {'d', "hash", kTool, 0xd0, 0x28},
                         {'D', "do_fault", kVmlinux, 0x100, 0x80},
                         {'C', "clear_page", kVmlinux, 0x180, 0x20},
                         {'!', "", kUnmapped, 0, 1}};

enum SceneKind { kSamples, kExecs, kRenames, kMaps, kForks, kExits, kLoses, kLeaves, kReturns };

// In the order of time. Each record takes one tick.
static const struct Scene {
  enum SceneKind kind;
  int pid;
  int tid;
  int cpu;
  // The thread's name from here on.
  const char* comm;
  // The call chain by its functions' letters, callee first. Capitals need kKernelFrames.
  const char* chain;
  // Of samples, or of lost records; the program that is mapped; the parent of a fork.
  int number;
  // Of the first sample; the later ones' grow.
  uint64_t period;
  // Without kTwoEvents, every sample is of the first.
  int event;
  // The traits without which it is left out.
  unsigned needs;
} kScenes[] = {
    {kExecs, 100, 100, 5, "app", "", 0, 0, 0, 0},
    {kMaps, 100, 100, 5, "app", "", kApp, 0, 0, 0},
    {kMaps, 100, 100, 2, "app", "", kLibWork, 0, 0, 0},
    {kSamples, 100, 100, 0, "app", "pm", 5, 1000, 0, 0},
    {kSamples, 100, 100, 0, "app", "hpm", 7, 310, 0, 0},
    {kSamples, 100, 100, 2, "app", "CDhpm", 2, 870, 1, 0},
    {kForks, 100, 101, 11, "app", "", 100, 0, 0, 0},
    {kReturns, 100, 101, 2, "app", "", 0, 0, 0, kSwitches},
    {kSamples, 100, 101, 2, "app", "kem", 3, 2300, 0, 0},
    {kLeaves, 100, 100, 0, "app", "", 0, 0, 0, kSwitches},
    {kRenames, 100, 101, 5, "worker1", "", 0, 0, 0, 0},
    {kSamples, 100, 101, 2, "worker1", "hem", 4, 1450, 0, 0},
    {kLoses, 100, 101, 2, "worker1", "", 17, 0, 0, kLosses},
    {kSamples, 100, 101, 2, "worker1", "wwwem", 6, 520, 0, 0},
    {kSamples, 100, 101, 5, "worker1", "hwwem", 3, 190, 1, 0},
    {kReturns, 100, 100, 11, "app", "", 0, 0, 0, kSwitches},
    {kForks, 200, 200, 11, "app", "", 100, 0, 0, 0},
    {kReturns, 200, 200, 5, "app", "", 0, 0, 0, kSwitches},
    {kSamples, 200, 200, 5, "app", "Dsem", 2, 4100, 0, 0},
    {kMaps, 200, 200, 11, "app", "", kLibNew, 0, 0, 0},
    {kSamples, 200, 200, 5, "app", "nem", 5, 640, 0, 0},
    {kSamples, 200, 200, 5, "app", "spm", 4, 930, 1, 0},
    {kSamples, 200, 200, 0, "app", "kpm", 1, 150, 0, 0},
    {kSamples, 100, 100, 0, "app", "hem", 2, 3700, 0, 0},
    {kForks, 300, 300, 5, "app", "", 200, 0, 0, 0},
    {kReturns, 300, 300, 11, "app", "", 0, 0, 0, kSwitches},
    {kSamples, 300, 300, 11, "app", "nem", 1, 75, 1, 0},
    {kExecs, 300, 300, 11, "tool", "", 0, 0, 0, 0},
    {kMaps, 300, 300, 11, "tool", "", kTool, 0, 0, 0},
    {kSamples, 300, 300, 11, "tool", "ct", 9, 1210, 0, 0},
    {kLoses, 300, 300, 11, "tool", "", 400, 0, 1, kLosses},
    {kSamples, 300, 300, 2, "tool", "CDxct", 3, 560, 0, 0},
    {kSamples, 300, 300, 11, "tool", "xt", 6, 45, 1, 0},
    {kSamples, 300, 300, 11, "tool", "dt", 2, 1020, 0, kNamesakes},
    {kForks, 100, 1010, 0, "worker1", "", 101, 0, 0, 0},
    {kRenames, 100, 1010, 0, "worker22", "", 0, 0, 0, 0},
    {kSamples, 100, 1010, 5, "worker22", "?em", 2, 410, 0, 0},
    {kSamples, 100, 1010, 5, "worker22", "!m", 1, 260, 0, 0},
    {kSamples, 100, 1010, 0, "worker22", "em", 4, 1730, 1, 0},
    {kExits, 100, 101, 5, "worker1", "", 100, 0, 0, 0},
    {kExits, 200, 200, 0, "app", "", 100, 0, 0, 0},
    {kForks, 200, 200, 11, "tool", "", 300, 0, 0, kReusedId},
    {kSamples, 200, 200, 2, "tool", "ct", 3, 2900, 0, kReusedId},
    {kSamples, 100, 100, 11, "app", "wem", 3, 830, 0, 0},
    {kSamples, 100, 100, 0, "app", "m", 1, 95, 0, 0},
};

// The `nth` record of a scene.
struct ProfileRecord {
  const struct Scene* scene;
  const char* chain;
  uint64_t nth;
  uint64_t time;
  int event;
  uint64_t period;
  // With kLeaderSampled, what the second event has counted since this CPU's last sample.
  uint64_t member_period;
  uint64_t address;
  uint64_t weight;
};

enum { kMostRecords = 128 };

static inline int has_fixed_period(unsigned traits, int event) {
  return (traits & kFixedPeriod) || ((traits & kMixed) && event == 1);
}

// Fills `records`, and gives their number.
static inline int profile_records(unsigned traits, struct ProfileRecord* records) {
  uint64_t tick = 0;
  for (const struct Scene* scene = kScenes; scene != kScenes + sizeof kScenes / sizeof *kScenes;
       ++scene) {
    if ((scene->needs & traits) != scene->needs) continue;
    const uint64_t count = scene->kind == kSamples ? (uint64_t)scene->number : 1;
    for (uint64_t nth = 0; nth < count; ++nth, ++tick) {
      struct ProfileRecord* record = &records[tick];
      record->scene = scene;
      record->chain = scene->chain;
      while (!(traits & kKernelFrames) && *record->chain >= 'A' && *record->chain <= 'Z') {
        ++record->chain;
      }
      record->nth = nth;
      // Uneven, and across the end of a second.
      record->time = 4999950000000 + tick * 1000000 + tick * tick * 1009;
      if ((traits & kTies) && nth % 3 > 0) record->time = records[tick - 1].time;
      record->event = (traits & kTwoEvents) && !(traits & kLeaderSampled) ? scene->event : 0;
      record->period = has_fixed_period(traits, record->event)
                           ? kProfileEvents[record->event].fixed_period
                           : scene->period + 13 * nth * nth;
      // More than 32 bits, in sum and alone.
      if (traits & kMemory) record->period *= 3000017;
      record->member_period = tick % 5 * 37;
      record->address = 0x7e0000000000 + tick % 3 * 0x1000 + tick % 2 * 8;
      record->weight = 20 + tick % 4 * 15;
    }
  }
  return (int)tick;
}

static inline const struct ProfileFunction* profile_function(char letter) {
  const struct ProfileFunction* function = kProfileFunctions;
  while (function->letter != letter) ++function;
  return function;
}

// Where a frame is in its function. Samples fall on its first byte, its last, and between.
static inline uint64_t frame_offset(const struct ProfileRecord* record, uint64_t depth) {
  const uint64_t last = profile_function(record->chain[depth])->size - 1;
  if (depth > 0) return last / 2;
  return record->nth % 3 == 0 ? 0 : last / (record->nth % 3);
}

static inline uint64_t frame_address(const struct ProfileRecord* record, uint64_t depth) {
  const struct ProfileFunction* function = profile_function(record->chain[depth]);
  return kProfilePrograms[function->program].mapped_at + function->offset +
         frame_offset(record, depth);
}
