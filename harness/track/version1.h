// What older files say only through a name. Histories of version 1 and their exports mark a ratio
// to naive so.
#pragma once

#include "harness/track/series.h"
#include "perfrig/counting/strategy.h"

namespace perfrig::harness {

// Such a name is "[PREFIX]STRATEGY/naive PHASE time_ns on ...". Empty for any other.
inline RatioTerms version1_ratio_terms(const std::string& name) {
  constexpr std::string_view kMark = "/naive";
  std::string head = name.substr(0, name.rfind(" time_ns on "));
  head = head.substr(0, head.rfind(' '));
  if (!head.ends_with(kMark)) return {};
  const std::string tail = name.substr(head.size());
  head.resize(head.size() - kMark.size());
  RatioTerms terms{.time = head + tail};
  for (const std::string& strategy : strategy_names()) {
    if (head.ends_with(strategy)) {
      terms.naive = head.substr(0, head.size() - strategy.size()).append("naive").append(tail);
      break;
    }
  }
  return terms;
}

// Every perfrig lists a perf among a run's versions, but the schema does not ask that of a file
// that another program wrote. There, only a subject such as "perf 6.1" tells.
inline std::optional<std::string> unlisted_perf_version(const std::string& subject) {
  constexpr std::string_view kPerf = "perf ";
  return subject.starts_with(kPerf) ? std::optional(subject.substr(kPerf.size())) : std::nullopt;
}

}  // namespace perfrig::harness
