#include "perfrig/counting/opening.h"

#include <algorithm>
#include <cerrno>
#include <map>
#include <utility>

#include "perfrig/counting/topdown_groups.h"
#include "perfrig/events/generic.h"
#include "perfrig/events/qualifiers.h"
#include "perfrig/support/error.h"

namespace perfrig {
namespace {

struct Refusal {
  std::size_t event;
  std::size_t site;
  int code;
};

class Opener {
 public:
  Opener(EventList& events, CounterTable& table, Passes& passes, Kernel& kernel,
         const Target& target)
      : events_(events), table_(table), passes_(passes), kernel_(kernel), target_(target) {
    opened_.statuses.resize(table.events().size());
    opened_.dropped.resize(sites());
  }

  Opened open(std::vector<Batch> batches, bool enabled) {
    for (Batch& batch : batches) admit(std::move(batch));
    for (bool again = true; again;) {
      const int ending = passes_.open(opened_.batches, opened_.dropped, enabled);
      if (ending != 0) {
        recover_from(ending);
      } else {
        drop_absent_sites();
        again = revise();
      }
    }
    explain_the_rest();
    name_the_changed();
    return std::move(opened_);
  }

 private:
  std::size_t sites() const { return table_.sites().size(); }
  const std::string& name(std::size_t event) const { return events_[event].name; }

  template <typename Visit>
  void for_each_counter(Visit visit) {
    for (std::size_t site = 0; site < sites(); ++site) {
      for (const Batch& batch : opened_.batches) {
        for (const std::size_t event : batch.events) visit(event, site, table_.at(event, site));
      }
    }
  }

  void split(const Batch& batch) {
    for (Batch& part : break_up(batch, events_)) opened_.batches.push_back(std::move(part));
  }

  void give_up(const Batch& batch, const std::string& reason) {
    for (const std::size_t event : batch.events) {
      opened_.statuses[event] = {EventStatus::State::kNotCounted, reason};
    }
  }

  // A member needs its leader at each of its sites.
  void admit(Batch batch) {
    const std::size_t leader = batch.events.front();
    for (std::size_t site = 0; site < sites(); ++site) {
      if (table_.is_wanted(leader, site)) continue;
      for (const std::size_t event : batch.events) {
        if (!table_.is_wanted(event, site)) continue;
        if (batch.kind == Batch::Kind::kWeak) return split(batch);
        return give_up(batch, name(event) + " counts" + describe_site(table_.sites()[site]) +
                                  " and its leader " + name(leader) +
                                  " does not; ungroup them, or make the group weak with :W");
      }
    }
    opened_.batches.push_back(std::move(batch));
  }

  // Returns if the pass is worth another try.
  void recover_from(int code) {
    std::optional<Refusal> refusal;
    std::uint64_t missing = 0;
    for_each_counter([&](std::size_t event, std::size_t site, CounterTable::Counter& counter) {
      if (std::exchange(counter.refusal, 0) == code && !refusal) refusal = {event, site, code};
      if (counter.fd < 0 && !opened_.dropped[site] && table_.is_wanted(event, site)) ++missing;
    });
    if (code == EINTR) return;
    if (code == EMFILE) return raise_descriptor_limit(missing);
    const Site& site = table_.sites()[refusal->site];
    if (code == EACCES || code == EPERM) refuse_for_rights(refusal->event, site, code);
    throw Error(with_errno("cannot open " + name(refusal->event) + describe_site(site), code),
                code);
  }

  void raise_descriptor_limit(std::uint64_t missing) {
    const DescriptorLimit limit = kernel_.descriptor_limit();
    if (limit.soft < limit.hard && kernel_.set_descriptor_limit({limit.hard, limit.hard}) == 0) {
      return;
    }
    const std::string needed = std::to_string(limit.soft + missing);
    throw Unavailable("these counters need " + needed + " file descriptors and the limit is " +
                          std::to_string(limit.soft) + "; raise it (ulimit -n " + needed +
                          "), or count fewer events or CPUs",
                      EMFILE);
  }

