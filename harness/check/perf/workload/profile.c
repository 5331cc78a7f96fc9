// Writes the made-up profile in the format of perf.data.
#include "profile.h"

#include <endian.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workload.h"

// The records and the header's features that perf adds to the kernel's.
enum { kAttrRecord = 64, kRoundRecord = 68, kFeatureRecord = 80 };
enum Feature {
  kHostname = 3,
  kOsRelease = 4,
  kArch = 6,
  kCpuCount = 7,
  kTotalMemory = 10,
  kCommandLine = 11,
  kEventNames = 12,
  kTopology = 13,
  kBranchStack = 15,
  kGroups = 17,
  kSampleTimes = 21,
  kClockData = 29,
};
// The flags of an event's attributes. Older headers lack the last, and what belongs to it.
enum {
  kFreqBit = 10,
  kSampleIdAllBit = 18,
  kCommExecBit = 24,
  kUseClockidBit = 25,
  kContextSwitchBit = 26,
  kDeferCallchainBit = 38
};
enum { kDeferredRecord = 22, kDeferredContext = -640 };
enum { kAttrSize = PERF_ATTR_SIZE_VER5, kHeaderSize = 104, kRoundTicks = 8 };

static unsigned traits;
static struct ProfileRecord records[kMostRecords];
static int record_count;
static char folder[PATH_MAX];
static unsigned char bytes[1 << 18];
static size_t used;

static int is_big_endian(void) { return (BYTE_ORDER == BIG_ENDIAN) != ((traits & kSwapped) != 0); }

static void set(size_t at, uint64_t value, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    bytes[at + (is_big_endian() ? size - 1 - i : i)] = (unsigned char)(value >> 8 * i);
  }
}

static void put(uint64_t value, size_t size) {
  set(used, value, size);
  used += size;
}

static void put64(uint64_t value) { put(value, 8); }
static void put32(int value) { put((uint32_t)value, 4); }

static void put_text(const char* text) {
  strcpy((char*)bytes + used, text);
  used += strlen(text) / 8 * 8 + 8;
}

static void put_sized_text(const char* text) {
  // perf takes each to be padded to a multiple of this.
  put32(64);
  strcpy((char*)bytes + used, text);
  used += 64;
}

// Gives what end_record takes.
static size_t begin_record(int type, unsigned misc) {
  put32(type);
  put(misc, 2);
  put(0, 2);
  return used - 8;
}

static void end_record(size_t start) { set(start + 6, used - start, 2); }

static int event_count(void) { return traits & kTwoEvents ? 2 : 1; }

static uint64_t id_of(int event, int cpu) { return (uint64_t)(500 + 256 * event + cpu); }

static void put_ids(int event) {
  for (int cpu = 0; cpu < kProfileCpus; ++cpu) put64(id_of(event, cpu));
}

static uint64_t if_has(unsigned trait, uint64_t bits) { return traits & trait ? bits : 0; }

static int has_chains(int event) {
  return (traits & kChains) && !((traits & kMixed) && event == 1);
}

