#include "harness/track/alerts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "perfrig/support/lists.h"

namespace perfrig::harness {
namespace {

// How far the dates of one event lie apart in two noisy series, in days.
constexpr std::int64_t kAlertReach = 2;
constexpr std::int64_t kCauseReach = 3;

using ChangesBySeries = std::map<SeriesId, std::vector<Change*>>;

// The change of the series `name` that came with `change`, in the same or the other direction.
Change* coincident_change(const ChangesBySeries& changes, const std::string& name,
                          const Change& change, bool same_direction) {
  const auto found = changes.find({name, change.machine});
  if (found == changes.end()) return nullptr;
  for (Change* other : found->second) {
    const bool same = (other->after > other->before) == (change.after > change.before);
    if (same == same_direction && std::abs(other->date.day() - change.date.day()) <= kCauseReach)
      return other;
  }
  return nullptr;
}

void explain_strategy(const ChangesBySeries& changes, const SeriesId& ratio_id,
                      const RatioTerms& terms) {
  if (const auto times = changes.find({terms.time, ratio_id.machine}); times != changes.end()) {
    for (Change* time : times->second) {
      if (Change* ratio = coincident_change(changes, ratio_id.name, *time, true)) {
        time->cause = ratio->cause = ChangeCause::kCode;
      } else if (Change* naive = coincident_change(changes, terms.naive, *time, true)) {
        time->cause = naive->cause = ChangeCause::kMachine;
      }
    }
  }
  if (const auto ratios = changes.find(ratio_id); ratios != changes.end()) {
    for (Change* ratio : ratios->second) {
      if (ratio->cause == ChangeCause::kCode) continue;
      Change* naive = coincident_change(changes, terms.naive, *ratio, false);
      ratio->cause = naive != nullptr ? ChangeCause::kNaive : ChangeCause::kCode;
      if (naive != nullptr) ratio->outcome = Outcome::kInconclusive;
    }
  }
}

// FNV-1a, since the name must be the same in every build of this program.
std::string alert_name(const Change& change) {
  std::uint32_t hash = 2166136261U;
  for (const char c :
       fmt::format("{}\n{}\n{}", change.series, change.machine, to_string(*change.raised))) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  }
  return fmt::format("{:08x}", hash);
}

void name_alert(const std::vector<Change*>& members) {
  const std::string name = alert_name(**std::ranges::min_element(
      members, {}, [](const Change* it) { return std::tie(it->raised, it->series, it->machine); }));
  for (Change* member : members) member->alert = name;
}

}  // namespace

void tell_code_from_machine(std::span<Change> changes,
                            const std::map<SeriesId, RatioTerms>& series) {
  ChangesBySeries by_series;
  for (Change& change : changes) {
    if (moves_level(change)) by_series[{change.series, change.machine}].push_back(&change);
  }
  for (const auto& [id, terms] : series) {
    if (series.contains({terms.time, id.machine})) explain_strategy(by_series, id, terms);
  }
}

void group_into_alerts(std::span<Change> changes) {
  using Night = std::pair<Outcome, std::int64_t>;
  std::map<Night, std::vector<Change*>> nights;
  std::map<Night, std::vector<Change*>> suspects;
  for (Change& change : changes) {
    auto& group = change.state == ChangeState::kSuspect ? suspects : nights;
    group[{change.outcome, change.date.day()}].push_back(&change);
  }

  // An exact count's date is sure, and a night of many changes likelier than one of few. Those go
  // first, and take in the noisy changes around them.
  const auto is_exact = [](const Change* it) { return it->kind == ChangeKind::kExact; };
  std::vector<std::tuple<bool, std::ptrdiff_t, Night>> order;
  order.reserve(nights.size());
  for (const auto& [night, members] : nights) {
    order.emplace_back(std::ranges::none_of(members, is_exact), -std::ssize(members), night);
  }
  std::ranges::sort(order);
  for (const auto& entry : order) {
    const auto [outcome, day] = std::get<Night>(entry);
    std::vector<Change*> members = std::exchange(nights[{outcome, day}], {});
    if (members.empty()) continue;
    for (std::int64_t near = day - kAlertReach; near <= day + kAlertReach; ++near) {
      std::vector<Change*>& others = nights[{outcome, near}];
      if (std::ranges::any_of(others, is_exact)) continue;
      append(members, others);
      others.clear();
    }
    name_alert(members);
    // A suspect change joins the alert of its night, but has no say in the name.
    for (const Change* member : members) {
      for (Change* suspect : std::exchange(suspects[{outcome, member->date.day()}], {})) {
        suspect->alert = member->alert;
      }
    }
  }
  for (const auto& [night, members] : suspects) {
    if (!members.empty()) name_alert(members);
  }
}

}  // namespace perfrig::harness
