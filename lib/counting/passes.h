// Runs one operation over a whole counter table, under a schedule. A failed call on an open
// descriptor is thrown once the pass has ended.
#pragma once

#include <memory>
#include <vector>

#include "perfrig/counting/counter_table.h"
#include "perfrig/counting/schedule.h"

namespace perfrig {

class Passes {
 public:
  Passes(CounterTable& table, std::unique_ptr<Schedule> schedule);

  // Opens what is wanted and not yet open, except at the sites marked in `dropped`. At each site a
  // batch stops at its first refusal, which stays in the table. `enabled` is whether they start at
  // once. Gives the errno, if any, that no other counter could have escaped, and that ended the
  // pass early.
  int open(const std::vector<Batch>& batches, const std::vector<bool>& dropped, bool enabled);
  void close(const std::vector<Batch>& batches, bool last = false);
  void switch_to(bool on, const std::vector<Batch>& batches);
  // Allocates nothing. `counting` is whether the counters are on.
  void read(const std::vector<Batch>& batches, bool counting);

 private:
  template <typename Count>
  std::size_t count_operations(std::size_t steps, Count count);
  void run(Pass pass);
  bool is_crowded(const std::vector<Batch>& batches, bool with_members) const;

  CounterTable& table_;
  std::unique_ptr<Schedule> schedule_;
  // By site.
  std::vector<std::size_t> operations_;
  // Once the batches are open.
  bool crowded_ = false;
};

// " on CPU 3" or " in thread 41".
std::string describe_site(const Site& site);

}  // namespace perfrig