static void put_attr(int event) {
  const int fixed = has_fixed_period(traits, event);
  const size_t start = used;
  put32(PERF_TYPE_SOFTWARE);
  put32(kAttrSize);
  put64(kProfileEvents[event].config);
  put64(fixed ? kProfileEvents[event].fixed_period : 4000);
  put64(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
        (traits & kMixed ? PERF_SAMPLE_IDENTIFIER : PERF_SAMPLE_ID) |
        (fixed ? 0 : PERF_SAMPLE_PERIOD) | (has_chains(event) ? PERF_SAMPLE_CALLCHAIN : 0) |
        if_has(kLeaderSampled, PERF_SAMPLE_READ) | if_has(kBranches, PERF_SAMPLE_BRANCH_STACK) |
        if_has(kRegisters, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR) |
        if_has(kCgroupIds, PERF_SAMPLE_CGROUP) |
        if_has(kMemory, PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
                            PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE |
                            PERF_SAMPLE_CODE_PAGE_SIZE));
  put64(PERF_FORMAT_ID | if_has(kLeaderSampled, PERF_FORMAT_GROUP) |
        if_has(kLeaderSampled | kThreadCounts,
               PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  const uint64_t flags = (fixed ? 0 : 1 << kFreqBit) | 1 << kSampleIdAllBit | 1 << kCommExecBit |
                         1 << kUseClockidBit | if_has(kSwitches, 1 << kContextSwitchBit) |
                         if_has(kDeferred, 1ULL << kDeferCallchainBit);
  // A big-endian machine fills each byte of a bit field from the top.
  for (unsigned bit = 0; bit < 64; ++bit) {
    bytes[used + bit / 8] |=
        (unsigned char)((flags >> bit & 1) << (is_big_endian() ? 7 - bit % 8 : bit % 8));
  }
  set(start + offsetof(struct perf_event_attr, branch_sample_type),
      if_has(kBranches, PERF_SAMPLE_BRANCH_ANY), 8);
  // AX and CX; BX, DX and SI.
  set(start + offsetof(struct perf_event_attr, sample_regs_user), if_has(kRegisters, 0x05), 8);
  set(start + offsetof(struct perf_event_attr, sample_regs_intr), if_has(kRegisters, 0x1a), 8);
  set(start + offsetof(struct perf_event_attr, clockid), 1, 4);
  used = start + kAttrSize;
}

static void put_task(const struct Scene* scene) {
  put32(scene->pid);
  put32(scene->tid);
}

static void put_id_and_cpu(const struct ProfileRecord* record) {
  if (!(traits & kMixed)) put64(id_of(record->event, record->scene->cpu));
  put32(record->scene->cpu);
  put32(0);
}

static void end_with_sample_id(size_t start, const struct ProfileRecord* record) {
  put_task(record->scene);
  put64(record->time);
  put_id_and_cpu(record);
  if (traits & kMixed) put64(id_of(record->event, record->scene->cpu));
  end_record(start);
}

static int in_kernel(char letter) { return profile_function(letter)->program == kVmlinux; }

static void put_group_counts(const struct ProfileRecord* record) {
  uint64_t counts[2] = {0, 0};
  for (const struct ProfileRecord* it = records; it <= record; ++it) {
    if (it->scene->kind != kSamples || it->scene->cpu != record->scene->cpu) continue;
    counts[0] += it->period;
    counts[1] += it->member_period;
  }
  put64(2);
  put64(record->time);
  put64(record->time);
  for (int event = 0; event < 2; ++event) {
    put64(counts[event]);
    put64(id_of(event, record->scene->cpu));
  }
}

// From the frame `first` up. Deferred frames are replaced by a cookie: the sample's time.
static void put_chain(const struct ProfileRecord* record, size_t first) {
  const size_t start = used;
  put64(0);
  for (size_t depth = first; record->chain[depth] != '\0'; ++depth) {
    const int kernel = in_kernel(record->chain[depth]);
    const int enters = depth == 0 || kernel != in_kernel(record->chain[depth - 1]);
    if (enters && depth > first && traits & kDeferred) {
      put64((uint64_t)kDeferredContext);
      put64(record->time);
      break;
    }
    if (enters && first == 0) put64(kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
    put64(frame_address(record, depth));
  }
  set(start, (used - start) / 8 - 1, 8);
}

static void put_deferred_frames(const struct ProfileRecord* record) {
  size_t first = 0;
  while (in_kernel(record->chain[first])) ++first;
  if (first == 0) return;
  const size_t start = begin_record(kDeferredRecord, PERF_RECORD_MISC_USER);
  put64(record->time);
  put_chain(record, first);
  end_with_sample_id(start, record);
}

// The calls of the chain, last first. The last was mispredicted; each took 3 cycles a level.
static void put_branches(const struct ProfileRecord* record) {
  const size_t calls = strlen(record->chain) - 1;
  put64(calls);
  for (size_t depth = 0; depth < calls; ++depth) {
    put64(frame_address(record, depth + 1));
    put64(frame_address(record, depth));
    const struct perf_branch_entry entry = {
        .mispred = depth == 0, .predicted = depth != 0, .cycles = 3 * (depth + 1) & 0xff};
    memcpy(bytes + used, &entry.to + 1, 8);
    used += 8;
  }
}

// Each register holds the weight and its own number.
static void put_registers(const struct ProfileRecord* record, unsigned mask) {
  put64(PERF_SAMPLE_REGS_ABI_64);
  for (unsigned bit = 0; bit < 8; ++bit) {
    if (mask >> bit & 1) put64(record->weight << 32 | bit);
  }
}

static void put_sample(const struct ProfileRecord* record) {
  const size_t start =
      begin_record(PERF_RECORD_SAMPLE,
                   in_kernel(*record->chain) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
  if (traits & kMixed) put64(id_of(record->event, record->scene->cpu));
  put64(frame_address(record, 0));
  put_task(record->scene);
  put64(record->time);
  if (traits & kMemory) put64(record->address);
  put_id_and_cpu(record);
  if (!has_fixed_period(traits, record->event)) put64(record->period);
  if (traits & kLeaderSampled) put_group_counts(record);
  if (has_chains(record->event)) put_chain(record, 0);
  if (traits & kBranches) put_branches(record);
  if (traits & kRegisters) put_registers(record, 0x05);
  if (traits & kMemory) {
    put64(record->weight);
    put64(PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) |
          (record->nth % 2 ? PERF_MEM_S(LVL, L2) : PERF_MEM_S(LVL, L1)));
  }
  if (traits & kRegisters) put_registers(record, 0x1a);
  if (traits & kMemory) put64(record->address >> 12);
  if (traits & kCgroupIds) put64((uint64_t)record->scene->pid);
  if (traits & kMemory) {
    put64(record->nth % 2 ? 2 << 20 : 4 << 10);
    put64(record->scene->pid == 100 ? 4 << 10 : 64 << 10);
  }
  end_record(start);
  if (traits & kDeferred) put_deferred_frames(record);
}

static void put_mapping(const struct ProfileRecord* record) {
  const struct ProfileProgram* program = &kProfilePrograms[record->scene->number];
  const int kernel = record->scene->number == kVmlinux;
  const size_t start = kernel ? begin_record(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL)
                              : begin_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
  put_task(record->scene);
  put64(program->mapped_at);
  put64(program->size);
  put64(kernel ? program->mapped_at : kTextOffset);
  char path[PATH_MAX + 32] = "[kernel.kallsyms]_text";
  if (!kernel) {
    // No device or inode.
    used += 24;
    put32(PROT_READ | PROT_EXEC);
    put32(MAP_PRIVATE);
    snprintf(path, sizeof path, "%s/%s", folder, program->name);
  }
  put_text(path);
  end_with_sample_id(start, record);
}

static void put_fork_or_exit(const struct ProfileRecord* record) {
  const struct Scene* scene = record->scene;
  const size_t start = begin_record(scene->kind == kForks ? PERF_RECORD_FORK : PERF_RECORD_EXIT, 0);
  put32(scene->pid);
  put32(scene->number / 100 * 100);
  put32(scene->tid);
  put32(scene->number);
  put64(record->time);
  end_with_sample_id(start, record);
}

// Each event has counted the thread's id, times the event's number from 1, on each of two CPUs.
static void put_thread_counts(const struct ProfileRecord* record) {
  for (int i = 0; i < 2 * event_count(); ++i) {
    const size_t start = begin_record(PERF_RECORD_READ, 0);
    put_task(record->scene);
    put64((uint64_t)(record->scene->tid * (i / 2 + 1)));
    put64(record->time);
    put64(record->time);
    put64(id_of(i / 2, i % 2));
    struct ProfileRecord read = *record;
    read.event = i / 2;
    end_with_sample_id(start, &read);
  }
}

static void put_record(const struct ProfileRecord* record) {
  const struct Scene* scene = record->scene;
  size_t start = 0;
  switch (scene->kind) {
    case kSamples:
      return put_sample(record);
    case kMaps:
      return put_mapping(record);
    case kForks:
    case kExits:
      if (scene->kind == kExits && traits & kThreadCounts) put_thread_counts(record);
      return put_fork_or_exit(record);
    case kExecs:
    case kRenames:
      start =
          begin_record(PERF_RECORD_COMM, scene->kind == kExecs ? PERF_RECORD_MISC_COMM_EXEC : 0);
      put_task(scene);
      put_text(scene->comm);
      break;
    case kLoses:
      start = begin_record(PERF_RECORD_LOST, 0);
      put64(id_of(record->event, scene->cpu));
      put64((uint64_t)scene->number);
      break;
    case kLeaves:
    case kReturns:
      start = begin_record(PERF_RECORD_SWITCH,
                           scene->kind == kLeaves ? PERF_RECORD_MISC_SWITCH_OUT : 0);
      break;
  }
  end_with_sample_id(start, record);
}

// What `record` itself writes before the kernel's records and after them has no time.
static void put_opening(void) {
  const struct Scene kernel = {.kind = kMaps, .pid = -1, .number = kVmlinux};
  if (traits & kKernelFrames) put_mapping(&(struct ProfileRecord){.scene = &kernel});
  for (int pid = 100; pid <= 300 && traits & kCgroupIds; pid += 100) {
    const size_t start = begin_record(PERF_RECORD_CGROUP, 0);
    char path[16];
    snprintf(path, sizeof path, "/jobs/%d", pid);
    put64((uint64_t)pid);
    put_text(path);
    end_with_sample_id(start, &(struct ProfileRecord){.scene = kScenes});
  }
}

static void put_closing(void) {
  for (int i = 0; i < record_count; ++i) {
    if (records[i].scene->kind != kLoses) continue;
    const size_t start = begin_record(PERF_RECORD_LOST_SAMPLES, 0);
    put64((uint64_t)records[i].scene->number);
    end_with_sample_id(
        start, &(struct ProfileRecord){.scene = records[i].scene, .event = records[i].event});
  }
}

// As `record` empties the CPUs' buffers in turn, the file is not in the order of time: a round has
// later records of the higher CPUs than the next round has of the lower ones.
static void put_records(void) {
  put_opening();
  for (int round = 0; round * kRoundTicks < record_count + 2 * kRoundTicks; ++round) {
    for (int cpu = 0; cpu < kProfileCpus; ++cpu) {
      for (int i = 0; i < record_count; ++i) {
        const int read_in = (i + (kProfileCpus - cpu) / 2) / kRoundTicks;
        if (records[i].scene->cpu == cpu && read_in == round) put_record(&records[i]);
      }
    }
    end_record(begin_record(kRoundRecord, 0));
  }
  put_closing();
}

static void put_topology(void) {
  static const char* const sockets[] = {"0-3", "4-7", "8-11"};
  put32(3);
  for (int socket = 0; socket < 3; ++socket) put_sized_text(sockets[socket]);
  put32(kProfileCpus);
  for (int cpu = 0; cpu < kProfileCpus; ++cpu) {
    char text[12];
    snprintf(text, sizeof text, "%d", cpu);
    put_sized_text(text);
  }
  for (int cpu = 0; cpu < kProfileCpus; ++cpu) {
    put32(cpu % kCpusInSocket);
    put32(cpu / kCpusInSocket);
  }
}

static void put_feature(enum Feature feature) {
  const struct ProfileRecord* first = records;
  switch (feature) {
    case kHostname:
      return put_sized_text("made-up");
    case kOsRelease:
      return put_sized_text("1.2.3");
    case kArch:
      return put_sized_text("x86_64");
    case kCpuCount:
      put32(kProfileCpus);
      return put32(kProfileCpus - 1);
    case kTotalMemory:
      return put64(5000000000);
    case kCommandLine:
      put32(2);
      put_sized_text("perf");
      return put_sized_text("record");
    case kEventNames:
      put32(event_count());
      put32(kAttrSize);
      for (int event = 0; event < event_count(); ++event) {
        put_attr(event);
        put32(kProfileCpus);
        put_sized_text(kProfileEvents[event].name);
        put_ids(event);
      }
      return;
    case kTopology:
      return put_topology();
    case kBranchStack:
      return;
    case kGroups:
      put32(1);
      put_sized_text("pair");
      put32(0);
      return put32(2);
    case kSampleTimes:
      while (first->scene->kind != kSamples) ++first;
      put64(first->time);
      return put64(records[record_count - 1].time);
    case kClockData:
      // Version 1: the monotonic clock stood at 4,000 s at noon on 2 January 1970.
      put32(1);
      put32(1);
      put64(36 * 3600 * 1000000000ULL);
      return put64(4000 * 1000000000ULL);
  }
}

static void set_section(size_t at, size_t start) {
  set(at, start, 8);
  set(at + 8, used - start, 8);
}

static void put_features(size_t bitmap_at) {
  uint64_t features = if_has(kBranches, 1 << kBranchStack) | if_has(kGrouped, 1 << kGroups);
  features |= 1 << kHostname | 1 << kOsRelease | 1 << kArch | 1 << kCpuCount | 1 << kTotalMemory |
              1 << kCommandLine | 1 << kEventNames | 1 << kTopology | 1 << kSampleTimes |
              1 << kClockData;
  set(bitmap_at, features, 8);
  size_t section = used;
  used += 16 * (size_t)__builtin_popcountll(features);
  for (unsigned feature = 0; feature < 64; ++feature) {
    if (!(features >> feature & 1)) continue;
    const size_t start = used;
    put_feature(feature);
    set_section(section, start);
    section += 16;
  }
}

static void put_file(void) {
  put64(kHeaderSize);
  put64(kAttrSize + 16);
  used = kHeaderSize;
  for (int event = 0; event < event_count(); ++event) put_ids(event);
  size_t start = used;
  for (int event = 0; event < event_count(); ++event) {
    put_attr(event);
    put64((uint64_t)(kHeaderSize + event * 8 * kProfileCpus));
    put64(8 * kProfileCpus);
  }
  set_section(24, start);
  start = used;
  put_records();
  set_section(40, start);
  put_features(72);
}

static void put_feature_record(enum Feature feature) {
  const size_t start = begin_record(kFeatureRecord, 0);
  put64(feature);
  put_feature(feature);
  used += (8 - used % 8) % 8;
  end_record(start);
}

static void put_stream(void) {
  put64(16);
  for (int event = 0; event < event_count(); ++event) {
    const size_t start = begin_record(kAttrRecord, 0);
    put_attr(event);
    put_ids(event);
    end_record(start);
  }
  put_feature_record(kCpuCount);
  put_feature_record(kEventNames);
  put_records();
}

void step_profile(char** rest) {
  for (const char* name; (name = strsep(&rest[0], ",")) != NULL;) {
    for (unsigned bit = 0; bit < sizeof kTraitNames / sizeof *kTraitNames; ++bit) {
      if (strcmp(name, kTraitNames[bit]) == 0) traits |= 1U << bit;
    }
  }
  record_count = profile_records(traits, records);
  if (traits & kForeignRoot) {
    strcpy(folder, "/made-up");
    mkdir("root", 0700);
    mkdir("root/made-up", 0700);
  } else if (getcwd(folder, sizeof folder) == NULL) {
    refuse("getcwd");
  }
  write_profile_programs(traits & kForeignRoot ? "root/made-up" : ".");
  // "PERFILE2"
  put64(0x32454c4946524550);
  traits& kPiped ? put_stream() : put_file();
  FILE* file = fopen("perf.data", "w");
  if (file == NULL || fwrite(bytes, used, 1, file) != 1 || fclose(file) != 0) refuse("perf.data");
}
