#include "perfrig/counting/counters.h"

#include <algorithm>
#include <utility>

#include "perfrig/counting/opening.h"
#include "perfrig/counting/strategy.h"
#include "perfrig/support/error.h"

namespace perfrig {

namespace {

PlanOptions plan_options(const CountingOptions& options) {
  const Strategy& strategy = find_strategy(options.strategy);
  return {strategy.group_read, strategy.merges && options.merge_groups, strategy.asks_ids};
}

}  // namespace

class Counters::Session {
 public:
  Session(EventList list, Target wanted, const CountingOptions& options, Kernel& used,
          Executor& executor)
      : events(std::move(list)),
        // The plan may add events, so it comes before the table.
        opened{.batches = plan_batches(events, wanted, plan_options(options))},
        target_(std::move(wanted)),
        kernel_(used),
        table_(used, events, target_, options.open_enabled),
        stopped_(table_.sites().size()) {
    passes_.emplace(table_, find_strategy(options.strategy).make_schedule(kernel_, executor));
    opened = open_batches(std::move(opened.batches), events, table_, *passes_, kernel_, target_,
                          options.open_enabled);
    if (options.open_enabled) enable();
  }

  void enable() {
    passes().switch_to(true, opened.batches);
    if (!on_since_) on_since_ = kernel_.now();
  }

  void disable(const std::vector<Batch>& batches) {
    counted_before_ = time_counted();
    on_since_.reset();
    passes().switch_to(false, batches);
  }

  void switch_group(std::size_t event, bool on) {
    for (const Batch& batch : opened.batches) {
      if (std::ranges::count(batch.events, event) == 0) continue;
      if (batch.kind == Batch::Kind::kHidden) {
        throw InputError("cannot switch " + events[event].name + " alone: turn merge_groups off");
      }
      if (on) {
        passes().switch_to(true, {batch});
      } else {
        disable({batch});
      }
    }
  }

  const Readings& read() {
    const std::chrono::nanoseconds counted = time_counted();
    passes().read(opened.batches, on_since_.has_value());
    for (std::size_t site = 0; site < stopped_.size(); ++site) {
      stopped_[site] = is_cpu_wide(table_.sites()[site]) && has_stopped(site, counted);
      if (std::exchange(table_.state(site).has_evictions, false)) explain_evictions(site);
    }
    return table_.readings();
  }

  void close() {
    // Taken out first, so that the workers end and nothing runs twice, however this goes.
    if (std::optional<Passes> last = std::move(passes_)) {
      passes_.reset();
      last->close(opened.batches, true);
    }
  }

  CpuMap lost_cpus() const {
    std::vector<Cpu> lost;
    for (std::size_t site = 0; site < stopped_.size(); ++site) {
      const Site& where = table_.sites()[site];
      if (is_cpu_wide(where) && (stopped_[site] || opened.dropped[site]))
        lost.push_back(*where.cpu);
    }
    return CpuMap(std::move(lost));
  }

  EventList events;
  Opened opened;

 private:
  Passes& passes() {
    if (!passes_) throw InputError("the counters are closed");
    return *passes_;
  }

  // From the end of each enable to the start of the next disable: every counter was on that long.
  std::chrono::nanoseconds time_counted() {
    return counted_before_ + (on_since_ ? kernel_.now() - *on_since_ : std::chrono::nanoseconds{});
  }

  // The kernel gives no sign when a CPU goes offline, but its counters' clocks stand still.
  bool has_stopped(std::size_t site, std::chrono::nanoseconds counted) {
    if (table_.state(site).dissolved) return true;
    // The kernel's clock for events is not ours, and may be coarse.
    const auto least = (counted - counted / 100 - std::chrono::milliseconds(20)).count();
    bool any = false;
    for (std::size_t event = 0; event < events.size(); ++event) {
      const std::optional<Reading>& reading = table_.readings().at(event, site);
      // A cgroup's clock runs only while one of its tasks does.
      if (events[event].cgroup) continue;
      if (reading && std::cmp_greater_equal(reading->enabled, least)) return false;
      any = any || reading;
    }
    return any;
  }

  void explain_evictions(std::size_t site) {
    for (const Batch& batch : opened.batches) {
      const std::size_t leader = batch.events.front();
      if (!table_.at(leader, site).evicted) continue;
      for (const std::size_t event : batch.events) {
        if (opened.statuses[event].state != EventStatus::State::kOpen) continue;
        opened.statuses[event] = {EventStatus::State::kNotCounted,
                                  events[leader].name + " is pinned, and there is no room for it" +
                                      describe_site(table_.sites()[site])};
      }
    }
  }

  const Target target_;
  Kernel& kernel_;
  CounterTable table_;
  std::optional<Passes> passes_;
  std::optional<std::chrono::nanoseconds> on_since_;
  std::chrono::nanoseconds counted_before_{};
  // By site, as of the last read.
  std::vector<bool> stopped_;
};

Counters::Counters(EventList events, const Target& target, const CountingOptions& options,
                   Kernel& kernel, Executor& executor)
    : session_(std::make_unique<Session>(std::move(events), target, options, kernel, executor)) {}

Counters::Counters(Counters&&) noexcept = default;

Counters& Counters::operator=(Counters&& other) noexcept {
  const Counters replaced(std::move(*this));
  session_ = std::move(other.session_);
  return *this;
}

Counters::~Counters() {
  try {
    if (session_) session_->close();
  } catch (const std::exception&) {
    // There is nobody to tell, and the table closes whatever is left.
  }
}

void Counters::enable() { session_->enable(); }
void Counters::disable() { session_->disable(session_->opened.batches); }
void Counters::switch_group(std::size_t event, bool on) { session_->switch_group(event, on); }
const Readings& Counters::read() { return session_->read(); }
void Counters::close() { session_->close(); }
const EventList& Counters::events() const { return session_->events; }
const EventStatus& Counters::status(std::size_t event) const {
  return session_->opened.statuses.at(event);
}
CpuMap Counters::lost_cpus() const { return session_->lost_cpus(); }

}  // namespace perfrig
