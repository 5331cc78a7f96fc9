// The one rule that gives each system call of a real program a phase, in every place.
//
// - A call on an event is in the phase of what it does. Setting an event up belongs to open.
// - A move to one CPU is made for what follows: it is in the phase of its thread's next call on an
//   event, unless another move comes first.
// - Any other move ends a pass, and is in the phase of its thread's last call on an event.
// - Asking for the mask goes with the move that follows it.
// - All else is start-up, whenever it happens.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "harness/results/key.h"

namespace perfrig::harness {

// A call that fails has the role that it would have had.
enum class CallRole {
  kOpen,
  kEnable,
  kRead,
  kDisable,
  kClose,
  // Any other ioctl on an event, such as for its id or its filter.
  kSetUp,
  kAskAffinity,
  // sched_setaffinity, to one CPU and to several.
  kPin,
  kUnpin,
  kOther,
};

// `Call` is whatever the user wants to have back with the phase.
template <typename Call>
class PhaseRule {
 public:
  // `settle` gets every call once, as soon as its phase is known, and so not always in order.
  explicit PhaseRule(std::function<void(const Call&, Phase)> settle) : settle_(std::move(settle)) {}

  void add(int thread, CallRole role, Call call) {
    if (role == CallRole::kOther) return settle_(call, Phase::kStartUp);
    Thread& self = threads_[thread];
    if (role == CallRole::kAskAffinity) {
      release(self.question, Phase::kStartUp);
      self.question = std::move(call);
    } else if (role == CallRole::kPin || role == CallRole::kUnpin) {
      release_move(self, self.last);
      self.question_of_move = std::exchange(self.question, std::nullopt);
      self.move = std::move(call);
      if (role == CallRole::kUnpin) release_move(self, self.last);
    } else {
      self.last = phase_of(role);
      release_move(self, self.last);
      release(self.question, Phase::kStartUp);
      settle_(call, self.last);
    }
  }

  // Settles the calls that still wait, once the program has ended.
  void finish() {
    for (auto& [id, self] : threads_) {
      release_move(self, self.last);
      release(self.question, Phase::kStartUp);
    }
    threads_.clear();
  }

 private:
  struct Thread {
    Phase last = Phase::kStartUp;
    std::optional<Call> question_of_move;
    std::optional<Call> move;
    std::optional<Call> question;
  };

  static Phase phase_of(CallRole role) {
    switch (role) {
      case CallRole::kEnable:
        return Phase::kEnable;
      case CallRole::kRead:
        return Phase::kRead;
      case CallRole::kDisable:
        return Phase::kDisable;
      case CallRole::kClose:
        return Phase::kClose;
      default:
        return Phase::kOpen;
    }
  }

  void release(std::optional<Call>& call, Phase phase) {
    if (call) settle_(*call, phase);
    call.reset();
  }

  void release_move(Thread& self, Phase phase) {
    release(self.question_of_move, phase);
    release(self.move, phase);
  }

  std::function<void(const Call&, Phase)> settle_;
  std::map<int, Thread> threads_;
};

}  // namespace perfrig::harness
