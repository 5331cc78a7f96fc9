// A pipe whose ends are closed on exec and on destruction.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
    reader.reset(ends[0]);
    writer.reset(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

}  // namespace perfrig::harness
