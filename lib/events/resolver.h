// Looks up the names in one written event, and encodes it for each PMU that has it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "perfrig/events/parser.h"
#include "perfrig/events/syntax.h"

namespace perfrig {

class EventResolver {
 public:
  // All syntax handed to it must point into `text`. Without `suggests`, a mistake costs no search
  // for the nearest name.
  EventResolver(std::string_view text, EventCatalogue& catalogue, bool suggests = true)
      : text_(text), catalogue_(catalogue), suggests_(suggests) {}

  // One entry, or one for each tracepoint that a pattern matches. A group's modifiers u, k and h
  // add to the event's own.
  std::vector<EventInstances> resolve(const EventSyntax& syntax, std::string_view group_modifiers);

  // The modifiers written on the event itself.
  static std::string_view modifiers_of(const EventSyntax& syntax);

 private:
  using Terms = std::vector<TermSyntax>;

  std::vector<EventInstances> tracepoints(const EventSyntax& syntax);
  EventInstances instances(const EventSyntax& syntax);
  EventInstances on_core_pmus(Event event, const EventSyntax& syntax);
  EventInstances on_pmus(const std::vector<const Pmu*>& pmus, const Terms& terms);
  Event encode(const Pmu& pmu, const Terms& terms);
  void apply_named_event(Event& event, const Pmu& pmu, std::string_view name, const Terms& given);
  void apply_alias(Event& event, const Pmu& pmu, const EventDefinition& alias, const Terms& given);
  void apply_modifiers(Event& event, std::string_view own, std::string_view group) const;
  void refuse_pmu_terms(const EventSyntax& syntax) const;
  [[noreturn]] void refuse_name(const EventSyntax& syntax);
  [[noreturn]] void refuse_term(const Pmu& pmu, std::string_view name);

  std::string_view text_;
  EventCatalogue& catalogue_;
  bool suggests_;
};

}  // namespace perfrig
