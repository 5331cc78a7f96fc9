// Holds one run of a case to everything that is known about it.
#pragma once

#include "harness/check/perf/generated/counters.h"
#include "harness/check/perf/generated/findings.h"
#include "harness/check/perf/generated/printed.h"
#include "harness/sim/serve/serve.h"

namespace perfrig::harness::generated {

// `served` must have the trace.
Findings judge(const Case& made, const Served& served);

// Its parts.
void judge_opens(const Case& made, const TracedCounters& counters, Findings& findings);
void judge_costs(const Case& made, const TracedCounters& counters,
                 const std::vector<ServedCall>& trace, Findings& findings);
void judge_rows(const Case& made, const TracedCounters& counters, const Printed& printed,
                Findings& findings);
void judge_metrics(const Case& made, const TracedCounters& counters, const Printed& printed,
                   Findings& findings);

// The event's own question if it has one, and otherwise `usual`.
Question question_about(const WantedEvent& event, Question usual);

}  // namespace perfrig::harness::generated
