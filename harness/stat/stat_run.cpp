#include "harness/stat/stat_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "perfrig/counting/interval.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

constexpr StatClock::time_point kNoDeadline = StatClock::time_point::max();
// Tasks that are not our children send no signal when they end.
constexpr std::chrono::milliseconds kTaskPollPeriod{50};
// How long the counts wait for an interrupted workload, so that they are the last thing printed.
constexpr std::chrono::milliseconds kInterruptGrace{500};

std::optional<StatWorkload> fork_workload(const StatSession& session) {
  if (session.options.workload.empty()) return std::nullopt;
  return std::optional<StatWorkload>(std::in_place, session.options.workload, session.signals,
                                     session.descriptor_limit);
}

}  // namespace

StatRun::StatRun(StatSession& session)
    : session_(session),
      options_(session.options),
      workload_(fork_workload(session)),
      counters_(open_counters()),
      clock_(session.setup, options_, workload_ ? &*workload_ : nullptr) {}

Counters StatRun::open_counters() {
  StatSetup& setup = session_.setup;
  Target target = setup.target;
  if (setup.counts_workload()) {
    target.threads = {workload_->pid()};
    target.enable_on_exec = options_.delay == std::chrono::milliseconds(0);
  }
  const auto open = [&] {
    Counters counters(setup.events, target, options_.counting, session_.machine.kernel,
                      session_.machine.executor);
    if (!std::ranges::equal(counters.events(), setup.events)) setup.events = counters.events();
    return counters;
  };
  try {
    return open();
  } catch (const Unavailable& error) {
    const bool denied = error.code() == EACCES || error.code() == EPERM;
    if (!denied || target.threads.empty() || !leave_out_kernel(setup.events)) throw;
  }
  Counters in_user_space = open();
  if (options_.quiet) return in_user_space;
  session_.output.note(
      "this user may count user space only, so the kernel's share is left out (:u); for all of it, "
      "run as root or have perf_event_paranoid set to 1");
  return in_user_space;
}

std::optional<StatTally> StatRun::count() {
  const bool intervals = options_.interval.count() > 0;
  const bool timed = options_.timeout.count() > 0;
  Wake wake = start_counting();
  if (wake == Wake::kTime) {
    wake = intervals ? count_intervals() : wait(timed ? started_ + options_.timeout : kNoDeadline);
  }
  // After the last of --interval-count intervals, the total is exactly their sum.
  const bool has_rest = !intervals || wake != Wake::kTime;
  counters_.disable();
  const ToolTimes times = has_rest ? clock_.read() : earlier_times_;
  Readings readings = has_rest ? counters_.read() : earlier_readings_;
  counters_.close();

  if (workload_) {
    if (timed && wake == Wake::kTime) workload_->terminate();
    if (wake == Wake::kInterrupted) workload_->await_end(StatClock::now() + kInterruptGrace);
    if (const auto& end = workload_->end(); end && end->exec_error != 0) {
      session_.output.note(with_errno("cannot run " + options_.workload[0], end->exec_error));
      return std::nullopt;
    }
  }
  note_missing_counts();
  if (intervals && has_rest) print_interval(readings, times);
  return tally_readings(std::move(readings), counters_, times, session_.setup, options_);
}

StatRun::Wake StatRun::start_counting() {
  // An interruption between two runs must not start another.
  if (wait(StatClock::now()) == Wake::kInterrupted) {
    workload_.reset();
    return Wake::kInterrupted;
  }
  const bool delayed = options_.delay > std::chrono::milliseconds(0);
  if (delayed) {
    if (workload_) workload_->release();
    if (const Wake wake = wait(StatClock::now() + *options_.delay); wake != Wake::kTime)
      return wake;
  }
  if (options_.delay) obey({ControlCommand::Kind::kEnable});
  started_ = StatClock::now();
  if (workload_ && !delayed) workload_->release();
  return Wake::kTime;
}

// Intervals end at multiples of the period, so that lateness does not add up.
StatRun::Wake StatRun::count_intervals() {
  for (std::size_t done = 0; options_.interval_count == 0 || done < options_.interval_count;
       ++done) {
    const auto periods = (StatClock::now() - started_) / options_.interval + 1;
    const Wake wake = wait(started_ + periods * options_.interval);
    if (wake != Wake::kTime) return wake;
    const Readings& readings = counters_.read();
    const ToolTimes times = clock_.read();
    note_missing_counts();
    print_interval(readings, times);
  }
  return Wake::kTime;
}

