#include "harness/check/fleet/snapshots.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "harness/check/fleet/gatherer.h"
#include "harness/check/fleet/roster.h"
#include "harness/results/steps.h"
#include "harness/system/interrupt.h"
#include "harness/system/process.h"
#include "harness/system/progress.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Each holds a whole snapshot in memory.
constexpr unsigned kMostReaders = 4;

FleetGatherer gather_snapshots(const std::vector<FleetMember>& members,
                               const std::function<Results(const Machine&)>& inspect) {
  const EndAtInterrupt reading;
  const std::size_t readers = std::clamp(std::thread::hardware_concurrency(), 1U, kMostReaders);
  FleetGatherer gatherer;
  std::deque<std::future<Results>> pending;
  for (std::size_t done = 0; done < members.size(); ++done) {
    while (pending.size() < readers && done + pending.size() < members.size()) {
      pending.push_back(std::async([&, &path = members[done + pending.size()].file] {
        return attempt([&] { return inspect(open_machine(path)); });
      }));
    }
    show_progress(fmt::format("snapshot {} of {}", done + 1, members.size()));
    Results results = pending.front().get();
    pending.pop_front();
    if (results.machine) {
      gatherer.add(members[done], std::move(results));
    } else {
      gatherer.add_unreadable(members[done], results.unfinished.at(0));
    }
  }
  return gatherer;
}

}  // namespace

Results verify_snapshots(const std::vector<std::string>& paths,
                         const std::function<Results(const Machine&)>& verify) {
  return gather_snapshots(members_of_snapshots(paths), verify).finish();
}

Results diff_snapshots(const std::string& reference, const std::vector<std::string>& paths) {
  const auto summarise = [](const Machine& machine) { return machine_summary(machine); };
  const MachineSummary good = [&] {
    const EndAtInterrupt reading;
    return *summarise(open_machine(reference)).machine;
  }();
  Results results =
      gather_snapshots(members_of_snapshots(paths), summarise).finish(reference, good);
  // They would only say that these are snapshots.
  results.notes.clear();
  for (const FleetGroup& group : results.fleet->groups) {
    if (group.state != FleetGroup::State::kComplete) continue;
    const bool same = group.differences.empty();
    std::string detail = same ? "no difference from " + reference : join(group.differences, "; ");
    if (!group.not_compared.empty()) detail += "; not compared: " + join(group.not_compared, ", ");
    for (const FleetMember& member : group.machines) {
      results.checks.push_back(
          {.name = kSameMachineCheck,
           .subject = member.name,
           .result = same ? Result::kPass : Result::kFail,
           .detail = detail,
           .reproduce =
               same ? "" : shell_words({"perfrig", "machine", "diff", reference, member.file})});
    }
  }
  return results;
}

}  // namespace perfrig::harness
