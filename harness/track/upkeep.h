// The work of `track remove` and `track rename`.
#pragma once

#include <string>

#include "harness/results/results.h"
#include "harness/track/store_edits.h"

namespace perfrig::harness {

// Lists what `selection` holds, and drops it only if `confirmed`. To hold nothing is an InputError.
Results remove_from_history(const std::string& db, const PointSelection& selection, bool confirmed);

// The lines of the file `accepted` follow their series, if there is such a file.
Results rename_in_history(const std::string& db, const Renaming& renaming,
                          const std::string& accepted);

}  // namespace perfrig::harness
