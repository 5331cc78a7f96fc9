// Answers a program's system calls, one at a time, until it is told to stop.
#pragma once

#include <linux/filter.h>

#include <vector>

#include "harness/sim/serve/serve.h"

namespace perfrig::harness {

// What the program must install. Throws Unavailable.
const std::vector<sock_filter>& server_filter();

struct ServerChannels {
  // Through which the program's install_filter() sends.
  int socket;
  // Becomes readable when the command has ended.
  int stop;
};

// Gives all but `finished`. `real_limit` is the program's real limit on descriptors. However it
// ends, it kills the processes that it has met.
Served run_server(ServerChannels channels, const Sysfs& sysfs, SimMachine machine, int real_limit,
                  Tracing tracing);

}  // namespace perfrig::harness
