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
  // for the nearest name. An event that names no PMU is left out on core PMUs but `core_pmu`.
  EventResolver(std::string_view text, EventCatalogue& catalogue, bool suggests = true,
                std::string_view core_pmu = {})
      : text_(text), catalogue_(catalogue), suggests_(suggests), core_pmu_(core_pmu) {}

  // One entry, or one for each tracepoint that a pattern matches. A group's modifiers
  // add to the event's own.
  std::vector<EventInstances> resolve(const EventSyntax& syntax, std::string_view group_modifiers);

  // The modifiers written on the event itself.
  static std::string_view modifiers_of(const EventSyntax& syntax);

 private:
  using Terms = std::vector<TermSyntax>;

  std::vector<EventInstances> tracepoints(const EventSyntax& syntax);
  EventInstances instances(const EventSyntax& syntax);
  std::vector<const Pmu*> wanted_among(std::vector<const Pmu*> pmus) const;
  Event of_tool_pmu(const EventSyntax& syntax);
  EventInstances without_pmu(Event event, const EventSyntax& syntax);
  EventInstances on_pmus(const std::vector<const Pmu*>& pmus, const Terms& terms);
  Event encode(const Pmu& pmu, const Terms& terms);
  void apply_named_event(Event& event, const Pmu& pmu, std::string_view name, const Terms& given);
  void apply_alias(Event& event, const Pmu& pmu, const EventDefinition& alias, const Terms& given);
  // Each gives whether the term is of its kind. `text` is what the term points into.
  bool take_qualifier(Event& event, const Pmu& pmu, const TermSyntax& term, std::string_view text);
  bool take_legacy_term(Event& event, const Pmu& pmu, const TermSyntax& term,
                        std::string_view text);
  void apply_only_qualifiers(Event& event, const EventSyntax& syntax);
  void mark_topdown(Event& event);
  [[noreturn]] void refuse_name(const EventSyntax& syntax);
  [[noreturn]] void refuse_term(const Pmu& pmu, std::string_view name);

  std::string_view text_;
  EventCatalogue& catalogue_;
  bool suggests_;
  std::string_view core_pmu_;
};

}  // namespace perfrig