  [[noreturn]] void refuse_for_rights(std::size_t event, const Site& site, int code) {
    const bool user_only = events_[event].exclude_kernel;
    const int highest_allowed = is_cpu_wide(site) ? 0 : user_only ? 2 : 1;
    const std::string action = is_cpu_wide(site)
                                   ? "cannot count CPU-wide"
                                   : "cannot count " + name(event) + describe_site(site);
    const std::optional<int> level = kernel_.paranoid_level();
    if (level > highest_allowed) {
      throw Unavailable(action + ": perf_event_paranoid is " + std::to_string(*level) +
                            "; run as root or with CAP_PERFMON, or have it set to " +
                            std::to_string(highest_allowed),
                        code);
    }
    throw Unavailable(with_errno(action, code) + "; this needs CAP_PERFMON" +
                          (is_cpu_wide(site) ? "" : " or a process of your own") +
                          ", and no security policy that forbids perf_event_open",
                      code);
  }

  // ENODEV means an offline CPU only if nothing opened there and something did elsewhere; a PMU
  // may answer the same for an event that it lacks.
  void drop_absent_sites() {
    std::vector<bool> has_open(sites());
    std::vector<bool> has_no_device(sites());
    for_each_counter([&](std::size_t, std::size_t site, const CounterTable::Counter& counter) {
      if (counter.fd >= 0) has_open[site] = true;
      if (counter.refusal == ENODEV && table_.sites()[site].cpu) has_no_device[site] = true;
      if (counter.refusal == ESRCH && table_.sites()[site].thread) opened_.dropped[site] = true;
    });
    const bool any_open = std::find(has_open.begin(), has_open.end(), true) != has_open.end();
    for_each_counter([&](std::size_t event, std::size_t site, CounterTable::Counter& counter) {
      if (any_open && has_no_device[site] && !has_open[site]) opened_.dropped[site] = true;
      if (!opened_.dropped[site]) return;
      counter.refusal = 0;
      table_.close(site, event);
    });
  }

  // For each event, the refusal at its lowest site. Clears them all.
  std::vector<std::optional<Refusal>> take_refusals() {
    std::vector<std::optional<Refusal>> refusals(events_.size());
    for_each_counter([&](std::size_t event, std::size_t site, CounterTable::Counter& counter) {
      const int code = std::exchange(counter.refusal, 0);
      if (code != 0 && !refusals[event]) refusals[event] = {event, site, code};
    });
    return refusals;
  }

  // Closes each refused batch everywhere, since other sites may have opened it, and puts what is
  // to be tried next in its place. Gives whether there is anything to try.
  bool revise() {
    const std::vector<std::optional<Refusal>> refusals = take_refusals();
    std::vector<Batch> refused;
    bool again = false;
    for (Batch& batch : std::exchange(opened_.batches, {})) {
      const auto earliest = std::ranges::find_if(
          batch.events, [&](std::size_t event) { return refusals[event].has_value(); });
      if (earliest != batch.events.end()) {
        again = fall_back(batch, *refusals[*earliest]) || again;
        refused.push_back(std::move(batch));
      } else {
        opened_.batches.push_back(std::move(batch));
      }
    }
    if (!refused.empty()) passes_.close(refused);
    return again;
  }

  bool fall_back(const Batch& batch, const Refusal& refusal) {
    const Site& site = table_.sites()[refusal.site];
    const bool by_leader = refusal.event == batch.events.front();
    // Kernels before 4.13 refuse group read with inherit, and any kernel a read past 16 KiB.
    const bool old_kernel = by_leader && refusal.code == EINVAL && site.thread && target_.inherit;
    if (batch.group_read && (old_kernel || refusal.code == E2BIG)) {
      opened_.batches.push_back({batch.events, batch.kind, false});
      return true;
    }
    if (ask_for_less(refusal)) {
      // The PMU would say the same of the other members, one pass at a time.
      for (const std::size_t event : batch.events) {
        if (needs_a_counter(events_[event])) ask_for_less({event, refusal.site, refusal.code});
      }
      opened_.batches.push_back(batch);
      return true;
    }
    if (batch.kind == Batch::Kind::kHidden ||
        (batch.kind == Batch::Kind::kWeak && batch.events.size() > 1)) {
      split(batch);
      return true;
    }
    const std::string reason =
        with_errno("the kernel refused " + name(refusal.event) + describe_site(site), refusal.code);
    const bool rest_goes_on = batch.kind == Batch::Kind::kTopdown && !by_leader;
    const std::string advice = batch.kind == Batch::Kind::kTopdown
                                   ? ""
                                   : "; a group counts whole or not at all, unless it is weak (:W)";
    if (rest_goes_on) {
      std::erase(opened_.batches.emplace_back(batch).events, refusal.event);
    } else {
      give_up(batch, reason + advice);
    }
    opened_.statuses[refusal.event] = {EventStatus::State::kNotSupported,
                                       reason + (by_leader ? likely_cause(refusal) : advice),
                                       refusal.code};
    return rest_goes_on;
  }

