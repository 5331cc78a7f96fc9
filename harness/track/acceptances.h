// The regressions that a team has decided to live with: a CSV file for its repository, a line each.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "harness/results/change.h"
#include "harness/track/series.h"

namespace perfrig::harness {

struct Acceptance {
  SeriesId series;
  // Of the first changed point, when it was accepted.
  Moment date;
  // How much worse, whichever way that is: a share of the old level, or else in the series' unit.
  double size = 0;
  bool relative = true;
  // As the file spells the size.
  std::string size_text;
  std::string reason;
};

// None if there is no such file. Throws InputError, naming the line, for one that cannot be read.
std::vector<Acceptance> load_acceptances(const std::string& path);

// Adds a line for each change, and keeps all that the file holds. Makes the file if need be.
void append_acceptances(const std::string& path, std::span<const Change> changes,
                        const std::string& reason);

// Gives the lines of these series their new names, keeps all else, and says how many there were.
std::size_t rename_in_acceptances(const std::string& path,
                                  const std::map<SeriesId, std::string>& names);

// Whether `change` is no worse than was accepted, but for what its noise can account for.
bool within_accepted_size(const Change& change, const Acceptance& acceptance);

}  // namespace perfrig::harness
