// What a comparison of strategies found, in plain sentences. One says "faster" or "slower" only
// where a verdict does.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/results/run_file.h"

namespace perfrig::harness {
namespace {

std::string speed_in_words(const Verdict& verdict) {
  const std::string& other = verdict.against;
  if (verdict.outcome == Outcome::kUnchanged) return "takes as long as " + other;
  if (verdict.outcome == Outcome::kInconclusive || !verdict.ratio || !verdict.interval) {
    return "could not be told from " + other + " in time";
  }
  const auto [low, high] = *verdict.interval;
  if (verdict.outcome == Outcome::kRegressed) {
    return fmt::format("takes {} as long as {} ({})", format_ratio(*verdict.ratio), other,
                       format_interval({low, high}));
  }
  return fmt::format("is {} as fast as {} ({})", format_ratio(1 / *verdict.ratio), other,
                     format_interval({1 / high, 1 / low}));
}

std::string sweep_place_in_words(const SweepPlace& place) {
  constexpr std::array kLeads{"On the host", "In a guest", "In the simulator"};
  return fmt::format("{} ({})", kLeads.at(static_cast<std::size_t>(place.key.on)), place.label());
}

// Sets `side` beside `other` over a whole run.
std::string contrast_sides(const SweepView& view, const SweepPlace& place, const SweepSide& side,
                           const SweepSide& other) {
  const auto both = [&](const char* metric) -> std::optional<std::array<std::string, 2>> {
    const std::optional<double> mine = view.value(place, side, "total", metric);
    const std::optional<double> theirs = view.value(place, other, "total", metric);
    if (!mine || !theirs) return std::nullopt;
    return std::array{format_count(*mine), format_count(*theirs)};
  };
  std::string text = sweep_place_in_words(place) + ", " + side.label();
  const Verdict* verdict = view.verdict(place, side, other.strategy, "total");
  if (verdict != nullptr) text += " " + speed_in_words(*verdict) + " from open to close. It";
  const auto syscalls = both("syscalls");
  if (!syscalls) return "";
  if (const auto ipis = both("ipis")) {
    return fmt::format("{} sends {} IPIs to {}'s {}, and makes {} system calls to its {}.", text,
                       (*ipis)[0], other.label(), (*ipis)[1], (*syscalls)[0], (*syscalls)[1]);
  }
  return fmt::format("{} makes {} system calls to {}'s {}.", text, (*syscalls)[0], other.label(),
                     (*syscalls)[1]);
}

void find_for_place(const SweepView& view, const SweepPlace& place,
                    std::vector<std::string>& said) {
  const SweepSide& first = place.sides.front();
  const SweepSide affinity{"affinity"};
  const SweepSide adaptive{"adaptive"};
  if (place.sides.size() == 1) {
    if (const std::optional<double> calls = view.value(place, first, "total", "syscalls")) {
      said.push_back(fmt::format("{}, {} makes {} system calls.", sweep_place_in_words(place),
                                 first.label(), format_count(*calls)));
    }
    return;
  }
  const SweepSide& after = place.has(affinity) && first != affinity ? affinity : place.sides[1];
  said.push_back(contrast_sides(view, place, after, first));
  if (after == affinity && place.has(adaptive) && place.key.on == Source::kHost) {
    said.push_back(contrast_sides(view, place, adaptive, affinity));
  }
}

void find_under_load(const SweepView& view, std::vector<std::string>& said) {
  const SweepPlace* idle = view.largest(Source::kHost);
  if (idle == nullptr || idle->key.load == "busy") return;
  Key busy = idle->key;
  busy.load = "busy";
  const auto place = std::ranges::find(view.places(), busy, &SweepPlace::key);
  if (place != view.places().end()) find_for_place(view, *place, said);
}

void find_group_read(const SweepView& view, std::vector<std::string>& said) {
  const SweepPlace* chosen = nullptr;
  for (const SweepPlace& place : view.places()) {
    if (place.key.group == 1 || !place.has({"naive"}) || !place.has({"grouped"})) continue;
    if (chosen == nullptr || chosen->key.on == place.key.on) chosen = &place;
  }
  if (chosen == nullptr) return;
  const auto reads = [&](const char* strategy) {
    return view.value(*chosen, {strategy}, "read", "syscalls:read");
  };
  const std::optional<double> grouped = reads("grouped");
  const std::optional<double> naive = reads("naive");
  if (!grouped || !naive) return;
  const Verdict* verdict = view.verdict(*chosen, {"grouped"}, "naive", "read");
  said.push_back(fmt::format("{}, group read needs {} reads where naive needs {}{}.",
                             sweep_place_in_words(*chosen), format_count(*grouped),
                             format_count(*naive),
                             verdict != nullptr ? ", and " + speed_in_words(*verdict) : ""));
}

void warn_of_controls(const SweepView& view, Document& document) {
  for (const SweepPlace& place : view.places()) {
    const auto failed = [](const Verdict* control) { return control_failed(*control); };
    if (const auto count = std::ranges::count_if(view.controls(place), failed); count > 0) {
      document.findings.push_back(
          {fmt::format("{}, the A/A control failed for {}, which are therefore inconclusive.",
                       sweep_place_in_words(place),
                       count_of(static_cast<std::size_t>(count), "timed figure")),
           Tone::kWarning});
    }
    const SweepSide& first = place.sides.front();
    const double idle_ipis = view.idle(place, "ipis").value_or(0);
    const double others = idle_ipis / view.idle(place, "time_ns").value_or(1) *
                          view.value(place, first, "total", "time_ns").value_or(0);
    constexpr double kNoticeable = 5;
    if (idle_ipis > kNoticeable &&
        others > view.value(place, first, "total", "ipis").value_or(0) / 20) {
      document.findings.push_back(
          {fmt::format("{}, other work sends about {} IPIs in the time that {} takes. They are in "
                       "the counts.",
                       sweep_place_in_words(place), format_count(std::round(others)),
                       first.label()),
           Tone::kWarning});
    }
  }
}

}  // namespace

void add_sweep_findings(const SweepView& view, Document& document) {
  std::vector<std::string> said;
  for (const Source on : {Source::kHost, Source::kGuest, Source::kSim}) {
    if (const SweepPlace* place = view.largest(on)) find_for_place(view, *place, said);
    if (on == Source::kHost) find_under_load(view, said);
  }
  find_group_read(view, said);
  for (const std::string& sentence : said) {
    if (!sentence.empty()) document.findings.push_back({sentence});
  }
  warn_of_controls(view, document);
}

}  // namespace perfrig::harness
