#include "perfrig/events/parser.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "perfrig/events/resolver.h"
#include "perfrig/events/syntax.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

std::vector<GroupSyntax> bounded_syntax(std::string_view text) {
  if (text.size() > kLongestEventText) {
    refuse_event(text, text.substr(kLongestEventText), "longer than the limit of 1 MiB");
  }
  return parse_event_syntax(text);
}

EventInstances resolve_single(std::string_view text, EventCatalogue& catalogue,
                              std::string_view core_pmu, bool suggests) {
  const std::vector<GroupSyntax> groups = bounded_syntax(text);
  if (groups.size() != 1 || groups[0].braced) refuse_event(text, text, "expected a single event");
  auto resolved = EventResolver(text, catalogue, suggests).resolve(groups[0].events[0], {});
  if (resolved.size() != 1) refuse_event(text, text, "matches more than one tracepoint");
  EventInstances& events = resolved.front();
  const auto wanted = std::find_if(events.begin(), events.end(), [&](const Event& event) {
    return !event.needs_cpu && event.pmu == core_pmu;
  });
  if (wanted != events.end()) return {std::move(*wanted)};
  return std::move(events);
}

// The instances that will be one group, and the member that each stands for.
struct PmuShare {
  std::string_view pmu;
  std::vector<Event*> events;
  std::vector<std::size_t> members;
};

// A kernel group holds one hardware PMU. Events that count anywhere stay with a core PMU's only if
// it is the sole one: in a hybrid's or an uncore PMU's group they would miss the other CPUs.
// `one_of_kinds` says that the members were narrowed to one of a hybrid's.
std::vector<PmuShare> share_out(std::vector<EventInstances>& members, bool one_of_kinds) {
  std::set<std::string_view> core_pmus;
  for (const EventInstances& instances : members) {
    for (const Event& event : instances) {
      if (event.cpus && !event.needs_cpu && !event.tool) core_pmus.insert(event.pmu);
    }
  }
  const bool hybrid = one_of_kinds || core_pmus.size() > 1;
  std::vector<PmuShare> shares;
  for (std::size_t member = 0; member < members.size(); ++member) {
    for (Event& event : members[member]) {
      const bool apart = event.tool || event.needs_cpu || (event.cpus && hybrid);
      const std::string_view pmu = apart ? std::string_view(event.pmu) : std::string_view();
      auto share = event.tool ? shares.end()
                              : std::find_if(shares.begin(), shares.end(), [&](const PmuShare& s) {
                                  return s.pmu == pmu && !s.events.front()->tool;
                                });
      if (share == shares.end()) share = shares.insert(shares.end(), {.pmu = pmu});
      share->events.push_back(&event);
      share->members.push_back(member);
    }
  }
  return shares;
}

// The kinds of core in a hybrid machine count different things, so only other PMUs add up.
void mark_for_merging(EventList& list, std::vector<std::size_t> positions) {
  std::erase_if(positions, [&](std::size_t at) { return list[at].cpus && !list[at].needs_cpu; });
  if (positions.size() < 2) return;
  for (const std::size_t at : positions) list[at].merge_key = positions.front();
}

std::vector<std::vector<std::size_t>> add_shares(EventList& list,
                                                 std::vector<EventInstances> members, bool weak,
                                                 bool one_of_kinds) {
  std::vector<std::vector<std::size_t>> positions(members.size());
  for (const PmuShare& share : share_out(members, one_of_kinds)) {
    std::vector<Event> events;
    for (std::size_t at = 0; at < share.events.size(); ++at) {
      positions[share.members[at]].push_back(list.size() + at);
      events.push_back(std::move(*share.events[at]));
    }
    list.add_group(std::move(events), weak);
  }
  for (const auto& instances : positions) {
    if (instances.size() > 1) mark_for_merging(list, instances);
  }
  return positions;
}

void add_written_group(EventList& list, const GroupSyntax& group, EventResolver& resolver,
                       std::string_view text, bool one_of_kinds) {
  bool weak = contains(group.modifiers, 'W');
  std::vector<EventInstances> members;
  std::size_t total = list.size();
  for (const EventSyntax& event : group.events) {
    weak = weak || contains(EventResolver::modifiers_of(event), 'W');
    for (EventInstances& instances : resolver.resolve(event, group.modifiers)) {
      total += instances.size();
      members.push_back(std::move(instances));
    }
    if (total > kMostEvents) {
      refuse_event(text, event.text,
                   "more than the limit of " + std::to_string(kMostEvents) + " events");
    }
  }
  if (!group.braced) {
    for (EventInstances& instances : members) add_event_group(list, {std::move(instances)});
    return;
  }
  const std::size_t first_group = list.groups().size();
  add_shares(list, std::move(members), weak, one_of_kinds);
  if (!contains(group.modifiers, 'D')) return;
  for (std::size_t at = first_group; at < list.groups().size(); ++at) {
    list[list.groups()[at].first].pinned = true;
  }
}

}  // namespace

EventList parse_events(std::string_view text, EventCatalogue& catalogue) {
  return parse_events_for(text, catalogue, {});
}

EventList parse_events_for(std::string_view text, EventCatalogue& catalogue,
                           std::string_view core_pmu) {
  EventList list;
  EventResolver resolver(text, catalogue, true, core_pmu);
  const std::vector<GroupSyntax> groups = bounded_syntax(text);
  list.reserve(std::min(groups.size(), kMostEvents));
  const bool one_of_kinds = !core_pmu.empty() && catalogue.core_pmus().size() > 1;
  for (const GroupSyntax& group : groups) {
    add_written_group(list, group, resolver, text, one_of_kinds);
  }
  return list;
}

EventInstances resolve_event(std::string_view text, EventCatalogue& catalogue,
                             std::string_view core_pmu) {
  return resolve_single(text, catalogue, core_pmu, true);
}

bool has_event(std::string_view text, EventCatalogue& catalogue, std::string_view core_pmu) {
  try {
    return !resolve_single(text, catalogue, core_pmu, false).empty();
  } catch (const ParseError&) {
    return false;
  } catch (const Unavailable&) {
    return false;
  }
}

std::vector<std::vector<std::size_t>> add_event_group(EventList& list,
                                                      std::vector<EventInstances> members,
                                                      bool weak) {
  return add_shares(list, std::move(members), weak, false);
}

}  // namespace perfrig
