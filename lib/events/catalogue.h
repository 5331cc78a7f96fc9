// What a machine can count. A file is read only when an answer needs it, and only once, so naming
// a software event reads nothing. One thread at a time may use an instance.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/events/pmu.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig {

class EventCatalogue {
 public:
  // Both trees must outlive the catalogue. Tracepoints are found under kernel/tracing or
  // kernel/debug/tracing of `tracing`.
  EventCatalogue(const Sysfs& pmus, const Sysfs& tracing) : sysfs_(pmus), tracing_(tracing) {}
  explicit EventCatalogue(const Sysfs& sysfs) : EventCatalogue(sysfs, sysfs) {}

  // Adds a named event. It reads nothing, and sysfs wins where both have the name.
  void define(EventDefinition definition);
  // Adds names that are only offered in place of a misspelt one.
  void add_suggestions(const std::vector<std::string>& names);

  // The PMU of exactly this name, or else all that pmu_matches(), in the order of their numbers.
  // The pointers stay valid as long as the catalogue. Throws InputError for a malformed file.
  std::vector<const Pmu*> pmus(std::string_view pattern);
  // More than one on a hybrid machine; none in most virtual machines.
  std::vector<const Pmu*> core_pmus();
  const std::vector<std::string>& pmu_names();

  std::optional<FormatField> field(const Pmu& pmu, std::string_view term);
  std::vector<std::string> field_names(const Pmu& pmu);

  // Throws InputError if the definition has a fault.
  std::optional<EventDefinition> alias(const Pmu& pmu, std::string_view name);
  std::vector<std::string> alias_names(const Pmu& pmu);
  // The PMUs that have an event of this name.
  std::vector<const Pmu*> pmus_with_alias(std::string_view name);
  // What define() was given under this name, whether or not the machine has the PMU.
  std::vector<EventDefinition> definitions(std::string_view name) const;
  std::vector<std::string> defined_names() const;

  // By name, "system:event", the ids of the tracepoints that match two shell patterns.
  std::map<std::string, std::uint64_t> tracepoints(std::string_view system,
                                                   std::string_view event) const;
  // False where tracefs is not mounted, or not for this user.
  bool has_tracepoints() const { return tracepoint_folder().has_value(); }

 private:
  std::optional<std::string> tracepoint_folder() const;
  bool is_defined_for(const EventDefinition& definition, const Pmu& pmu);
  const Pmu* load(const std::string& name);
  const std::optional<std::string>& read(const std::string& path);
  const std::vector<std::string>& list(const std::string& path);
  std::optional<EventDefinition> sysfs_alias(const Pmu& pmu, std::string_view name);

  const Sysfs& sysfs_;
  const Sysfs& tracing_;
  std::map<std::string, std::optional<std::string>> files_;
  std::map<std::string, std::vector<std::string>> folders_;
  std::map<std::string, Pmu> pmus_;
  // By name in lower case.
  std::multimap<std::string, EventDefinition> definitions_;
  std::vector<std::string> suggestions_;
};

}  // namespace perfrig
