// The work of `track add`: all of the files go into the history, or none.
#pragma once

#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/track/import.h"

namespace perfrig::harness {

Results add_files(const std::string& db, const std::vector<std::string>& files,
                  const ImportOptions& options);

}  // namespace perfrig::harness
