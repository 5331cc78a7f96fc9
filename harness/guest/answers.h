// Reads what a guest's init.sh sends, as it arrives.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "harness/guest/guest.h"

namespace perfrig::harness {

class GuestAnswers {
 public:
  // `steps` must outlive this.
  explicit GuestAnswers(std::span<const GuestStep> steps) : steps_(steps) {}

  // The next step's result, once all of it is in `stream`: everything that the guest has sent so
  // far. Throws Error for anything that init.sh would not send.
  std::optional<StepResult> next(std::string_view stream);

  bool booted() const { return booted_; }
  std::size_t steps_done() const { return steps_done_; }
  bool complete() const { return booted_ && steps_done_ == steps_.size(); }

 private:
  // Whether the record is its step's last.
  bool take(std::string_view kind, std::string_view content);

  std::span<const GuestStep> steps_;
  std::size_t offset_ = 0;
  bool booted_ = false;
  std::size_t steps_done_ = 0;
  std::size_t files_done_ = 0;
  StepResult result_;
};

}  // namespace perfrig::harness
