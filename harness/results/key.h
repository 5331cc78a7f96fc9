// What a figure is of. These are words only in the run file and in a series' name; see names.h.
#pragma once

#include <array>
#include <compare>
#include <string>
#include <utility>

namespace perfrig::harness {

enum class Place { kHost, kGuest, kSim };

enum class Load { kIdle, kBusy };

// A real program's start-up is no part of its total.
enum class Phase { kOpen, kEnable, kRead, kDisable, kClose, kTotal, kStartUp };

inline constexpr std::array kPhases{Phase::kOpen,    Phase::kEnable, Phase::kRead,
                                    Phase::kDisable, Phase::kClose,  Phase::kTotal};

// A row's metric. The name Metric belongs to perf's formulas.
struct Quantity {
  // In the order in which reports list them.
  enum Kind {
    kTime,
    kCpuTime,
    kSkew,
    kSyscalls,
    kIpis,
    kIdleIpis,
    kEventOperations,
    kRemoteOperations,
    // What one subject asked other CPUs to run, whether or not that took an IPI.
    kCrossCalls,
    // From one CPU to another.
    kMoves,
    // Of a build's start-up, those beyond what it makes for a few events on one CPU.
    kGrowingSyscalls,
    // One system call.
    kCall,
    // A figure that a command printed.
    kReported,
    // A time or a count that this program does not know.
    kOtherTime,
    kOther,
  };

  Quantity(Kind which = kOther, std::string word = "") : kind(which), name(std::move(word)) {}

  bool is_time() const { return kind <= kSkew || kind == kOtherTime || unit == "ns"; }
  bool counts_calls() const { return kind == kSyscalls || kind == kCall; }
  friend auto operator<=>(const Quantity&, const Quantity&) = default;

  Kind kind;
  // Of the call, the figure or the unknown quantity.
  std::string name;
  // Of a reported figure; times are in "ns".
  std::string unit;
  bool higher_is_better = false;
};

// How a row differs from the plain case.
struct Variant {
  bool opened_enabled = false;
  bool break_even = false;
  // A strategy that merges events, run without merging.
  bool unmerged = false;
  // The second side of an A/A pair, or the idle window.
  bool control = false;
  // Of a guest, where they are not the run's first.
  std::string kernel;
  std::string shape;
  // A time from an emulated guest, which is never judged.
  bool emulated = false;
  // Tags that this program does not know, as the file had them.
  std::string other;

  friend auto operator<=>(const Variant&, const Variant&) = default;
};

// Subjects that are neither a strategy of the user's choice nor a named program.
inline constexpr const char* kNaive = "naive";
inline constexpr const char* kBefore = "before";
inline constexpr const char* kAfter = "after";
inline constexpr const char* kIdleWindow = "idle";
inline constexpr const char* kBaseline = "baseline";

// Unique among a run's measurements.
struct Key {
  std::string subject;
  Place on = Place::kHost;
  int cpus = 0;
  // 0 for a command, whose events are its own affair.
  int events = 0;
  int group = 0;
  Load load = Load::kIdle;
  Phase phase = Phase::kTotal;
  Quantity metric;
  Variant variant;
  // The schema lets another program's file have any word for these two.
  std::string other_load;
  std::string other_phase;

  friend auto operator<=>(const Key&, const Key&) = default;
};

}  // namespace perfrig::harness