StatRun::Wake StatRun::wait(StatClock::time_point until) {
  const bool polls = !workload_ && !session_.setup.target.threads.empty();
  while (true) {
    // Ctrl-C ends the workload too, so signals are looked at even when it has ended.
    const bool ended = target_has_ended();
    if (ended) until = StatClock::now();
    const auto arrival =
        await_signal(polls ? std::min(until, StatClock::now() + kTaskPollPeriod) : until);
    if (arrival && arrival->signal != SIGCHLD) {
      interruption_ = arrival->signal;
      if (workload_) workload_->pass_on(*arrival);
      return Wake::kInterrupted;
    }
    if (ended) return Wake::kTargetEnded;
    if (!arrival && StatClock::now() >= until) return Wake::kTime;
  }
}

// Obeys --control meanwhile, and may then return early. Commands that were sent before the start
// wait for it.
std::optional<SignalWatch::Arrival> StatRun::await_signal(StatClock::time_point until) {
  StatControl& control = session_.control;
  const std::optional<int> channel = control.descriptor();
  if (!channel || until <= StatClock::now()) return session_.signals.wait(until);
  if (session_.signals.wait_for_input(*channel, until)) control.receive();
  while (const std::optional<ControlCommand> command = control.next()) {
    obey(*command);
    if (command->kind != ControlCommand::Kind::kUnknown) control.acknowledge();
  }
  return session_.signals.wait(StatClock::now());
}

void StatRun::obey(const ControlCommand& command) {
  using enum ControlCommand::Kind;
  if (command.kind == kUnknown) {
    session_.output.note(fmt::format("--control: '{}' is not a command", command.argument));
  }
  if (command.kind != kEnable && command.kind != kDisable) return;
  const bool on = command.kind == kEnable;
  if (command.argument.empty()) {
    on ? counters_.enable() : counters_.disable();
    return on ? clock_.start() : clock_.stop();
  }
  const EventList& events = counters_.events();
  if (std::ranges::count(events, command.argument, &Event::name) == 0) {
    return session_.output.note(fmt::format("--control: no event is named '{}'", command.argument));
  }
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (events[event].name == command.argument) counters_.switch_group(event, on);
  }
  if (on) clock_.start();
}

bool StatRun::target_has_ended() {
  if (workload_) return workload_->end().has_value();
  const std::vector<pid_t>& threads = session_.setup.target.threads;
  return !threads.empty() && std::none_of(threads.begin(), threads.end(), thread_is_running);
}

void StatRun::print_interval(const Readings& readings, const ToolTimes& times) {
  // The tool's clock leaves out the pauses, and an interval's stamp must not.
  const bool may_pause = !options_.control.empty() || !options_.delay;
  const std::chrono::nanoseconds time = may_pause ? StatClock::now() - started_ : times.elapsed;
  const StatTally tally =
      tally_readings(readings_between(earlier_readings_, readings, counters_.events()), counters_,
                     tool_times_between(earlier_times_, times), session_.setup, options_);
  if (!layout_) layout_.emplace(session_.setup, options_);
  StatPage page = layout_->page_of(tally);
  page.time = time;
  session_.output.print(std::move(page));
  earlier_readings_ = readings;
  earlier_times_ = times;
}

void StatRun::note_missing_counts() {
  CpuMap lost = counters_.lost_cpus();
  // A cgroup's counters may stand still on a CPU that is well.
  if (!session_.setup.cgroups.empty()) {
    lost = merge(lost, subtract(session_.setup.target.cpus, online_cpus(session_.machine.actual)));
  }
  if (!lost.empty()) {
    session_.output.note(fmt::format(
        "CPU {} went offline and stopped counting; its counts end there, and the others' are whole",
        lost.to_string()));
  }
  const bool for_people = !options_.json && options_.separator.empty();
  for (std::size_t event = 0; event < counters_.events().size(); ++event) {
    const EventStatus& status = counters_.status(event);
    // "<not supported>" says all there is to say about an event that the machine lacks.
    const bool explains = status.code != ENOENT && status.code != EOPNOTSUPP;
    if (status.state != EventStatus::State::kOpen &&
        (options_.verbose || (for_people && explains))) {
      session_.output.note(status.reason);
    }
  }
}

std::optional<CpuTimes> StatRun::workload_times() {
  if (!session_.setup.counts_workload() || !workload_ || !workload_->end()) return std::nullopt;
  return workload_->end()->times;
}

int StatRun::finish() {
  if (workload_) return workload_->await_end(kNoDeadline).value().status;
  return interruption_ == 0 ? 0 : 128 + interruption_;
}

}  // namespace perfrig::harness
