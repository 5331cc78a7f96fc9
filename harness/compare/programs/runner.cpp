#include "harness/compare/programs/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "harness/compare/probes/cross_call_probe.h"
#include "harness/compare/probes/ipi_probe.h"
#include "harness/compare/probes/strace.h"
#include "harness/compare/probes/strace_events.h"
#include "harness/compare/probes/strace_table.h"
#include "perfrig/kernel/affinity_mask.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// The end of what a failed command said, for a message.
std::string last_words_of(const Finished& finished) {
  constexpr std::size_t kMostShown = 600;
  const std::string_view said = trim(finished.err);
  if (said.empty()) return "";
  return "\n" + std::string(said.substr(said.size() - std::min(said.size(), kMostShown)));
}

class HostCommandRunner : public CommandRunner {
 public:
  HostCommandRunner(const BeforeAfter<CommandLine>& lines, const CpuMap& cpus,
                    std::chrono::milliseconds limit, CommandEnding ending)
      : lines_{found_in_assigned_path(lines.before), found_in_assigned_path(lines.after)},
        cpus_(cpus),
        mask_({cpus.begin(), cpus.end()}),
        limit_(limit),
        ending_(std::move(ending)) {}

  TimedRun time(CommandSide side) override {
    Command command = command_of(side, limit_);
    for (const std::string& assignment : lines_[side].assignments) {
      const std::size_t equals = assignment.find('=');
      command.environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
    const auto first_call = cross_calls_.count();
    const auto first = probe_.count();
    const Finished finished = run_command(command);
    const std::optional<double> ipis = rise_from(first, probe_.count());
    if (finished.timed_out) {
      throw Error(fmt::format("{} did not end within {:g} s; if it needs longer, raise --budget",
                              describe(side), std::chrono::duration<double>(limit_).count()));
    }
    const std::optional<double> cross_calls = rise_from(first_call, cross_calls_.count());
    require_success(side, finished, "");
    ReportedOutput printed = figures_in(finished.out, side);
    return {static_cast<double>(finished.wall.count()),
            static_cast<double>(finished.cpu.count()),
            ipis,
            cross_calls,
            finished.status,
            std::move(printed.figures),
            std::move(printed.notes)};
  }

  TracedRun trace(CommandSide side, std::chrono::nanoseconds limit) override {
    // The table is much cheaper than the log, and enough unless there are events to follow.
    if (!follows_events_) {
      const SyscallCounts calls = parse_strace_table(strace(side, StraceMode::kTable, limit));
      follows_events_ = calls.contains("perf_event_open");
      if (!follows_events_) return {calls};
    }
    const StraceLog log = parse_strace_log(strace(side, StraceMode::kLog, limit));
    const std::vector<EventOperation> operations = follow_events(log, cpus_).operations;
    return {count_calls(log), static_cast<double>(operations.size()),
            static_cast<double>(std::ranges::count(operations, true, &EventOperation::remote))};
  }

  std::optional<double> idle_ipis(std::chrono::nanoseconds window) override {
    const auto first = probe_.count();
    std::this_thread::sleep_for(window);
    return rise_from(first, probe_.count());
  }

  std::chrono::nanoseconds now() override {
    return std::chrono::steady_clock::now().time_since_epoch();
  }

 private:
  Command command_of(CommandSide side, std::chrono::nanoseconds limit) {
    return {.arguments = lines_[side].words,
            .limit = std::chrono::ceil<std::chrono::milliseconds>(limit),
            .before_exec = [this] { ::sched_setaffinity(0, mask_.bytes(), mask_.get()); }};
  }

  std::string describe(CommandSide side) const {
    return fmt::format("the --{} command ({})", name(side), shell_words(lines_[side].words));
  }

  static std::optional<double> rise_from(std::optional<std::uint64_t> first,
                                         std::optional<std::uint64_t> last) {
    if (!first || !last) return std::nullopt;
    return static_cast<double>(*last - *first);
  }

  void require_success(CommandSide side, const Finished& finished, std::string_view when) const {
    if (finished.ok()) return;
    if (!finished.signalled && ending_.allowed_statuses.contains(finished.status)) return;
    const std::string how = finished.signalled
                                ? fmt::format("was killed by signal {} ({})", finished.status - 128,
                                              ::strsignal(finished.status - 128))
                                : fmt::format("failed with status {}", finished.status);
    const std::string advice =
        finished.signalled
            ? ""
            : fmt::format("; if it is meant to, give --allow-status {}", finished.status);
    throw Error(fmt::format("{} {}{}, so nothing was compared{}{}", describe(side), how, when,
                            advice, last_words_of(finished)));
  }

  ReportedOutput figures_in(const std::string& output, CommandSide side) {
    constexpr std::size_t kMostFigures = 10'000;
    constexpr std::size_t kMostReadForAHint = std::size_t{1} << 20;
    const bool is_first = !std::exchange(has_run_[side], true);
    const bool for_a_hint = is_first && ending_.read_figures && output.size() <= kMostReadForAHint;
    if (!ending_.needs_figures && !for_a_hint) return {};
    try {
      const std::string origin = "the output of " + describe(side);
      if (trim(output).empty()) throw InputError(origin + " is empty");
      ReportedOutput printed = ending_.read_figures(output, origin);
      if (printed.figures.empty()) {
        throw InputError(origin + " has no figure" +
                         (printed.notes.empty() ? "" : " (" + join(printed.notes, "; ") + ")"));
      }
      if (printed.figures.size() > kMostFigures) {
        throw InputError(fmt::format("{} has more than {} figures", origin, kMostFigures));
      }
      return printed;
    } catch (const InputError& error) {
      if (!ending_.needs_figures) return {};
      const std::string message =
          fmt::format("{}; --reported reads standard output, in the forms that `track add` takes",
                      error.what());
      // A command that has printed figures before is no slip of the user's.
      if (is_first) throw InputError(message);
      throw Error(message);
    }
  }

  std::string strace(CommandSide side, StraceMode mode, std::chrono::nanoseconds limit) {
    // strace sets the variables, so that one such as LD_PRELOAD does not act on strace itself.
    std::vector<std::string> options;
    for (const std::string& assignment : lines_[side].assignments) {
      options.insert(options.end(), {"-E", assignment});
    }
    Straced run = run_straced(command_of(side, limit), mode, options);
    if (run.finished.timed_out) {
      throw Unavailable(fmt::format(
          "under strace the --{} command, or a child that it leaves behind, outlasted its share of "
          "the budget",
          name(side)));
    }
    require_success(side, run.finished, " under strace (--gate time,cpu,ipis does without strace)");
    return std::move(run.text);
  }

  BeforeAfter<CommandLine> lines_;
  CpuMap cpus_;
  AffinityMask mask_;
  std::chrono::milliseconds limit_;
  CommandEnding ending_;
  BeforeAfter<bool> has_run_;
  IpiProbe probe_;
  CrossCallProbe cross_calls_{CrossCallProbe::Of::kItsPrograms};
  bool follows_events_ = false;
};

}  // namespace

std::unique_ptr<CommandRunner> host_command_runner(const BeforeAfter<CommandLine>& lines,
                                                   const CpuMap& cpus,
                                                   std::chrono::milliseconds limit,
                                                   const CommandEnding& ending) {
  return std::make_unique<HostCommandRunner>(lines, cpus, limit, ending);
}

}  // namespace perfrig::harness
