#include "harness/check/perf/generated/sums.h"

#include <algorithm>

namespace perfrig::harness::generated {
namespace {

// What the counter gained on that page. The summary is all since the start.
std::optional<Answer> gain_of(const Case& made, const TracedCounter& counter, Trait trait,
                              Page page) {
  const std::size_t at = made.features.has_intervals() ? std::min(page, kRounds - 1) : 0;
  if (at >= counter.answers.size() || !counter.answers[at]) return std::nullopt;
  Answer answer = *counter.answers[at];
  if (page == kLastPage || at == 0 || trait == Trait::kSnapshot) return answer;
  const Answer before = counter.answers[at - 1].value_or(Answer());
  return Answer{answer.value - before.value, answer.enabled - before.enabled,
                answer.running - before.running};
}

void add_gain(Sum& sum, const std::optional<Answer>& gain, bool scales) {
  ++sum.counters;
  if (!gain || gain->running == 0) ++sum.idle;
  if (!gain) return;
  sum.enabled += gain->enabled;
  sum.running += gain->running;
  if (gain->running == 0) return;
  const auto value = static_cast<long double>(gain->value);
  sum.value += scales ? value * gain->enabled / gain->running : value;
}

std::string place_label(const Case& made, const Site& site, Feature aggregation) {
  // Thread 1 is the shell that started the tasks.
  if (aggregation == Feature::kPerThread)
    return "task " + std::to_string(site.thread.value_or(0) - 1);
  return site.cpu ? made.hardware->label(*site.cpu, aggregation) : "";
}

}  // namespace

Sums sums_of(const Case& made, const TracedCounters& counters, const WantedEvent& event,
             const std::vector<const Part*>& parts, Page page, std::size_t run) {
  const Feature aggregation =
      event.trait == Trait::kPercore ? Feature::kPerCore : made.features[Dimension::kAggregation];
  Sums sums;
  for (const Part* part : parts) {
    std::vector<const TracedCounter*> own = counters.of(*part, run);
    std::ranges::sort(own, {}, [](const TracedCounter* one) { return one->call().site.cpu; });
    std::set<std::string> claimed;
    for (const TracedCounter* counter : own) {
      const Site& site = counter->call().site;
      const std::optional<Answer> gain = gain_of(made, *counter, event.trait, page);
      Sum& sum = sums[place_label(made, site, aggregation)];
      if (site.cpu) sum.cpus.insert(*site.cpu);
      if (event.trait == Trait::kPerPackage && gain && gain->running > 0 &&
          !claimed.insert(place_label(made, site, Feature::kPerDie)).second) {
        ++sum.dropped;
      } else {
        add_gain(sum, gain, !made.has(Feature::kUnscaled));
      }
    }
  }
  if (event.trait != Trait::kPercore || !made.has(Feature::kShowThread)) return sums;
  Sums by_cpu;
  for (const auto& [core, sum] : sums) {
    for (const Cpu cpu : sum.cpus) by_cpu[made.hardware->label(cpu, Feature::kPerCpu)] = sum;
  }
  return by_cpu;
}

std::vector<Page> pages_of(const Case& made) {
  std::vector<Page> pages;
  for (Page page = 0; made.features.has_intervals() && page < kRounds; ++page)
    pages.push_back(page);
  if (!made.has(Feature::kIntervals)) pages.push_back(kLastPage);
  return pages;
}

std::string page_text(const Case& made, Page page) {
  if (!made.features.has_intervals()) return "";
  return page == kLastPage ? " in the summary" : " in interval " + std::to_string(page + 1);
}

}  // namespace perfrig::harness::generated
