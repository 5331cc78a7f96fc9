// What can be said of changes only by setting several series side by side.
#pragma once

#include <map>
#include <span>

#include "harness/results/change.h"
#include "harness/track/series.h"

namespace perfrig::harness {

// Says of each change in a strategy's time whether its ratio to naive moved too. A ratio that
// moved only because naive did says nothing of the strategy, and becomes inconclusive.
void tell_code_from_machine(std::span<Change> changes,
                            const std::map<SeriesId, RatioTerms>& series);

// Gives the changes of one night and one outcome the same alert. Its name comes from the change
// that was raised first, so it stays when a date moves or more series join.
void group_into_alerts(std::span<Change> changes);

}  // namespace perfrig::harness
