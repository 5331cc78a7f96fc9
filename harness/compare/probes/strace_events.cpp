#include "harness/compare/probes/strace_events.h"

#include <algorithm>
#include <memory>
#include <string_view>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string_view call_argument(const TracedCall& call, std::size_t index) {
  return index < call.arguments.size() ? std::string_view(call.arguments[index]) : "";
}

std::int64_t call_number(const TracedCall& call, std::size_t index) {
  return strace_number(call_argument(call, index)).value_or(-1);
}

bool call_mentions(const TracedCall& call, std::string_view flag) {
  return std::ranges::any_of(call.arguments,
                             [&](const std::string& argument) { return contains(argument, flag); });
}

bool duplicates_descriptor(const TracedCall& call) {
  return call.name.starts_with("dup") ||
         (call.name.starts_with("fcntl") && call_mentions(call, "F_DUPFD"));
}

// A descriptor's number is free from the start of close and taken by the end of open, and a child
// may run before its parent's clone returns. In this order calls that overlap make sense.
std::size_t line_of_effect(const TracedCall* call) {
  const bool makes = call->name == "perf_event_open" || duplicates_descriptor(*call);
  return makes ? call->last_line : call->first_line;
}

// "[0 1 5]", "[0, 1, 5]" or "[0-1 5]", perhaps with "..." for the bits past the kernel's mask.
std::optional<CpuMap> parse_traced_mask(std::string_view text) {
  if (!text.starts_with('[')) return std::nullopt;
  std::string list(text);
  std::ranges::replace_if(
      list, [](char c) { return c != '-' && (c < '0' || c > '9'); }, ' ');
  const std::vector<std::string_view> items = words(list);
  try {
    return CpuMap::parse(join({items.begin(), items.end()}, ","));
  } catch (const ParseError&) {
    return std::nullopt;
  }
}

class EventFollower {
 public:
  explicit EventFollower(const CpuMap& affinity) : first_affinity_(affinity) {}

  void add(const TracedCall& call) {
    Thread& self = thread(call.pid);
    if (!call.succeeded()) return;
    const std::string& name = call.name;
    if (name == "perf_event_open") {
      open(self, call);
    } else if (name == "read") {
      operate(self, call, EventAction::kRead);
    } else if (name == "ioctl") {
      const std::string_view request = call_argument(call, 1);
      if (request == "PERF_EVENT_IOC_ENABLE") operate(self, call, EventAction::kEnable);
      if (request == "PERF_EVENT_IOC_DISABLE") operate(self, call, EventAction::kDisable);
    } else if (name == "close") {
      close(self, call, call_number(call, 0));
    } else if (name == "close_range") {
      close_range(self, call);
    } else if (duplicates_descriptor(call)) {
      duplicate(self, call);
    } else if (name.starts_with("fcntl") && call_argument(call, 1) == "F_SETFD") {
      if (Handle* handle = find(self, call_number(call, 0))) {
        handle->close_on_exec = call_mentions(call, "CLOEXEC");
      }
    } else if (name == "sched_setaffinity") {
      move(self, call);
    } else if (name.starts_with("clone") || name == "fork" || name == "vfork") {
      spawn(self, call);
    } else if (name.starts_with("execve")) {
      std::erase_if(*self.handles, [](const auto& entry) { return entry.second.close_on_exec; });
    }
  }

  // Before the call is added.
  CallRole role_of(const TracedCall& call) {
    if (call.name == "perf_event_open") return CallRole::kOpen;
    if (call.name == "sched_getaffinity") return CallRole::kAskAffinity;
    if (call.name == "sched_setaffinity") {
      const auto mask = parse_traced_mask(call_argument(call, 2));
      return mask && mask->size() == 1 ? CallRole::kPin : CallRole::kUnpin;
    }
    const Handle* handle = find(thread(call.pid), call_number(call, 0));
    if (handle == nullptr) return CallRole::kOther;
    if (call.name == "read") return CallRole::kRead;
    if (call.name == "close" && !handle->inherited) return CallRole::kClose;
    if (call.name != "ioctl") return CallRole::kOther;
    const std::string_view request = call_argument(call, 1);
    if (request == "PERF_EVENT_IOC_ENABLE") return CallRole::kEnable;
    return request == "PERF_EVENT_IOC_DISABLE" ? CallRole::kDisable : CallRole::kSetUp;
  }

  EventTrace finish() {
    for (const auto& [pid, state] : threads_) trace_.last_affinity[pid] = state.affinity;
    return std::move(trace_);
  }

