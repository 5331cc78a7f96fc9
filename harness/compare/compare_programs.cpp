// Decides where two commands are compared, and what share of the error rate each place gets.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/compare/gates.h"
#include "harness/compare/in_guests.h"
#include "harness/compare/probes/pinning.h"
#include "harness/compare/request.h"
#include "harness/guest/guest_run.h"
#include "harness/results/steps.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

CommandComparison command_comparison(const CompareRequest& request) {
  constexpr double kSecondsInAnHour = 3600;
  CommandComparison comparison{
      .commands = {request.before.value(), request.after.value()},
      .cpu_counts = request.sweep.cpus,
      .seed = request.rounds.seed,
      .allowed_statuses = {request.allowed_statuses.begin(), request.allowed_statuses.end()},
      .read_figures = request.read_figures,
      .better = request.better};
  // A benchmark's run takes seconds, and how many says nothing.
  if (request.reported) {
    comparison.budget *= 10;
    comparison.rules.gates.clear();
    comparison.rules.reported = true;
  }
  if (request.budget_seconds) {
    const bool sensible = request.budget_seconds > 0 && request.budget_seconds <= kSecondsInAnHour;
    if (!sensible) throw InputError("--budget takes seconds, above 0 and up to 3600");
    comparison.budget = std::chrono::duration<double>(*request.budget_seconds);
  }
  if (!request.sweep.loads.empty()) comparison.loads = request.sweep.loads;
  CommandRules& rules = comparison.rules;
  if (!request.gates.empty()) rules.gates = parse_gates(request.gates);
  rules.named = !request.gates.empty() && !request.default_gates;
  rules.pairs = request.rounds.pairs;
  rules.error_rate = request.error_rate.value_or(rules.error_rate);
  if (request.threshold) rules.thresholds = thresholds_for(*request.threshold / 100);
  return comparison;
}

// The counts that the host lacks are left to the guests, if there are any.
Results programs_on_host(CommandComparison comparison, bool has_guests) {
  const std::size_t usable = allowed_cpus().size();
  const auto too_many = [&](int count) { return std::cmp_greater(count, usable); };
  Results results;
  if (has_guests && !std::ranges::all_of(comparison.cpu_counts, too_many) &&
      std::erase_if(comparison.cpu_counts, too_many) > 0) {
    results.notes = {
        fmt::format("The larger CPU counts were left to guests: this process may use {}.", usable)};
  }
  return results += compare_commands(comparison);
}

Results programs_in_guest(CommandComparison comparison, const TaggedGuest& guest,
                          const CompareRequest& request) {
  comparison.cpu_counts = counts_in(guest.guest, request.guests, comparison.cpu_counts);
  Results results;
  if (guest.guest.accelerator == Accelerator::kEmulation) {
    if (comparison.rules.reported) {
      return {.unfinished = {{Unfinished::Cause::kUnavailable,
                              "what a command reports in an emulated guest is never judged; add "
                              "--accel kvm",
                              Place::kGuest}}};
    }
    std::set<Quantity>& gates = comparison.rules.gates;
    const bool lost_a_gate = gates.erase(Quantity::kTime) + gates.erase(Quantity::kCpuTime) > 0;
    const bool host_has_it =
        request.places.contains(Place::kHost) &&
        (request.sweep.cpus.empty() ||
         std::cmp_less_equal(std::ranges::max(comparison.cpu_counts), allowed_cpus().size()));
    if (lost_a_gate && comparison.rules.named && !host_has_it) {
      results.unfinished = {{Unfinished::Cause::kUnavailable,
                             "an emulated guest's times are never judged; add --accel kvm, or gate "
                             "on syscalls, ipis or away",
                             Place::kGuest}};
    }
    if (gates.empty())
      return results += {.notes = {"No guest ran, since an emulator's times are never judged."}};
    if (!request.budget_seconds) comparison.budget *= 10;
  }
  return results += results_from_guest(guest, command_job(comparison, request.guest_extras));
}

}  // namespace

Results compare_programs(const CompareRequest& request) {
  if (request.places.contains(Place::kSim)) {
    throw InputError(
        "--before and --after need --on host or --on guest; in the simulator, use compare --perf "
        "or simulate");
  }
  const bool in_guests = request.places.contains(Place::kGuest);
  const GuestJob& extras = request.guest_extras;
  if (!in_guests && !(extras.programs.empty() && extras.files.empty())) {
    throw InputError("--guest-program and --guest-file are for guests; add --on guest");
  }
  CommandComparison comparison = command_comparison(request);
  std::vector<Step> steps;
  if (!in_guests || request.places.contains(Place::kHost)) {
    steps.emplace_back([&] {
      return attempt([&] { return programs_on_host(comparison, in_guests); }, Place::kHost);
    });
  }
  if (in_guests) {
    for (const TaggedGuest& guest : chosen_guests(request.guests, comparison.cpu_counts)) {
      steps.emplace_back([&, guest] { return programs_in_guest(comparison, guest, request); });
    }
  }
  comparison.rules.error_rate /= static_cast<double>(steps.size());
  Results results = run_each(steps, [](const Step& step) { return step(); });
  if (in_guests) results += counts_beyond_guests(request.guests, comparison.cpu_counts);
  return results;
}

}  // namespace perfrig::harness
