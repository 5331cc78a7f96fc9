// The memory that perfrig shares with the marker, a library that it preloads into a program.
#pragma once

#include <stdint.h>

// Names the file that holds a MarkerLog.
#define PERFRIG_MARKER_LOG "PERFRIG_MARKER_LOG"

// In the order of CallRole.
enum MarkerRole {
  kMarkerOpen,
  kMarkerEnable,
  kMarkerRead,
  kMarkerDisable,
  kMarkerClose,
  kMarkerSetUp,
  kMarkerAskAffinity,
  kMarkerPin,
  kMarkerUnpin,
};

// Each is negative if it could not be read.
struct MarkerReading {
  int64_t ns;
  int64_t cross_calls;
  // Modulo 2^32, as each CPU's own count is.
  int64_t ipis;
};

// The program's nth call on an event or on its affinity.
struct MarkerCall {
  // From perfrig: which readings to take before and after it, counted from 1; 0 for none.
  uint32_t before;
  uint32_t after;
  // From the marker.
  int32_t thread;
  int32_t role;
};

// It is followed by `readings` of MarkerReading, and then by `capacity` of MarkerCall.
struct MarkerLog {
  uint32_t readings;
  uint32_t capacity;
  // The counter of cross-CPU calls that the program inherits, and its id.
  int64_t counter;
  uint64_t counter_id;
  // From the marker: the calls that it saw, which may pass the capacity.
  uint64_t calls;
  // From the marker: how long its readings took.
  int64_t own_ns;
};
