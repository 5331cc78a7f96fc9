#include "perfrig/counting/passes.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <utility>

#include "perfrig/support/error.h"

namespace perfrig {
namespace {

struct Member {
  const Batch* batch;
  std::size_t event;
};

std::vector<Member> members_of(const std::vector<Batch>& batches) {
  std::vector<Member> members;
  for (const Batch& batch : batches) {
    for (const std::size_t event : batch.events) members.push_back({&batch, event});
  }
  return members;
}

// The refusals that are about the process or the machine, not about the event.
bool ends_the_pass(int code) {
  constexpr std::array kCodes{EACCES, EPERM, EMFILE, ENFILE, ENOMEM, EINTR};
  return std::find(kCodes.begin(), kCodes.end(), code) != kCodes.end();
}

[[noreturn]] void throw_failure(const CounterTable::Failure& failure, const Event& event,
                                const Site& site) {
  constexpr std::array kVerbs{"set the filter of", "get the id of", "enable", "read",
                              "disable",           "close"};
  const std::string action = std::string("cannot ") +
                             kVerbs.at(static_cast<std::size_t>(failure.call)) + " " + event.name +
                             describe_site(site);
  if (failure.call == CounterTable::Failure::Call::kSetFilter) {
    throw InputError(with_errno(action + " to '" + event.filter + "'", failure.code), failure.code);
  }
  throw Error(with_errno(action, failure.code), failure.code);
}

}  // namespace

std::string describe_site(const Site& site) {
  return site.cpu ? " on CPU " + std::to_string(number(*site.cpu))
                  : " in thread " + std::to_string(site.thread.value_or(0));
}

Passes::Passes(CounterTable& table, std::unique_ptr<Schedule> schedule)
    : table_(table), schedule_(std::move(schedule)), operations_(table.sites().size()) {}

// Fills operations_, and gives their sum.
template <typename Count>
std::size_t Passes::count_operations(std::size_t steps, Count count) {
  std::size_t total = 0;
  for (std::size_t site = 0; site < operations_.size(); ++site) {
    operations_[site] = 0;
    for (std::size_t step = 0; step < steps; ++step) operations_[site] += count(site, step);
    total += operations_[site];
  }
  return total;
}

void Passes::run(Pass pass) {
  pass.sites = table_.sites();
  pass.operations = operations_;
  schedule_->run(pass);
  std::optional<CounterTable::Failure> first;
  std::size_t first_site = 0;
  for (std::size_t site = operations_.size(); site-- > 0;) {
    if (auto failure = std::exchange(table_.state(site).failure, std::nullopt)) {
      first = failure;
      first_site = site;
    }
  }
  if (first) throw_failure(*first, table_.events()[first->event], table_.sites()[first_site]);
}

bool Passes::is_crowded(const std::vector<Batch>& batches, bool with_members) const {
  for (std::size_t site = 0; site < operations_.size(); ++site) {
    bool taken = false;
    for (const Batch& batch : batches) {
      for (const std::size_t event : batch.events) {
        if (!table_.is_wanted(event, site)) continue;
        const Event& wanted = table_.events()[event];
        if (wanted.type == PERF_TYPE_SOFTWARE && wanted.config == PERF_COUNT_SW_DUMMY) return true;
        if ((with_members || event == batch.events.front()) && std::exchange(taken, true)) {
          return true;
        }
      }
    }
  }
  return false;
}

int Passes::open(const std::vector<Batch>& batches, const std::vector<bool>& dropped,
                 bool enabled) {
  const std::vector<Member> members = members_of(batches);
  const auto is_due = [&](std::size_t site, std::size_t step) {
    const std::size_t event = members[step].event;
    return !dropped[site] && table_.at(event, site).fd < 0 && table_.is_wanted(event, site);
  };
  crowded_ = is_crowded(batches, false);
  std::vector<const Batch*> refused(operations_.size());
  std::atomic<int> ending = 0;
  const auto open_one = [&](std::size_t site, std::size_t step) {
    const auto [batch, event] = members[step];
    if (ending != 0 || refused[site] == batch || !is_due(site, step)) return;
    const int code = table_.open(site, *batch, event);
    if (code != 0) refused[site] = batch;
    if (ends_the_pass(code)) ending = code;
  };
  run({.steps = members.size(),
       .interrupts = enabled,
       .descriptors = count_operations(members.size(), is_due),
       .crowded = is_crowded(batches, true),
       .run = std::cref(open_one)});
  return ending;
}

void Passes::close(const std::vector<Batch>& batches, bool last) {
  const std::vector<Member> members = members_of(batches);
  count_operations(members.size(), [&](std::size_t site, std::size_t step) {
    return table_.at(members[step].event, site).fd >= 0;
  });
  run({.steps = members.size(),
       .crowded = crowded_,
       .last = last,
       .run = [&](std::size_t site, std::size_t step) {
         table_.close(site, members[step].event);
       }});
}

void Passes::switch_to(bool on, const std::vector<Batch>& batches) {
  count_operations(batches.size(), [&](std::size_t site, std::size_t step) {
    const CounterTable::Counter& leader = table_.at(batches[step].events.front(), site);
    return leader.fd >= 0 && leader.on != on;
  });
  const auto switch_one = [&](std::size_t site, std::size_t step) {
    table_.switch_to(on, site, batches[step]);
  };
  run({.steps = batches.size(), .crowded = crowded_, .run = std::cref(switch_one)});
}

void Passes::read(const std::vector<Batch>& batches, bool counting) {
  count_operations(batches.size(), [&](std::size_t site, std::size_t step) -> std::size_t {
    const Batch& batch = batches[step];
    if (table_.at(batch.events.front(), site).fd < 0) return 0;
    return batch.group_read ? 1 : batch.events.size();
  });
  const auto read_one = [&](std::size_t site, std::size_t step) {
    table_.read(site, batches[step]);
  };
  run({.steps = batches.size(),
       .interrupts = counting,
       .crowded = crowded_,
       .run = std::cref(read_one)});
}

}  // namespace perfrig
