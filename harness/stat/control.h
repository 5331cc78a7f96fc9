// The channel of --control, on which another program says when to count.
#pragma once

#include <optional>
#include <string>

#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

struct ControlCommand {
  enum class Kind {
    kEnable,
    kDisable,
    // ping, evlist or stop: answered, and nothing else.
    kQuestion,
    kUnknown,
  };
  Kind kind = Kind::kUnknown;
  // The event that it names, if any. Of an unknown command, all its text.
  std::string argument;
};

class StatControl {
 public:
  // "fifo:CTL[,ACK]" or "fd:CTL[,ACK]", or empty for no channel. Throws InputError.
  explicit StatControl(const std::string& channel);

  // What to wait on; nothing if there is no channel, or its other end has closed it.
  std::optional<int> descriptor() const;
  // Takes in what has arrived. It waits unless descriptor() is readable.
  void receive();
  // The oldest whole command that has been received.
  std::optional<ControlCommand> next();
  // Tells the other end that its command has taken effect.
  void acknowledge();

 private:
  Descriptor commands_;
  Descriptor answers_;
  std::string received_;
};

}  // namespace perfrig::harness