  bool lacks_extended_type(const Refusal& refusal) const {
    const Event& event = events_[refusal.event];
    return refusal.code == ENOENT && is_generic_hardware(event) && event.config > kGenericEventBits;
  }

  std::string likely_cause(const Refusal& refusal) const {
    if (refusal.code == ENODEV) return "; is the CPU offline?";
    if (!lacks_extended_type(refusal)) return "";
    return "; if this kernel cannot aim a generic event at one kind of core, count CPU-wide, or "
           "name one of the PMU's own events";
  }

  // Changes the event to a form that some kernels or PMUs insist on. Gives whether there is one.
  bool ask_for_less(const Refusal& refusal) {
    Event& event = events_[refusal.event];
    // Apple's PMUs cannot count guests, nor can a host that has lent its PMU to one.
    const bool host_only = refusal.code == EOPNOTSUPP && event.sides == GuestSides::kUnsaid;
    // Without an extended type the CPU picks the PMU. For a thread the first PMU would take the
    // event, and one kind of core's count would pass for another's.
    const bool by_cpu =
        lacks_extended_type(refusal) && event.cpus && table_.sites()[refusal.site].cpu;
    if (!host_only && !by_cpu) return false;
    as_asked_.try_emplace(refusal.event, event);
    if (host_only) event.sides = GuestSides::kHost;
    if (by_cpu) event.config &= kGenericEventBits;
    return true;
  }

  void name_the_changed() {
    for (auto& [position, asked] : as_asked_) {
      Event& event = events_[position];
      if (opened_.statuses[position].state != EventStatus::State::kOpen) {
        event = std::move(asked);
      } else if (event.sides != asked.sides) {
        add_modifier_to_name(event, 'H');
      }
    }
  }

  // Gives a status to the events that were never refused, and yet have no counter.
  void explain_the_rest() {
    std::vector<bool> has_counter(events_.size());
    for_each_counter([&](std::size_t event, std::size_t, const CounterTable::Counter& counter) {
      if (counter.fd >= 0) has_counter[event] = true;
    });
    for (const Batch& batch : opened_.batches) {
      for (const std::size_t event : batch.events) {
        if (has_counter[event]) continue;
        const Event& wanted = events_[event];
        const bool cpu_wide = target_.threads.empty() || wanted.needs_cpu;
        if (!cpu_wide && ((wanted.chosen_cpus && needs_a_counter(wanted)) || wanted.cgroup)) {
          opened_.statuses[event] = {
              EventStatus::State::kNotCounted,
              name(event) + " is limited to some CPUs or a cgroup, so it counts only CPU-wide"};
          continue;
        }
        opened_.statuses[event] = {
            EventStatus::State::kNotCounted,
            cpu_wide ? name(event) + " counts on none of the requested CPUs that are online"
                     : "every thread to be counted has ended",
            cpu_wide ? 0 : ESRCH};
      }
    }
  }

  EventList& events_;
  // By position: how the events that were changed for another try were asked for.
  std::map<std::size_t, Event> as_asked_;
  CounterTable& table_;
  Passes& passes_;
  Kernel& kernel_;
  const Target& target_;
  Opened opened_;
};

}  // namespace

Opened open_batches(std::vector<Batch> batches, EventList& events, CounterTable& table,
                    Passes& passes, Kernel& kernel, const Target& target, bool enabled) {
  return Opener(events, table, passes, kernel, target).open(std::move(batches), enabled);
}

}  // namespace perfrig
