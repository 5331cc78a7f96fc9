#include "harness/sim/serve/trace_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <iterator>

#include "harness/results/names.h"
#include "harness/system/unicode.h"

namespace perfrig::harness {
namespace {

std::string request_name(std::uint32_t request) {
  switch (request) {
    case PERF_EVENT_IOC_ENABLE:
      return "ENABLE";
    case PERF_EVENT_IOC_DISABLE:
      return "DISABLE";
    case PERF_EVENT_IOC_RESET:
      return "RESET";
    case PERF_EVENT_IOC_ID:
      return "ID";
    case PERF_EVENT_IOC_SET_FILTER:
      return "SET_FILTER";
    case PERF_EVENT_IOC_SET_OUTPUT:
      return "SET_OUTPUT";
    default:
      return fmt::format("{:#x}", request);
  }
}

// Which event it is, and where it counts.
std::string event_words(const AskedEvent& event) {
  const OpenCall& open = event.call;
  std::string text = event.number != 0 ? fmt::format(" event={}", event.number) : "";
  text += fmt::format(" cpu={}", open.site.cpu ? number(*open.site.cpu) : -1);
  if (open.site.thread) text += fmt::format(" task={}", *open.site.thread);
  if (open.cgroup) text += fmt::format(" cgroup={}", *open.cgroup);
  if (open.leader) text += fmt::format(" leader={}", *open.leader);
  if (!event.pmu.empty()) text += " pmu=" + printable_line(event.pmu);
  return text + fmt::format(" type={} config={:#x}", open.attr.type, open.attr.config);
}

// The rest of its attributes, where they are not 0.
std::string attribute_words(const OpenCall& open) {
  using Field = std::pair<const char*, std::uint64_t>;
  const perf_event_attr& attr = open.attr;
  std::string text;
  for (const auto& [name, value] :
       {Field{"config1", attr.config1}, Field{"config2", attr.config2},
        Field{"config3", open.config3}, Field{"config4", open.config4},
        Field{"read_format", attr.read_format}, Field{"sample_type", attr.sample_type},
        Field{"sample_period", attr.sample_period}, Field{"flags", open.flags}}) {
    if (value != 0) text += fmt::format(" {}={:#x}", name, value);
  }
  for (const auto& [name, value] :
       {Field{"disabled", attr.disabled}, Field{"inherit", attr.inherit},
        Field{"pinned", attr.pinned}, Field{"exclusive", attr.exclusive},
        Field{"exclude_user", attr.exclude_user}, Field{"exclude_kernel", attr.exclude_kernel},
        Field{"exclude_hv", attr.exclude_hv}, Field{"exclude_idle", attr.exclude_idle},
        Field{"exclude_host", attr.exclude_host}, Field{"exclude_guest", attr.exclude_guest},
        Field{"freq", attr.freq}, Field{"inherit_stat", attr.inherit_stat},
        Field{"inherit_thread", attr.inherit_thread}, Field{"enable_on_exec", attr.enable_on_exec},
        Field{"remove_on_exec", attr.remove_on_exec}, Field{"precise_ip", attr.precise_ip}}) {
    if (value != 0) text += fmt::format(" {}={}", name, value);
  }
  return text;
}

}  // namespace

std::string trace_text(std::span<const ServedCall> calls) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (const ServedCall& call : calls) {
    text += call.name;
    if (call.request != 0) text += " " + request_name(call.request);
    if (call.whole_group) text += " whole_group=1";
    if (call.event) text += event_words(*call.event);
    if (call.event && call.role == CallRole::kOpen) text += attribute_words(call.event->call);
    if (!call.mask.empty()) text += " mask=" + call.mask.to_string();
    if (!call.words.empty()) fmt::format_to(out, " gave={}", fmt::join(call.words, ","));
    if (call.error != 0) {
      const char* known = ::strerrorname_np(call.error);
      text += " error=" + (known != nullptr ? known : std::to_string(call.error));
    }
    fmt::format_to(out, " thread={} from={} ipis={} phase={}\n", call.thread, number(call.from),
                   call.ipis, name(call.phase));
  }
  return text;
}

}  // namespace perfrig::harness