 private:
  struct Handle {
    std::size_t event = 0;
    bool close_on_exec = false;
    bool inherited = false;
  };
  using Handles = std::map<std::int64_t, Handle>;
  struct Thread {
    CpuMap affinity;
    std::shared_ptr<Handles> handles;
  };

  Thread& thread(pid_t pid) {
    Thread& state = threads_[pid];
    if (!state.handles) state = {first_affinity_, std::make_shared<Handles>()};
    return state;
  }

  static Handle* find(const Thread& self, std::int64_t fd) {
    const auto found = self.handles->find(fd);
    return found == self.handles->end() ? nullptr : &found->second;
  }

  void record(const Thread& self, const TracedCall& call, EventAction action, std::size_t event) {
    const std::optional<Cpu> cpu = trace_.events[event].cpu;
    const bool remote = cpu && (self.affinity.size() != 1 || self.affinity.front() != *cpu);
    trace_.operations.push_back({action, event, call.pid, self.affinity, remote, call.first_line});
  }

  void operate(const Thread& self, const TracedCall& call, EventAction action) {
    const Handle* handle = find(self, call_number(call, 0));
    if (handle != nullptr) record(self, call, action, handle->event);
  }

  void open(const Thread& self, const TracedCall& call) {
    const std::size_t index = trace_.events.size();
    TracedEvent event{.leader = index};
    if (call_number(call, 2) >= 0) event.cpu = static_cast<Cpu>(call_number(call, 2));
    const Handle* leader = find(self, call_number(call, 3));
    if (leader != nullptr && !call_mentions(call, "FD_NO_GROUP")) event.leader = leader->event;
    trace_.events.push_back(event);
    (*self.handles)[*call.result] = {index, call_mentions(call, "FD_CLOEXEC")};
    record(self, call, EventAction::kOpen, index);
  }

  void close(const Thread& self, const TracedCall& call, std::int64_t fd) {
    const auto entry = self.handles->extract(fd);
    if (!entry || entry.mapped().inherited) return;
    const std::size_t event = entry.mapped().event;
    const auto same = [&](const auto& other) { return other.second.event == event; };
    if (any_duplicate_ && std::ranges::any_of(*self.handles, same)) return;
    record(self, call, EventAction::kClose, event);
  }

  void close_range(const Thread& self, const TracedCall& call) {
    const auto last = static_cast<std::uint32_t>(call_number(call, 1));
    for (const auto& [fd, handle] : Handles(*self.handles)) {
      if (fd < call_number(call, 0) || fd > last) continue;
      if (call_mentions(call, "CLOEXEC")) {
        find(self, fd)->close_on_exec = true;
      } else {
        close(self, call, fd);
      }
    }
  }

  void duplicate(const Thread& self, const TracedCall& call) {
    if (*call.result == call_number(call, 0)) return;
    close(self, call, *call.result);
    if (const Handle* source = find(self, call_number(call, 0))) {
      (*self.handles)[*call.result] = {source->event, call_mentions(call, "CLOEXEC"),
                                       source->inherited};
      any_duplicate_ = true;
    }
  }

  void move(Thread& self, const TracedCall& call) {
    const auto mask = parse_traced_mask(call_argument(call, 2));
    const auto target = static_cast<pid_t>(call_number(call, 0));
    if (!mask) return;
    if (target == 0) {
      self.affinity = *mask;
    } else if (threads_.contains(target)) {
      threads_[target].affinity = *mask;
    }
  }

  void spawn(const Thread& self, const TracedCall& call) {
    Thread child = self;
    if (!call_mentions(call, "CLONE_FILES")) {
      child.handles = std::make_shared<Handles>(*self.handles);
      for (auto& [fd, handle] : *child.handles) handle.inherited = true;
    }
    threads_[static_cast<pid_t>(*call.result)] = std::move(child);
  }

  const CpuMap& first_affinity_;
  std::map<pid_t, Thread> threads_;
  bool any_duplicate_ = false;
  EventTrace trace_;
};

}  // namespace

EventTrace follow_events(const StraceLog& log, const CpuMap& affinity) {
  std::vector<const TracedCall*> calls;
  calls.reserve(log.calls.size());
  for (const TracedCall& call : log.calls) calls.push_back(&call);
  std::ranges::stable_sort(calls, {}, line_of_effect);
  EventFollower follower(affinity);
  std::vector<CallRole> roles(calls.size());
  for (const TracedCall* call : calls) {
    roles[static_cast<std::size_t>(call - log.calls.data())] = follower.role_of(*call);
    follower.add(*call);
  }
  EventTrace trace = follower.finish();
  trace.roles = std::move(roles);
  return trace;
}

}  // namespace perfrig::harness
