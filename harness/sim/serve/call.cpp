#include "harness/sim/serve/call.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfrig::harness {

void say_once(std::vector<std::string>& texts, std::string text) {
  if (std::ranges::count(texts, text) == 0) texts.push_back(std::move(text));
}

ServedDescriptor* Call::find(int fd) const {
  const auto found = descriptors().find(fd);
  return found == descriptors().end() ? nullptr : &found->second;
}

ServedEvent* Call::use_event(int fd, CallRole as) {
  const ServedDescriptor* descriptor = find(fd);
  if (descriptor == nullptr || !descriptor->event) return nullptr;
  role = as;
  record.event = descriptor->event->asked;
  return descriptor->event.get();
}

std::string Call::link_to(int fd) const { return fmt::format("/proc/{}/fd/{}", thread.id, fd); }

Reply Call::give(ServedDescriptor descriptor, int stand_in, std::optional<int> number) {
  const int fd = state.listener.answer_with_file(stand_in, descriptor.close_on_exec, number);
  if (fd < 0) return fd;
  descriptors()[fd] = std::move(descriptor);
  return Reply(Reply::Kind::kAnswered);
}

Reply Call::give(ServedDescriptor descriptor, std::optional<int> number) {
  // Half of the real limit is kept for the program's files. A stand-in also takes time.
  constexpr int kMostStandIns = 2048;
  DescriptorTable& table = descriptors();
  if (!number && descriptor.event &&
      std::ssize(table) >= std::min(state.real_limit / 2, kMostStandIns)) {
    number = std::max(state.real_limit, table.rbegin()->first + 1);
  }
  if (!number || *number < state.real_limit) {
    return give(std::move(descriptor), state.stand_in.get(), number);
  }
  table.insert_or_assign(table.end(), *number, std::move(descriptor));
  return *number;
}

}  // namespace perfrig::harness
