#include "harness/compare/probes/phase_probe.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include "embedded/marker.h"
#include "harness/compare/probes/cross_call_probe.h"
#include "harness/compare/probes/marker/log.h"
#include "harness/sim/phase_rule.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

static_assert(static_cast<int>(CallRole::kUnpin) == kMarkerUnpin);

Descriptor memory_file() {
  Descriptor file(::memfd_create("perfrig-marker", MFD_CLOEXEC));
  if (!file) throw_errno("cannot prepare the marker");
  return file;
}

// It holds for a program that has closed what it inherited, and has no space to split LD_PRELOAD.
std::string path_for_children(const Descriptor& file) {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), file.get());
}

void append_to_variable(Command& command, const char* name, const std::string& item) {
  const char* inherited = std::getenv(name);
  const auto [entry, is_new] = command.environment.try_emplace(name);
  if (is_new && inherited != nullptr) entry->second = inherited;
  entry->second = entry->second ? *entry->second + ":" + item : item;
}

// A MarkerLog and what follows it.
struct MarkerFile {
  template <typename Item>
  static std::string_view bytes_of(std::span<Item> items) {
    return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
  }

  void save() {
    head.readings = static_cast<std::uint32_t>(readings.size());
    head.capacity = static_cast<std::uint32_t>(calls.size());
    for (const std::string_view part :
         {bytes_of(std::span(&head, 1)), bytes_of(std::span(readings)),
          bytes_of(std::span(calls))}) {
      write_all(file.get(), part, "cannot prepare the marker");
    }
  }

  void load() {
    ::lseek(file.get(), 0, SEEK_SET);
    const auto take = [&](auto items) {
      if (std::cmp_not_equal(::read(file.get(), items.data(), items.size_bytes()),
                             items.size_bytes())) {
        throw_errno("cannot read the marker's log");
      }
    };
    take(std::span(&head, 1));
    take(std::span(readings));
    take(std::span(calls));
  }

  MarkerLog head{};
  std::vector<MarkerReading> readings;
  std::vector<MarkerCall> calls;
  Descriptor file = memory_file();
};

// Two passes of one phase may have other work between them: perf prints its counts between closing
// its events and a last round of moves.
std::vector<PhaseProbe::Pass> passes_among(std::span<const MarkerCall> calls) {
  std::vector<Phase> phases(calls.size());
  PhaseRule<std::size_t> rule([&](std::size_t call, Phase phase) { phases[call] = phase; });
  for (std::size_t call = 0; call < calls.size(); ++call) {
    rule.add(calls[call].thread, static_cast<CallRole>(calls[call].role), call);
  }
  rule.finish();

  std::vector<PhaseProbe::Pass> passes;
  for (std::size_t call = 0; call < calls.size(); ++call) {
    if (phases[call] == Phase::kStartUp) continue;
    if (call == 0 || phases[call] != phases[call - 1] || calls[call].role == kMarkerAskAffinity ||
        calls[call - 1].role == kMarkerUnpin) {
      passes.push_back({phases[call], call, call});
    }
    passes.back().last = call;
  }
  return passes;
}

// Negative if either is unknown.
std::int64_t rise_between(std::int64_t before, std::int64_t after) {
  return before < 0 || after < 0 ? -1 : after - before;
}

CostByPhase costs_of_passes(const std::vector<PhaseProbe::Pass>& passes, const MarkerFile& log,
                            std::chrono::nanoseconds wall) {
  CostByPhase costs;
  const auto add_up = [&](const Quantity& metric, const auto& rise_of) {
    std::map<Phase, std::int64_t> sums;
    for (std::size_t pass = 0; pass < passes.size(); ++pass) {
      const std::int64_t rise = rise_of(log.readings[2 * pass], log.readings[2 * pass + 1]);
      if (rise < 0) return;
      sums[passes[pass].phase] += rise;
    }
    for (const Phase phase : kPhases) {
      if (phase != Phase::kTotal) costs[phase].figures[metric] = static_cast<double>(sums[phase]);
    }
  };
  std::int64_t rest = wall.count() - log.head.own_ns;
  add_up(Quantity::kTime, [&](const MarkerReading& before, const MarkerReading& after) {
    rest -= after.ns - before.ns;
    return rise_between(before.ns, after.ns);
  });
  if (costs.empty()) return {};
  costs[Phase::kStartUp].figures[Quantity::kTime] = std::max(static_cast<double>(rest), 0.0);
  add_up(Quantity::kCrossCalls, [](const MarkerReading& before, const MarkerReading& after) {
    return rise_between(before.cross_calls, after.cross_calls);
  });
  // The sum wraps, and it falls when a CPU goes offline.
  add_up(Quantity::kIpis, [](const MarkerReading& before, const MarkerReading& after) {
    return static_cast<std::int32_t>(rise_between(before.ipis, after.ipis));
  });
  return costs;
}

}  // namespace

PhaseProbe::PhaseProbe(Command command, std::size_t most_calls)
    : command_(std::move(command)),
      most_calls_(most_calls),

      marker_(memory_file()) {
  write_all(marker_.get(), embedded::marker(), "cannot prepare the marker");
  append_to_variable(command_, "LD_PRELOAD", path_for_children(marker_));
  append_to_variable(command_, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

MarkedRun PhaseProbe::run() {
  // For this run alone, since threads of our own would inherit it too, and pay for that.
  const CrossCallProbe cross_calls(CrossCallProbe::Of::kItsPrograms);
  MarkerFile log{.head = {.counter = cross_calls.descriptor()},
                 .readings = std::vector<MarkerReading>(2 * passes_.size(), {-1, -1, -1}),
                 .calls = std::vector<MarkerCall>(most_calls_)};
  ::ioctl(cross_calls.descriptor(), PERF_EVENT_IOC_ID, &log.head.counter_id);
  std::uint32_t reading = 0;
  for (const Pass& pass : passes_) {
    log.calls[pass.first].before = ++reading;
    log.calls[pass.last].after = ++reading;
  }
  log.save();
  Command command = command_;
  command.environment[PERFRIG_MARKER_LOG] = path_for_children(log.file);
  command.before_exec = [&] {
    if (command_.before_exec) command_.before_exec();
    ::fcntl(cross_calls.descriptor(), F_SETFD, 0);
  };
  MarkedRun run{.finished = run_command(command)};
  log.load();
  // glibc's loader and musl's both name the library that they cannot use.
  run.refused_marker =
      !run.finished.ok() && run.finished.err.find(path_for_children(marker_)) != std::string::npos;

  if (log.head.calls > most_calls_) return run;
  log.calls.resize(log.head.calls);
  run.calls_on_events = static_cast<std::size_t>(std::ranges::count_if(
      log.calls, [](const MarkerCall& call) { return call.role <= kMarkerSetUp; }));
  const std::vector<Pass> planned = std::exchange(passes_, passes_among(log.calls));
  if (!planned.empty() && planned == passes_) {
    run.costs = costs_of_passes(passes_, log, run.finished.wall);
  }
  return run;
}

}  // namespace perfrig::harness
